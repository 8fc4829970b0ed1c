// Package yamlin parses YAML so that every error has a line and none repeats the text, which may be secret.
package yamlin

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Error is a problem at a line.
type Error struct {
	Line    int
	Problem string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

// Documents returns the root of each document that is not empty. Its error is an *Error.
func Documents(text []byte) ([]*yaml.Node, error) {
	roots, err := parse(text)
	if err != nil {
		return nil, locate(text, err)
	}
	return roots, nil
}

func parse(text []byte) (roots []*yaml.Node, err error) {
	for stream := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := stream.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		if root := document.Content[0]; !IsNull(root) {
			roots = append(roots, root)
		}
	}
}

// IsNull reports whether a node is empty or null.
func IsNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

var located = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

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
	line := from + sort.Search(len(lines)-from, func(more int) bool {
		_, sooner := parse(bytes.Join(lines[:from+more], nil))
		return sooner != nil && sooner.Error() == err.Error()
	})
	return &Error{Line: line, Problem: "not valid YAML: " + explain(parts[2], lines[line-1])}
}

func explain(problem string, line []byte) string {
	switch {
	case bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")):
		return "the line is indented with a tab; use spaces"
	case strings.HasPrefix(problem, "unknown anchor"), strings.Contains(problem, "alphabetic or numeric character"):
		return "a * or & begins an alias or anchor that is not valid"
	case strings.Contains(problem, "UTF-8"):
		return "the text is not UTF-8; save it as UTF-8"
	}
	return problem
}
