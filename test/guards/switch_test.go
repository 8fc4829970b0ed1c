package guards

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	root     = "../.."
	variable = "CLUSTERSWEEP_REMOVED_GUARD"
)

// guard is a piece of source. Its text occurs once in its file, and has the guard itself between « and ».
type guard struct {
	name, text string
	removal    removal
}

// removal gives the code that stands in for a guard's own; removed is an expression that says whether it is removed.
type removal func(removed, code string) string

// never makes a condition false.
func never(removed, code string) string { return fmt.Sprintf("(!%s && (%s))", removed, code) }

// always makes a condition true.
func always(removed, code string) string { return fmt.Sprintf("(%s || (%s))", removed, code) }

// skip leaves a statement out.
func skip(removed, code string) string { return fmt.Sprintf("if !%s { %s }", removed, code) }

// instead puts another value in an expression's place. Both are evaluated.
func instead(value string) removal {
	return func(removed, code string) string { return fmt.Sprintf("either(%s, %s, %s)", removed, code, value) }
}

// succeeds leaves out a call that returns only an error.
func succeeds(removed, code string) string {
	return fmt.Sprintf("func() error { if %s { return nil }; return %s }()", removed, code)
}

const switchSource = `package %s

import "os"

var removedGuard = os.Getenv(%q)

func either[T any](removed bool, usual, other T) T {
	if removed {
		return other
	}
	return usual
}
`

func (g guard) id(file string) string { return path.Dir(file) + "/" + g.name }

// withSwitches returns a file of shared/ with a switch around each of its guards.
func withSwitches(file string, guards []guard) (string, error) {
	data, err := os.ReadFile(filepath.Join(root, "shared", file))
	if err != nil {
		return "", err
	}
	type span struct {
		start, end int
		code       string
	}
	source, spans := string(data), make([]span, len(guards))
	for i, g := range guards {
		before, rest, _ := strings.Cut(g.text, "«")
		code, after, marked := strings.Cut(rest, "»")
		if count := strings.Count(source, before+code+after); count != 1 || !marked {
			return "", fmt.Errorf("the guard %q must have « and » and occur once in %s, but occurs %d times; update the table: %s", g.name, file, count, g.text)
		}
		start := strings.Index(source, before+code+after) + len(before)
		spans[i] = span{start, start + len(code), g.removal(fmt.Sprintf("(removedGuard == %q)", g.id(file)), code)}
	}
	slices.SortFunc(spans, func(a, b span) int { return b.start - a.start })
	for i, s := range spans {
		if i > 0 && s.end > spans[i-1].start {
			return "", fmt.Errorf("two guards overlap in %s at: %s", file, s.code)
		}
		source = source[:s.start] + s.code + source[s.end:]
	}
	return source, nil
}

// writeOverlay returns the file to give to go's -overlay flag.
func writeOverlay(t *testing.T) string {
	t.Helper()
	folder, replace := t.TempDir(), map[string]string{}
	add := func(file, source string) {
		original, err := filepath.Abs(filepath.Join(root, "shared", file))
		require.NoError(t, err)
		replace[original] = filepath.Join(folder, strings.ReplaceAll(file, "/", "-"))
		require.NoError(t, os.WriteFile(replace[original], []byte(source), 0o600))
	}
	for file, guards := range table() {
		source, err := withSwitches(file, guards)
		require.NoError(t, err)
		add(file, source)
		add(path.Dir(file)+"/removedguard.go", fmt.Sprintf(switchSource, path.Dir(file), variable))
	}
	overlay := filepath.Join(folder, "overlay.json")
	data, err := json.Marshal(struct{ Replace map[string]string }{replace})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(overlay, data, 0o600))
	return overlay
}
