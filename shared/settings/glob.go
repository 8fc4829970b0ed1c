package settings

import (
	"path"
	"slices"
	"strings"
)

// Match reports whether a glob matches the whole text, ignoring case. A star matches slashes too.
func Match(glob, text string) bool {
	matched, err := path.Match(foldGlob(glob), foldGlob(text))
	return matched && err == nil
}

// MatchAny reports whether one of the globs matches.
func MatchAny(globs []string, text string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return Match(glob, text) })
}

// Selects is MatchAny for a list in which nothing means everything.
func Selects(globs []string, text string) bool { return len(globs) == 0 || MatchAny(globs, text) }

// GlobOf is a glob that selects this name and not, should it hold a star, every other. A comma would split a flag's list.
func GlobOf(name string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, ",", "?").Replace(name)
}

func foldGlob(text string) string { return strings.ReplaceAll(strings.ToLower(text), "/", "\x00") }
