package ledger

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// EntryState is how far a journalled step got.
type EntryState string

// The states.
const (
	// Started is written before the first change. An entry that stays so may be partly carried out.
	Started EntryState = "started"
	Done    EntryState = "done"
	// Failed steps may be partly carried out.
	Failed EntryState = "failed"
	// RolledBack steps met a dependency, and what they had changed was put back.
	RolledBack EntryState = "rolled-back"
	Undone     EntryState = "undone"
	// Would marks what report mode would have done.
	Would EntryState = "would"
)

// Entry records one step with all that undo needs.
type Entry struct {
	Run     string      `json:"run"`
	Account string      `json:"account"`
	At      time.Time   `json:"at"`
	Actor   string      `json:"actor,omitempty"`
	State   EntryState  `json:"state"`
	Step    plan.Step   `json:"step"`
	Backup  plan.Backup `json:"backup,omitzero"`
	// Note says why the step failed, or what its undo had to say.
	Note     string    `json:"note,omitempty"`
	UndoneAt time.Time `json:"undoneAt,omitzero"`
}

// Key orders an account's entries by time.
func (e Entry) Key() string { return TimeKey(e.At) + " " + e.Run + " " + digest(e.Step.Key()) }

// Undoable reports whether the entry may have changed something that is not back yet.
func (e Entry) Undoable() bool { return e.State == Started || e.State == Done || e.State == Failed }

// Journal holds an account's changes for good, by Entry.Key.
func (l *Ledger) Journal(account string) Table[Entry] { return newTable[Entry](l, "journal", account) }

// Record writes or rewrites a journal entry.
func (l *Ledger) Record(ctx context.Context, entry Entry) error {
	return l.Journal(entry.Account).Put(ctx, entry.Key(), entry)
}

// History returns an account's changes since a time, oldest first.
func (l *Ledger) History(ctx context.Context, account string, since time.Time) ([]Entry, error) {
	rows, err := l.Journal(account).List(ctx, TimeKey(since), "")
	return values(rows), err
}

// WithBeginnings adds the earlier, unfinished removals of the entries' targets. What such an attempt
// had already taken from a resource is in its entry alone.
func (l *Ledger) WithBeginnings(ctx context.Context, account string, entries []Entry) ([]Entry, error) {
	chosen, removed := map[string]bool{}, map[string]bool{}
	for _, entry := range entries {
		chosen[entry.Key()] = true
		for _, target := range entry.Step.Targets {
			removed[target.ID] = removed[target.ID] || entry.Undoable() && entry.Step.Action != plan.RepairRules
		}
	}
	all, err := l.History(ctx, account, time.Time{})
	beginnings := slices.DeleteFunc(all, func(e Entry) bool {
		return chosen[e.Key()] || e.State != Started && e.State != Failed || e.Step.Action == plan.RepairRules ||
			!slices.ContainsFunc(e.Step.Targets, func(target snapshot.Resource) bool { return removed[target.ID] })
	})
	return append(beginnings, entries...), err
}

func (l *Ledger) intentions(account string) Table[Entry] { return newTable[Entry](l, "would", account) }

// RecordWould notes what report mode would have done, once per step, and returns the entries that are new.
func (l *Ledger) RecordWould(ctx context.Context, account string, entries []Entry) (fresh []Entry, err error) {
	if len(entries) == 0 {
		return nil, nil
	}
	err = untilNoConflict(func() error {
		known, err := l.intentions(account).All(ctx)
		if err != nil {
			return err
		}
		var rows []Row[Entry]
		for _, entry := range entries {
			key := digest(entry.Step.Key())
			if _, seen := known[key]; !seen {
				rows = append(rows, Row[Entry]{Key: key, Value: entry})
			}
		}
		fresh = values(rows)
		return l.intentions(account).Swap(ctx, rows...)
	})
	return fresh, err
}

// WouldHistory returns what report mode first wanted to do since a time, oldest first.
func (l *Ledger) WouldHistory(ctx context.Context, account string, since time.Time) ([]Entry, error) {
	rows, err := l.intentions(account).List(ctx, "", "")
	entries := slices.DeleteFunc(values(rows), func(e Entry) bool { return e.At.Before(since) })
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.At.Compare(b.At) })
	return entries, err
}

func values[T any](rows []Row[T]) []T {
	all := make([]T, len(rows))
	for i, row := range rows {
		all[i] = row.Value
	}
	return all
}

// digest makes a short key of any text, since DynamoDB's keys are limited in length.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}
