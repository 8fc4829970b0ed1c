package alert

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/clustersweep/clustersweep/shared/ledger"
)

const day = 24 * time.Hour

// Daily sends each account that has had changes a digest of them. It reads the journal, so it also
// tells of a change whose function died before it could alert.
func (n *Notifier) Daily(ctx context.Context, now time.Time) error {
	scanned, err := n.Ledger.Accounts().All(ctx)
	if err != nil {
		return err
	}
	cleaned, err := n.Ledger.Routines().All(ctx)
	if err != nil {
		return err
	}
	accounts := slices.AppendSeq(slices.Collect(maps.Keys(scanned)), maps.Keys(cleaned))
	slices.Sort(accounts)
	for _, account := range slices.Compact(accounts) {
		err = errors.Join(err, n.dailyFor(ctx, account, now))
	}
	return err
}

func (n *Notifier) dailyFor(ctx context.Context, account string, now time.Time) error {
	routine, err := n.Ledger.Routines().Get(ctx, account)
	if err != nil {
		return err
	}
	since := routine.Value.LastDigest
	if since.IsZero() {
		since = now.Add(-day)
	}
	entries, err := n.Ledger.History(ctx, account, since)
	if err != nil {
		return err
	}
	a := Alert{At: now, Account: account, Since: since}
	for _, entry := range entries {
		if entry.Undoable() && entry.At.Before(now) {
			a.Items = append(a.Items, journalItems(entry)...)
		}
	}
	a.Items = slices.DeleteFunc(a.Items, func(item Item) bool {
		return n.Settings.Muted(item.Finding.Code, item.Finding.Cluster, now)
	})
	noteTold := func() error {
		return n.Ledger.Routines().Update(ctx, account, func(routine *ledger.Routine) error {
			routine.LastDigest = now
			return nil
		})
	}
	if len(a.Items) == 0 {
		return noteTold()
	}
	return n.send(ctx, a, noteTold)
}
