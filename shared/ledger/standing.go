package ledger

import (
	"context"
	"time"
)

// An account is overdue once two hourly sweeps in a row have not finished.
const overdueAfter = 150 * time.Minute

// Overdue reports whether the account's sweeps are asked for, and do not finish.
func (s Sweeps) Overdue(now time.Time) bool {
	return !s.FirstAsked.IsZero() && now.Sub(latest(s.FirstAsked, s.LastFinished)) > overdueAfter
}

// Spent is how many changes count against the account's cap at this moment.
func (l *Ledger) Spent(ctx context.Context, account string, now time.Time) (total int, err error) {
	row, err := l.budgets().Get(ctx, account)
	for _, s := range row.Value.Spent {
		if now.Sub(s.At) < time.Hour {
			total += s.Count
		}
	}
	return total, err
}

// Undelivered counts the alerts that are in the outbox for longer than one attempt to publish takes.
func (l *Ledger) Undelivered(ctx context.Context, now time.Time) (count int, err error) {
	rows, err := l.Outbox().List(ctx, "", "")
	for _, row := range rows {
		if now.Sub(row.Value.Written) > time.Minute {
			count++
		}
	}
	return count, err
}
