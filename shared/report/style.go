package report

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/clustersweep/clustersweep/shared/safetext"
)

// Style is what the destination can show. The zero value is plain text that is never wrapped.
type Style struct {
	Width  int
	Colour bool
}

// Tone is the emphasis of some text, as a terminal's graphic rendition.
type Tone string

// The tones.
const (
	Plain  Tone = ""
	Strong Tone = "1"
	Faint  Tone = "2"
	Bad    Tone = "31"
	Good   Tone = "32"
	Warn   Tone = "33"
	Notice Tone = "36"
)

// Span is text in one tone.
type Span struct {
	Tone Tone
	Text string
}

// Wrap breaks one message into lines of the width.
func Wrap(message string, width int) string {
	return strings.Join(Style{Width: width}.lines(Span{}, 2, pieces(Span{Text: message})), "\n")
}

func pieces(spans ...Span) (all []Span) {
	for _, span := range spans {
		for _, piece := range unbreakable(span.Text) {
			all = append(all, Span{span.Tone, piece})
		}
	}
	return all
}

// lines ends a line only between pieces, and indents those after the first.
func (s Style) lines(label Span, indent int, pieces []Span) (lines []string) {
	line, column := s.paint(label)
	for i, piece := range pieces {
		painted, width := s.paint(piece)
		if i > 0 && s.Width > 0 && column+1+width > s.Width {
			lines, line, column = append(lines, line), strings.Repeat(" ", indent), indent
		} else if i > 0 {
			line, column = line+" ", column+1
		}
		line, column = line+painted, column+width
	}
	return append(lines, line)
}

// paint makes a span inert and gives it its tone.
func (s Style) paint(span Span) (painted string, width int) {
	text := safetext.Line(span.Text)
	if !s.Colour || span.Tone == Plain || strings.TrimSpace(text) == "" {
		return text, ansi.StringWidth(text)
	}
	return "\x1b[" + string(span.Tone) + "m" + text + ansi.ResetStyle, ansi.StringWidth(text)
}
