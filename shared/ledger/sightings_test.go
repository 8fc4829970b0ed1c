package ledger_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

func TestASlowScanDoesNotEraseWhatAnotherSaw(t *testing.T) {
	book, later := emptyLedger(t), morning.Add(time.Minute)
	for _, seen := range []verdict.Sighting{{FirstSeen: later, LastAlive: later}, {FirstSeen: morning}} {
		require.NoError(t, book.RecordSightings(t.Context(), ownAccount, map[string]verdict.Sighting{"prod": seen}))
	}
	memory, err := book.Memory(t.Context(), ownAccount)
	require.NoError(t, err)
	require.Equal(t, later, memory.Sightings["prod"].LastAlive)
	require.Equal(t, morning, memory.Sightings["prod"].FirstSeen)
}

func TestOnlyAHostedClusterIsNeverForgotten(t *testing.T) {
	require.Zero(t, ledger.Sighting{Sighting: verdict.Sighting{LastSeen: morning, Hosted: true}}.Expires())
	require.NotZero(t, ledger.Sighting{Sighting: verdict.Sighting{LastSeen: morning}}.Expires())
}
