package ledger

import (
	"context"
	"time"

	"github.com/clustersweep/clustersweep/shared/plan"
)

// setback is a stored plan.Setback.
type setback struct {
	plan.Setback
	Noted time.Time `json:"noted"`
}

// Expires implements Expirer.
func (s setback) Expires() time.Time { return s.Noted.Add(plan.FightWindow) }

func (l *Ledger) setbacks(account string) Table[setback] {
	return newTable[setback](l, "setback", account)
}

// Setbacks returns what went wrong when an account's resources were last changed, by resource id.
func (l *Ledger) Setbacks(ctx context.Context, account string) (map[string]plan.Setback, error) {
	stored, err := l.setbacks(account).All(ctx)
	all := make(map[string]plan.Setback, len(stored))
	for id, s := range stored {
		all[id] = s.Setback
	}
	return all, err
}

// SetbackOf returns what is known of one resource, having noted who opened it, unless that is empty.
func (l *Ledger) SetbackOf(ctx context.Context, account, id, openedBy string, now time.Time) (known plan.Setback, err error) {
	err = l.setbacks(account).Update(ctx, id, func(s *setback) error {
		if known = s.Setback; openedBy == "" {
			return ErrUnchanged
		}
		s.OpenedBy, s.Noted, known.OpenedBy = openedBy, now, openedBy
		return nil
	})
	return known, err
}

// NoteSetback changes what is known of one resource.
func (l *Ledger) NoteSetback(ctx context.Context, account, id string, now time.Time, note func(*plan.Setback)) error {
	return l.setbacks(account).Update(ctx, id, func(s *setback) error {
		s.Noted = now
		note(&s.Setback)
		return nil
	})
}
