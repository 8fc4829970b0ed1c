package cli

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/settings"
)

func TestADeploymentIsNotCleanedUnderOtherSafeguardsByAccident(t *testing.T) {
	s := newOperatedStack(t)
	leak := s.account.Profile("gone-7xk2p-worker-profile")
	t.Chdir(t.TempDir())
	require.Zero(t, s.run("scan", "--stack", "clustersweep", "--grace", "5m").code)

	require.NoError(t, os.WriteFile(settings.FileName, []byte("exclude: {clusters: [other-*]}\n"), 0o600))
	refused := s.run("clean", "--yes", "--stack", "clustersweep")
	assert.Equal(t, exitUsage, refused.code)
	assert.Contains(t, refused.stderr, "--config")
	assert.True(t, s.account.Exists(leak))

	require.Zero(t, s.run("clean", "--yes", "--stack", "clustersweep", "--config", settings.FileName).code)
	assert.False(t, s.account.Exists(leak))
}
