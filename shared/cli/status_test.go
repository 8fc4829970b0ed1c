package cli

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/sandbox"
)

func TestStatusOfADeployment(t *testing.T) {
	s := newOperatedStack(t)
	ctx, now, config := t.Context(), s.account.Now(), filepath.Join(t.TempDir(), "settings.yaml")
	require.NoError(t, os.WriteFile(config, []byte("accounts:\n  '222222222222': {mode: enforce}\n"), 0o600))
	require.NoError(t, s.book.Sweeps().Put(ctx, sandbox.AccountID, ledger.Sweeps{FirstAsked: now.Add(-9 * time.Hour), LastFinished: now}))
	require.NoError(t, s.book.Sweeps().Put(ctx, "222222222222", ledger.Sweeps{FirstAsked: now.Add(-9 * time.Hour)}))
	require.NoError(t, s.book.Accounts().Put(ctx, "222222222222", ledger.AccountState{BlindScans: 3}))
	require.NoError(t, s.book.Reserve(ctx, sandbox.AccountID, 7, 100, now))
	require.Zero(t, s.run("protect", "poc-a1b2c", "--reason", "post-mortem", "--stack", "clustersweep").code)
	require.Zero(t, s.run("pause", "--accounts", "222222222222", "--reason", "freeze", "--stack", "clustersweep").code)
	s.enqueue(eventDeadLetters, "junk")

	result := s.run("status", "--stack", "clustersweep", "--config", config)
	require.Zero(t, result.code, result.stderr)
	assert.Equal(t, `Stack clustersweep in us-east-1
  Mode            report
  Waiting checks  0
  Dead letters    1; see `+"`clustersweep dead-letters list --config "+config+" --stack clustersweep`"+`
  Unsent alerts   none

Modes in the settings file
  accounts.222222222222.mode  enforce

ACCOUNT       LAST SWEEP            CHANGES IN 1 H  STATE
123456789012  2026-03-02 09:00 UTC  7               ok
222222222222  never                 0               paused, overdue, blind for 3 scans

Paused
  account 222222222222, since 2026-03-02 09:00 UTC: freeze
  An account's own pause is lifted by resume with --accounts ID.

Protected in account 123456789012
  poc-a1b2c, since 2026-03-02 09:00 UTC: post-mortem
`, result.stdout)
}

func TestStatusOfANewLedgerHasNoNullList(t *testing.T) {
	result := newTerminal(t).run("status", "--offline", "-o", "json")
	assert.JSONEq(t, `{"version": 1, "deployment": null, "modes": {}, "pauses": [], "accounts": []}`, result.stdout)
}
