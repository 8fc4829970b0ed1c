package ledger_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

func startedEntry(run string, at time.Time) ledger.Entry {
	return ledger.Entry{Run: run, Account: ownAccount, At: at, State: ledger.Started, Step: plan.Step{
		Action: plan.RemoveProfile, Targets: []snapshot.Resource{{Kind: snapshot.KindProfile, ID: "AIPA" + run}},
	}}
}

func runsOf(entries []ledger.Entry) (runs []string) {
	for _, entry := range entries {
		runs = append(runs, entry.Run+" "+string(entry.State))
	}
	return runs
}

func TestHistoryIsInOrderOfTime(t *testing.T) {
	onEveryStore(t, func(t *testing.T, store ledger.Store) {
		book, tokyo := openLedger(t, store), time.FixedZone("", 9*3600)
		finished := startedEntry("y", morning.In(tokyo))
		finished.State = ledger.Done
		for _, entry := range []ledger.Entry{
			startedEntry("a", morning.Add(time.Second)), startedEntry("x", morning.Add(time.Nanosecond)),
			startedEntry("y", morning), startedEntry("z", morning.Add(-time.Nanosecond)), finished,
		} {
			require.NoError(t, book.Record(t.Context(), entry))
		}
		history, err := book.History(t.Context(), ownAccount, morning)
		require.NoError(t, err)
		assert.Equal(t, []string{"y done", "x started", "a started"}, runsOf(history))
	})
}

func TestAnEntryMayExceedDynamoDBsItemLimit(t *testing.T) {
	onEveryStore(t, func(t *testing.T, store ledger.Store) {
		book, entry := openLedger(t, store), startedEntry("a", morning)
		for range 1000 {
			entry.Backup.Groups = append(entry.Backup.Groups, snapshot.Group{Description: strings.Repeat("d", 500)})
		}
		require.NoError(t, book.Record(t.Context(), entry))
		history, err := book.History(t.Context(), ownAccount, time.Time{})
		require.NoError(t, err)
		assert.True(t, assert.ObjectsAreEqual([]ledger.Entry{entry}, history))
	})
}

func TestAWouldStepIsRecordedOnce(t *testing.T) {
	book := emptyLedger(t)
	_, err := book.RecordWould(t.Context(), ownAccount, []ledger.Entry{startedEntry("b", morning)})
	require.NoError(t, err)
	later := morning.Add(time.Hour)
	fresh, err := book.RecordWould(t.Context(), ownAccount, []ledger.Entry{startedEntry("a", later), startedEntry("b", later)})
	require.NoError(t, err)
	assert.Equal(t, []string{"a started"}, runsOf(fresh))

	history, err := book.WouldHistory(t.Context(), ownAccount, morning)
	require.NoError(t, err)
	assert.Equal(t, []string{"b started", "a started"}, runsOf(history))
}
