package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/demo"
)

func TestDemoPlaysEveryChapterWithoutAWS(t *testing.T) {
	result := newTerminal(t).run("demo")
	require.Zero(t, result.code, result.stderr)
	assert.Equal(t, len(demo.Chapters()), strings.Count(result.stdout, "\n== "))
}

func TestDemoPlaysOnlyTheChosenChapter(t *testing.T) {
	result := newTerminal(t).run("demo", "checks", "-o", "json")
	assert.Equal(t, 1, strings.Count(result.stderr, "\n== "))
	assert.True(t, json.Valid([]byte(result.stdout)))
	assert.Contains(t, result.stdout, "bootstrap/stale-ca")

	assert.Equal(t, exitUsage, newTerminal(t).run("demo", "chapter-9").code)
}
