package report

import (
	"regexp"
	"slices"
	"strings"
)

// inlineCommand follows the shell's quoting, so that a backtick in a quoted name does not end the command.
var inlineCommand = regexp.MustCompile("`(?:\\\\'|'[^']*'|[^`'])*`")

// phrase is a stretch of text that is either prose or a command to copy.
type phrase struct {
	text    string
	command bool
}

// phrases finds the commands in a text: those in backticks, or all of it if it is a call of the AWS CLI.
func phrases(text string) (all []phrase) {
	if whole := strings.HasPrefix(text, "aws "); whole || !strings.Contains(text, "`") {
		return []phrase{{text, whole}}
	}
	start := 0
	for _, span := range inlineCommand.FindAllStringIndex(text, -1) {
		all, start = append(all, phrase{text[start:span[0]], false}, phrase{text[span[0]:span[1]], true}), span[1]
	}
	return append(all, phrase{text[start:], false})
}

// unbreakable splits a text into the pieces between which a line may end.
func unbreakable(text string) []string {
	pieces := []string{""}
	for _, part := range phrases(text) {
		words := []string{part.text}
		if !part.command {
			words = strings.Split(part.text, " ")
		}
		pieces[len(pieces)-1] += words[0]
		for _, word := range words[1:] {
			if n := len(pieces); strings.HasPrefix(word, "UTC") && n >= 2 { // a date, a time and their zone
				pieces = append(pieces[:n-2], pieces[n-2]+" "+pieces[n-1]+" "+word)
			} else {
				pieces = append(pieces, word)
			}
		}
	}
	return slices.DeleteFunc(pieces, func(piece string) bool { return piece == "" })
}
