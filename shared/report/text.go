package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/clustersweep/clustersweep/shared/safetext"
)

// Text writes lines for a person. It makes all that it is given inert, line breaks included,
// and keeps the first error for Flush.
type Text struct {
	out     *bufio.Writer
	style   Style
	pending bool // a blank line is due before the next line
	begun   bool
}

// NewText starts a text; end it with Flush.
func NewText(w io.Writer, style Style) *Text { return &Text{out: bufio.NewWriter(w), style: style} }

// Flush writes what is buffered.
func (t *Text) Flush() error { return t.out.Flush() }

// Break separates what follows from what came before, if anything does, by one blank line.
func (t *Text) Break() { t.pending = t.begun }

// Heading starts a section.
func (t *Text) Heading(title string) {
	t.Break()
	t.Hang(Span{}, Span{Strong, title})
}

// Total sums up what came before it.
func (t *Text) Total(label, sum string) {
	t.Break()
	t.Hang(Span{}, Span{Strong, label}, Span{Text: sum})
}

// Verbatim writes lines whose spacing matters.
func (t *Text) Verbatim(lines string) {
	for line := range strings.Lines(lines) {
		t.writeLine(safetext.Line(strings.TrimSuffix(line, "\n")))
	}
}

// Linef writes a sentence, wrapped; leading spaces indent all its lines.
func (t *Text) Linef(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	body := strings.TrimLeft(line, " ")
	t.Hang(Span{Text: line[:len(line)-len(body)]}, Span{Text: body})
}

// Hang writes a label and then the spans, separated by spaces and wrapped to hang after the label.
// A name or a command is never broken, so that it can be copied and searched for.
func (t *Text) Hang(label Span, body ...Span) {
	t.flow(label, ansi.StringWidth(safetext.Line(label.Text)), pieces(body...))
}

func (t *Text) flow(label Span, indent int, pieces []Span) {
	for _, line := range t.style.lines(label, indent, pieces) {
		t.writeLine(line)
	}
}

// Columns aligns rows under a header, which may be nil. The last column wraps.
func (t *Text) Columns(header []string, rows [][]string) {
	if header != nil {
		rows = append([][]string{header}, rows...)
	}
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], ansi.StringWidth(safetext.Line(cell)))
		}
	}
	for n, row := range rows {
		tone, last := Plain, len(row)-1
		if n == 0 && header != nil {
			tone = Strong
		}
		var label strings.Builder
		for i, cell := range row[:last] {
			label.WriteString(pad(safetext.Line(cell), widths[i]+2))
		}
		t.Hang(Span{tone, label.String()}, Span{tone, row[last]})
	}
}

func (t *Text) writeLine(line string) {
	if t.pending {
		fmt.Fprintln(t.out)
	}
	t.begun, t.pending = true, false
	fmt.Fprintln(t.out, strings.TrimRight(line, " "))
}

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(width-ansi.StringWidth(text), 0))
}
