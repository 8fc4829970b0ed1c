package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/sandbox"
)

func TestAPauseStopsCleanUntilResume(t *testing.T) {
	account := sandbox.New()
	leak := account.Profile("poc1221-9q8l5-bootstrap-profile")
	user := newTerminal(t).useAWS(account.Config(), account)

	assert.Contains(t, user.run("pause").stderr, "To pause a deployment, pass --stack")
	user.run("clean", "--yes")
	require.True(t, account.Exists(leak))

	assert.Equal(t, "Lifted the pause of all accounts.\n", user.run("resume").stdout)
	user.run("clean", "--yes")
	assert.False(t, account.Exists(leak))
}

func TestResumeSaysWhatStaysPaused(t *testing.T) {
	user := newTerminal(t) // with no AWS at all
	user.run("pause")
	user.run("pause", "--accounts", "111111111111,222222222222")

	assert.Contains(t, user.run("resume", "--accounts", "111111111111").stdout, "  all accounts, since")
	assert.Contains(t, user.run("resume").stdout, "  account 222222222222, since")
	assert.Equal(t, "Lifted the pause of account 222222222222.\n", user.run("resume", "--accounts", "all").stdout)
	assert.Equal(t, "There was no such pause to lift.\n", user.run("resume").stdout)
}

func TestPausingAUnitPausesItsAccounts(t *testing.T) {
	s := newOperatedStack(t)
	s.account.Member("222222222222", "ou-ab12-11111111", "r-ab12")
	result := s.run("pause", "--stack", "clustersweep", "--accounts", "ou-ab12-11111111")
	require.Zero(t, result.code, result.stderr)
	pauses, err := s.book.Pauses().All(t.Context())
	require.NoError(t, err)
	require.Len(t, pauses, 1)
	assert.Contains(t, pauses["222222222222"].Reason, "paused by arn:aws:iam::123456789012:user/sandbox")
}
