package safetext_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/shell"

	"github.com/clustersweep/clustersweep/shared/safetext"
)

func TestLineShowsWhatATerminalWouldObey(t *testing.T) {
	require.Equal(t, `a\x1b[2J\nb\u202e café`, safetext.Line("a\x1b[2J\nb\u202e café"))
}

func TestCommandKeepsEachWordLiteral(t *testing.T) {
	words := []string{"aws", "", "two words", "$(reboot)", "`id`", "it's", "a;b", "*", "~", "#", "=x", "{a,b}"}
	parsed, err := shell.Fields(safetext.Command(words...), func(string) string { return "expanded" })
	require.NoError(t, err)
	require.Equal(t, words, parsed)
}
