package alert

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/ledger"
)

const (
	repeatEvery = time.Hour
	// A failure that goes on is left to its next occurrence, which describes it afresh.
	stoppedAfter = 15 * time.Minute
)

// Repeat counts occurrences of the failure that key names. It alerts at the first, and then at most
// hourly. Only then is describe called, so it may do costly reading.
func (n *Notifier) Repeat(ctx context.Context, key string, count int, now time.Time, describe func() finding.Finding) error {
	key, describe = digest(key), sync.OnceValue(describe)
	for {
		row, err := n.Ledger.Repeats().Get(ctx, key)
		if err != nil {
			return err
		}
		repeat := &row.Value
		if now.After(repeat.Expires()) {
			*repeat = ledger.Repeat{First: now}
		}
		repeat.Total, repeat.Untold, repeat.Last = repeat.Total+count, repeat.Untold+count, now
		if due(*repeat, now) {
			repeat.Finding = describe()
			err = n.tellRepeat(ctx, row, now)
		} else {
			err = n.Ledger.Repeats().Swap(ctx, row)
		}
		if !errors.Is(err, ledger.ErrConflict) {
			return err
		}
	}
}

func due(repeat ledger.Repeat, now time.Time) bool {
	return repeat.Untold > 0 && now.Sub(repeat.Alerted) >= repeatEvery
}

func (n *Notifier) tellRepeat(ctx context.Context, row ledger.Row[ledger.Repeat], now time.Time) error {
	row.Value.Alerted, row.Value.Untold, row.Value.Finding.Count = now, 0, row.Value.Total
	noteTold := func() error { return n.Ledger.Repeats().Swap(ctx, row) }
	f := row.Value.Finding
	if !Open(f) || n.Settings.Muted(f.Code, f.Cluster, now) {
		return noteTold()
	}
	item := Item{Kind: Found, Finding: f, FirstSeen: row.Value.First}
	return n.send(ctx, Alert{At: now, Account: f.Account, Items: []Item{item}}, noteTold)
}

func (n *Notifier) flushRepeats(ctx context.Context, now time.Time) error {
	rows, err := n.Ledger.Repeats().List(ctx, "", "")
	for _, row := range rows {
		if due(row.Value, now) && now.Sub(row.Value.Last) >= stoppedAfter {
			err = errors.Join(err, unlessConflict(n.tellRepeat(ctx, row, now)))
		}
	}
	return err
}
