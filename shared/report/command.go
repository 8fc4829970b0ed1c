package report

import "strings"

// phrase is a stretch of text that is either prose or a command to copy.
type phrase struct {
	text    string
	command bool
}

// phrases finds the commands in a text: those in backticks, and one that ends the text after a colon or is all of it.
func phrases(text string) (all []phrase) {
	prose, last := cutCommand(text)
	if strings.Count(prose, "`")%2 == 1 || strings.Contains(prose, " '") {
		all = []phrase{{text: prose}}
	} else {
		for i, part := range strings.Split(prose, "`") {
			all = append(all, phrase{part, i%2 == 1})
		}
	}
	return append(all, phrase{last, true})
}

func cutCommand(text string) (prose, command string) {
	for rest, more := text, true; more; _, rest, more = strings.Cut(rest, ": ") {
		program, _, _ := strings.Cut(rest, " ")
		// A quoted name must not get to decide where the command begins.
		unquoted, _, _ := strings.Cut(rest, "'")
		sentence := strings.HasSuffix(rest, ".") || strings.Contains(unquoted, ". ")
		if !sentence && (program == "aws" || program == "clustersweep" || program == "oc") {
			return text[:len(text)-len(rest)], rest
		}
	}
	return text, ""
}

// unbreakable splits a text into the pieces between which a line may end.
func unbreakable(text string) (pieces []string) {
	prose, last := cutCommand(text)
	quoted, paired := false, strings.Count(prose, "`")%2 == 0
	for word := range strings.SplitSeq(prose, " ") {
		switch n := len(pieces); {
		case quoted:
			pieces[n-1] += " " + word
		case strings.HasPrefix(word, "UTC") && n >= 2: // a date, a time and their zone
			pieces = append(pieces[:n-2], pieces[n-2]+" "+pieces[n-1]+" "+word)
		case word != "":
			pieces = append(pieces, word)
		}
		quoted = paired && quoted != (strings.Count(word, "`")%2 == 1)
	}
	if last != "" {
		pieces = append(pieces, last)
	}
	return pieces
}
