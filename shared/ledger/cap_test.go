package ledger_test

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/ledger"
)

func TestTheCapHoldsAmongConcurrentWorkers(t *testing.T) {
	onEveryStore(t, func(t *testing.T, store ledger.Store) {
		var granted atomic.Int32
		var workers sync.WaitGroup
		for range 8 {
			book := openLedger(t, store)
			workers.Go(func() {
				for range 5 {
					if err := book.Reserve(t.Context(), ownAccount, 3, 50, morning); err == nil {
						granted.Add(3)
					} else if !errors.Is(err, ledger.ErrCapReached) {
						t.Error(err)
					}
				}
			})
		}
		workers.Wait()
		assert.EqualValues(t, 48, granted.Load())
	})
}

func TestTheCapCoversAnySixtyMinutes(t *testing.T) {
	book := emptyLedger(t)
	reserve := func(count int, after time.Duration) error {
		return book.Reserve(t.Context(), ownAccount, count, 10, morning.Add(after))
	}
	require.NoError(t, reserve(6, 50*time.Minute))
	require.ErrorIs(t, reserve(5, 70*time.Minute), ledger.ErrCapReached, "a new clock hour opens nothing")
	require.NoError(t, reserve(4, 70*time.Minute), "a refused step spends nothing")
	require.NoError(t, book.Reserve(t.Context(), "222222222222", 10, 10, morning.Add(70*time.Minute)))
	require.ErrorIs(t, reserve(1, 110*time.Minute-time.Second), ledger.ErrCapReached)

	spent, err := book.Spent(t.Context(), ownAccount, morning.Add(110*time.Minute))
	require.NoError(t, err)
	assert.Equal(t, 4, spent)
	require.NoError(t, reserve(6, 110*time.Minute))
}

func TestThreeCappedHoursRunningPauseTheAccount(t *testing.T) {
	book := emptyLedger(t)
	capped := func(hour int) bool {
		paused, err := book.NoteCapReached(t.Context(), ownAccount, morning.Add(time.Duration(hour)*time.Hour))
		require.NoError(t, err)
		return paused
	}
	for _, hour := range []int{0, 0, 0, 1, 3, 4, 4} {
		require.False(t, capped(hour), "hour %d", hour)
	}
	require.True(t, capped(5))
	for account, want := range map[string]bool{ownAccount: true, "222222222222": false} {
		hold, err := book.Paused(t.Context(), account)
		require.NoError(t, err)
		assert.Equal(t, want, hold != nil)
	}

	lifted, err := book.Resume(t.Context(), ownAccount)
	require.NoError(t, err)
	assert.True(t, lifted)
	assert.False(t, capped(6), "a resumed account starts its count afresh")
}
