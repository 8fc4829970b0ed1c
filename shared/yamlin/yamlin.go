// Package yamlin parses YAML so that every error has a line and none repeats the text, which may be secret.
package yamlin

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Error is a problem at a line.
type Error struct {
	Line    int
	Problem string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

// Errorf makes an *Error.
func Errorf(line int, format string, args ...any) error {
	return &Error{Line: line, Problem: fmt.Sprintf(format, args...)}
}

// InFile puts a file's name before an error, as name:line: problem if it has a line.
func InFile(name string, err error) error {
	if at, ok := errors.AsType[*Error](err); ok {
		return fmt.Errorf("%s:%d: %s", name, at.Line, at.Problem)
	}
	return fmt.Errorf("%s: %w", name, err)
}

// MaxRepeated bounds the values that aliases may repeat, so that walking the documents always ends soon.
const MaxRepeated = 200_000

// Documents returns the root of each YAML or JSON document that is not empty. Its error is an *Error.
func Documents(text []byte) ([]Node, error) {
	if json.Valid(text) {
		text = escapes.ReplaceAllFunc(text, resolveEscape)
	}
	roots, err := parse(text)
	if err != nil {
		return nil, locate(text, err)
	}
	budget := MaxRepeated
	for _, root := range roots {
		if !affordable(root.Node, false, &budget) {
			return nil, Errorf(root.Line, "aliases repeat more than the limit of %d values", MaxRepeated)
		}
	}
	return roots, nil
}

var escapes = regexp.MustCompile(`\\\\|\\/|\\u[dD][89abAB]..\\u[dD]...`)

// resolveEscape spells out the JSON escapes that the YAML library does not know: a slash, and a surrogate pair.
func resolveEscape(escape []byte) []byte {
	var character string
	if string(escape) == `\\` || json.Unmarshal([]byte(`"`+string(escape)+`"`), &character) != nil {
		return escape
	}
	return []byte(character)
}

func affordable(node *yaml.Node, repeated bool, budget *int) bool {
	if repeated {
		*budget--
	}
	if node.Kind == yaml.AliasNode {
		return *budget > 0 && affordable(node.Alias, true, budget)
	}
	return !slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return !affordable(child, repeated, budget) })
}

func parse(text []byte) (roots []Node, err error) {
	for stream := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := stream.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		if root := Follow(document.Content[0]); root.Exists() {
			roots = append(roots, root)
		}
	}
}

var (
	located      = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	noBreakSpace = regexp.MustCompile(`^[ -]*(?:[\w./-]+:)?\x{a0}`)
)

// locate finds the first line at which the text fails in this way. The library's own line is
// missing for some problems, and for others is where the enclosing block begins.
func locate(text []byte, err error) *Error {
	lines := slices.Collect(bytes.Lines(text))
	parts := located.FindStringSubmatch(err.Error())
	from, unnumbered := strconv.Atoi(parts[1])
	if unnumbered != nil {
		from = 1
	}
	from = min(from, len(lines))
	if strings.Contains(parts[2], "UTF-8") {
		from = 1 + slices.IndexFunc(lines, func(line []byte) bool { return !utf8.Valid(line) })
		return &Error{Line: max(from, 1), Problem: "the text is not UTF-8; save it as UTF-8"}
	}
	line := from + sort.Search(len(lines)-from, func(more int) bool {
		_, sooner := parse(bytes.Join(lines[:from+more], nil))
		return sooner != nil && sooner.Error() == err.Error()
	})
	// A key followed by a no-break space is read as text, which fails only at a later line.
	if at := slices.IndexFunc(lines[:line], noBreakSpace.Match); at >= 0 {
		return &Error{Line: at + 1, Problem: "not valid YAML: the line has a no-break space, as text copied from a web page does; type a plain one"}
	}
	return &Error{Line: line, Problem: "not valid YAML: " + explain(parts[2], lines[line-1])}
}

func explain(problem string, line []byte) string {
	switch {
	case bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")):
		return "the line is indented with a tab; use spaces"
	case bytes.HasPrefix(line, []byte("```")):
		return "the line is a Markdown code fence; remove it"
	case strings.HasPrefix(problem, "unknown anchor"), strings.Contains(problem, "alphabetic or numeric character"):
		return "a * or & begins an alias or anchor that is not valid"
	}
	return problem
}
