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

// NoteSetback changes what is known of one resource.
func (l *Ledger) NoteSetback(ctx context.Context, account, id string, now time.Time, note func(*plan.Setback)) error {
	return l.setbacks(account).Update(ctx, id, func(s *setback) error {
		s.Noted = now
		note(&s.Setback)
		return nil
	})
}
