package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// ErrCapReached means that a step does not fit under the hourly cap.
var ErrCapReached = errors.New("the hourly change cap is reached")

// An account that reaches its cap in this many clock hours running is paused.
const cappedHoursBeforePause = 3

type budget struct {
	Spent []spending `json:"spent,omitempty"`
	// CappedHours counts the hours running, up to LastCapped, in which a step was refused.
	CappedHours int       `json:"cappedHours,omitempty"`
	LastCapped  time.Time `json:"lastCapped,omitzero"`
}

// spending sums the reservations of one minute and carries the time of the last, so the window never opens early.
type spending struct {
	At    time.Time `json:"at"`
	Count int       `json:"count"`
}

func (l *Ledger) budgets() Table[budget] { return newTable[budget](l, "cap", "") }

// Reserve takes count changes, all or none, out of the limit for any sixty minutes.
func (l *Ledger) Reserve(ctx context.Context, account string, count, limit int, now time.Time) error {
	return l.budgets().Update(ctx, account, func(b *budget) error {
		b.Spent = slices.DeleteFunc(b.Spent, func(s spending) bool { return now.Sub(s.At) >= time.Hour })
		total := count
		for _, s := range b.Spent {
			total += s.Count
		}
		if total > limit {
			return ErrCapReached
		}
		if last := len(b.Spent) - 1; last >= 0 && b.Spent[last].At.Truncate(time.Minute).Equal(now.Truncate(time.Minute)) {
			b.Spent[last] = spending{latest(now, b.Spent[last].At), b.Spent[last].Count + count}
		} else {
			b.Spent = append(b.Spent, spending{now, count})
		}
		return nil
	})
}

// NoteCapReached counts this hour as capped, and reports whether that paused the account.
func (l *Ledger) NoteCapReached(ctx context.Context, account string, now time.Time) (bool, error) {
	hour, running := now.Truncate(time.Hour), 0
	err := l.budgets().Update(ctx, account, func(b *budget) error {
		if since := hour.Sub(b.LastCapped); since > time.Hour {
			b.CappedHours = 1
		} else if since > 0 {
			b.CappedHours++
		}
		b.LastCapped, running = latest(hour, b.LastCapped), b.CappedHours
		return nil
	})
	if err != nil || running < cappedHoursBeforePause {
		return false, err
	}
	reason := fmt.Sprintf("the change cap was reached %d hours running", running)
	return true, l.Pauses().Put(ctx, account, Hold{Since: now, Reason: reason})
}

func (l *Ledger) forgetCappedHours(ctx context.Context, account string) error {
	return l.budgets().Update(ctx, account, func(b *budget) error {
		if b.CappedHours == 0 {
			return ErrUnchanged
		}
		b.CappedHours = 0
		return nil
	})
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
