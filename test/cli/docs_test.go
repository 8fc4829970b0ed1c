// Package cli tests the command line as it is shipped: the binary, and the pages that describe it.
package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/finding"
)

const root = "../.."

var (
	codeBlock = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan  = regexp.MustCompile("`[^`\n]*`")
	link      = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlug = regexp.MustCompile(`[^\pL\pN _-]`)
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(root, pattern))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return paths
}

// anchors are a page's headings, as GitHub names them.
func anchors(page string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		names = append(names, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func TestLinksResolve(t *testing.T) {
	for _, page := range slices.Concat(glob(t, "*.md"), glob(t, "docs/*.md")) {
		prose := codeSpan.ReplaceAllString(codeBlock.ReplaceAllString(read(t, page), ""), "")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			path, anchor, _ := strings.Cut(match[1], "#")
			target := page
			if path != "" {
				target = filepath.Join(filepath.Dir(page), path)
			}
			if _, err := os.Stat(target); assert.NoError(t, err, "a link in %s", page) && anchor != "" {
				assert.Contains(t, anchors(read(t, target)), anchor, "a link in %s to %s", page, target)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	readme := read(t, filepath.Join(root, "README.md"))
	for _, page := range glob(t, "docs/*.md") {
		assert.True(t, strings.Contains(readme, "](docs/"+filepath.Base(page)+") |"), "the table of pages lacks %s", page)
	}
}

func TestEveryCodeHasOneEntryWithItsSeverity(t *testing.T) {
	var documented []finding.Code
	entry := regexp.MustCompile("(?m)^### `(.*)`\n\n(\\w+)")
	for _, match := range entry.FindAllStringSubmatch(read(t, filepath.Join(root, "docs/findings.md")), -1) {
		code := finding.Code(match[1])
		documented = append(documented, code)
		assert.EqualValues(t, code.Severity(), strings.ToLower(match[2]), code)
	}
	assert.ElementsMatch(t, finding.Codes(), documented)
}
