// Package safetext keeps names and tags inert wherever they are written.
package safetext

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// Line makes control, direction-changing and other invisible characters visible, line breaks included.
func Line(text string) string {
	if !strings.ContainsFunc(text, hidden) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if hidden(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func hidden(r rune) bool { return !unicode.IsGraphic(r) || r == unicode.ReplacementChar }

// Inline marks a command inside a sentence, so that every output keeps it whole.
func Inline(command string) string { return "`" + command + "`" }

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_@%+:,./-][A-Za-z0-9_@%+=:,./-]*$`)

// Command joins words into a shell command in which each stays one literal word.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(Line(word), "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
