// Package prose counts and shortens things in sentences, alike in every output.
package prose

import (
	"fmt"
	"strings"
)

// Count gives a number with its noun, in the plural unless it is one.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Some lists the items. Of more than most, it names fewer, so as never to end in "and 1 more".
func Some(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	named := most - 1
	return fmt.Sprintf("%s and %d more", strings.Join(items[:named], ", "), len(items)-named)
}

// Cut shortens text to size bytes, between characters, and marks the cut.
func Cut(text string, size int) string {
	const mark = "..."
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size-len(mark)], "") + mark
}
