package ledger_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/ledger/boltstore"
	"github.com/clustersweep/clustersweep/shared/ledger/dynamostore"
	"github.com/clustersweep/clustersweep/shared/ledger/memstore"
	"github.com/clustersweep/clustersweep/shared/ledger/storetest"
)

const ownAccount = "111111111111"

var morning = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)

func onEveryStore(t *testing.T, test func(*testing.T, ledger.Store)) {
	embedded, err := boltstore.Open(t.TempDir())
	require.NoError(t, err)
	for name, store := range map[string]ledger.Store{
		"memory": memstore.New(), "embedded": embedded, "dynamodb": dynamostore.New(storetest.NewDynamo().Client(), "ledger"),
	} {
		t.Run(name, func(t *testing.T) { test(t, store) })
	}
}

func openLedger(t *testing.T, store ledger.Store) *ledger.Ledger {
	book, err := ledger.Open(t.Context(), store)
	require.NoError(t, err)
	return book
}

func emptyLedger(t *testing.T) *ledger.Ledger { return openLedger(t, memstore.New()) }

func TestANewerFormatIsRefusedAndNotRewritten(t *testing.T) {
	onEveryStore(t, func(t *testing.T, store ledger.Store) {
		key := ledger.Key{Partition: "format#", Sort: "version"}
		require.NoError(t, store.Put(t.Context(), ledger.Item{Key: key, Value: fmt.Appendf(nil, `{"version": %d}`, ledger.FormatVersion+1)}))
		before, err := store.Get(t.Context(), key)
		require.NoError(t, err)

		_, err = ledger.Open(t.Context(), store)
		require.ErrorContains(t, err, "upgrade clustersweep")
		after, err := store.Get(t.Context(), key)
		require.NoError(t, err)
		assert.Equal(t, before, after)
	})
}

func TestADamagedRecordIsAnErrorAndNotAnAbsence(t *testing.T) {
	store := memstore.New()
	book := openLedger(t, store)
	require.NoError(t, store.Put(t.Context(), ledger.Item{Key: ledger.Key{Partition: "pause#", Sort: "*"}, Value: []byte("{")}))
	_, err := book.Paused(t.Context(), ownAccount)
	require.ErrorContains(t, err, "ledger record pause# * is damaged")
}

func TestSomeReturnsTheNamedRecordsHoweverManyAreNamed(t *testing.T) {
	onEveryStore(t, func(t *testing.T, store ledger.Store) {
		table := openLedger(t, store).Pauses()
		for _, key := range []string{"0", "2", "unasked"} {
			require.NoError(t, table.Put(t.Context(), key, ledger.Hold{Reason: key}))
		}
		for _, count := range []int{3, 50} {
			keys := []string{"2"}
			for i := range count {
				keys = append(keys, fmt.Sprint(i))
			}
			rows, err := table.Some(t.Context(), keys)
			require.NoError(t, err)
			var found []string
			for _, row := range rows {
				found = append(found, row.Key+"="+row.Value.Reason)
			}
			assert.ElementsMatch(t, []string{"0=0", "2=2"}, found)
		}
	})
}
