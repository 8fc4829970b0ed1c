package ledger_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/ledger/memstore"
	"github.com/clustersweep/clustersweep/shared/work"
)

// agenda is a ledger with one cluster's check in it.
type agenda struct {
	*ledger.Ledger
	t     *testing.T
	job   work.Job
	start time.Time
}

func newAgenda(t *testing.T) agenda {
	t.Helper()
	l, err := ledger.Open(t.Context(), memstore.New())
	require.NoError(t, err)
	job := work.Job{Kind: work.ClusterCheck, Account: "123456789012", Subject: "ci-b2c4d"}
	return agenda{l, t, job, time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)}
}

func (a agenda) minute(n int) time.Time { return a.start.Add(time.Duration(n) * time.Minute) }

func (a agenda) row() ledger.Row[ledger.Check] {
	row, err := a.Checks().Get(a.t.Context(), a.job.Key())
	require.NoError(a.t, err)
	return row
}

func TestRequestsForOneJobBecomeOneCheckAtTheEarliestTime(t *testing.T) {
	a := newAgenda(t)
	for profile, minute := range map[string]int{"b": 130, "a": 120, "c": 125} {
		a.job.Profiles = []string{profile}
		require.NoError(t, a.RequestCheck(t.Context(), a.job, a.minute(minute)))
	}
	assert.Equal(t, a.minute(120), a.row().Value.SendAt())
	assert.Equal(t, []string{"a", "b", "c"}, a.row().Value.Job.Profiles)
}

func TestATeardownPostponesItsCheckButNotForEver(t *testing.T) {
	a := newAgenda(t)
	for minute := range 29 {
		require.NoError(t, a.RequestCheckWhenSettled(t.Context(), a.job, a.minute(minute)))
		assert.Equal(t, a.minute(min(minute+5, 30)), a.row().Value.SendAt())
	}
}

func TestABurstOfTeardownEventsIsOneWrite(t *testing.T) {
	a := newAgenda(t)
	require.NoError(t, a.RequestCheckWhenSettled(t.Context(), a.job, a.start))
	first := a.row().Version
	for i := range 200 {
		require.NoError(t, a.RequestCheckWhenSettled(t.Context(), a.job, a.start.Add(time.Duration(i)*100*time.Millisecond)))
	}
	assert.Equal(t, first, a.row().Version)
}

func TestAnUnfinishedCheckIsSentAgainAsANewAttempt(t *testing.T) {
	a := newAgenda(t)
	first, err := a.RequestCheckNow(t.Context(), a.job, a.start)
	require.NoError(t, err)
	require.NoError(t, a.MarkSent(t.Context(), first, a.start))
	second := a.row().Value
	assert.Equal(t, a.minute(20), second.SendAt())
	assert.NotEqual(t, first.Message().ID(), second.Message().ID())

	require.NoError(t, a.MarkSent(t.Context(), second, a.minute(20)))
	assert.Equal(t, a.minute(60), a.row().Value.SendAt())
}

func TestFinishingACheck(t *testing.T) {
	begin := func(t *testing.T) (agenda, ledger.Check) {
		t.Helper()
		a := newAgenda(t)
		check, err := a.RequestCheckNow(t.Context(), a.job, a.start)
		require.NoError(t, err)
		return a, check
	}
	t.Run("removes it, even before it is marked as sent", func(t *testing.T) {
		a, check := begin(t)
		require.NoError(t, a.FinishCheck(t.Context(), check, a.job, time.Time{}))
		require.NoError(t, a.MarkSent(t.Context(), check, a.start))
		assert.Zero(t, a.row().Version)
	})
	t.Run("puts the next in its place", func(t *testing.T) {
		a, check := begin(t)
		require.NoError(t, a.FinishCheck(t.Context(), check, a.job, a.minute(90)))
		assert.Equal(t, a.minute(90), a.row().Value.SendAt())
	})
	t.Run("keeps a request made during the run", func(t *testing.T) {
		a, check := begin(t)
		require.NoError(t, a.RequestCheckWhenSettled(t.Context(), a.job, a.minute(1)))
		require.NoError(t, a.FinishCheck(t.Context(), check, a.job, time.Time{}))
		assert.Equal(t, a.minute(6), a.row().Value.SendAt())
	})
}
