package yamlin

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnErrorIsAtTheLineToMend(t *testing.T) {
	for text, want := range map[string]string{
		"a:\n  b: 1\n  c: 2\n d: 3\ne: 4\n": "line 4: not valid YAML",
		"a: 1\nb: *secret\nc: 3\n":          "line 2: not valid YAML: a * or & begins an alias",
		"a: 1\n# caf\xe9\nb: 2\n":           "line 2: the text is not UTF-8",
		"a:\u00a01\n\nb: 2\n":               "line 1: not valid YAML: the line has a no-break space",
		"```yaml\na: 1\n```\n":              "line 1: not valid YAML: the line is a Markdown code fence",
		"a: 1\nb: \x00\n":                   "line 2: not valid YAML: control characters",
	} {
		if _, err := Documents([]byte(text)); assert.ErrorContains(t, err, want) {
			assert.NotContains(t, err.Error(), "secret")
		}
	}
}

func TestJSONEscapes(t *testing.T) {
	documents, err := Documents([]byte(`{"a": "\ud83d\udd27 \\ud83d\\udd27 \/ \u00e9"}`))
	require.NoError(t, err)
	assert.Equal(t, `🔧 \ud83d\udd27 / é`, documents[0].Text("a"))
}

func TestAliasesAndMergesAreFollowed(t *testing.T) {
	documents, err := Documents([]byte("base: &base {a: 007, b: old, c: null}\ncopy: {<<: *base, b: new}\nlist: [*base]\n"))
	require.NoError(t, err)
	root := documents[0]
	assert.Equal(t, []string{"007", "new", ""}, []string{root.Text("copy", "a"), root.Text("copy", "b"), root.Text("copy", "c")})
	assert.Equal(t, "old", root.List("list")[0].Text("b"))
	assert.Equal(t, []string{"007"}, root.Texts("base", "a"))
	assert.Equal(t, 2, root.Get("copy", "absent", "deeper").Line)
}

func BenchmarkLocatingAnErrorAtTheEnd(b *testing.B) {
	text := []byte("items:\n" + strings.Repeat("- kind: Secret\n  data: {a: b}\n", 10_000) + " oops: x\n")
	for b.Loop() {
		_, err := Documents(text)
		require.ErrorContains(b, err, "line 20002")
	}
}
