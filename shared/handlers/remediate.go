package handlers

import (
	"context"
	"errors"
	"time"

	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/work"
)

// This much of the function's time, or a quarter if that is less, is kept for the steps in hand, alerts and the ledger.
const windDown = time.Minute

// Remediate carries out one work.Message. It is the only handler that changes an account.
func (d *Deps) Remediate(ctx context.Context, body []byte) error {
	message, err := work.Decode(body)
	if err != nil {
		return Undecodable(err)
	}
	if message.Kept {
		return d.runCheck(ctx, message.Key())
	}
	next, err := d.run(ctx, message.Job)
	return errors.Join(err, d.request(ctx, next))
}

// runCheck takes the job from the ledger, where later events may have added to it or postponed it.
func (d *Deps) runCheck(ctx context.Context, key string) error {
	row, err := d.Ledger.Checks().Get(ctx, key)
	if err != nil || row.Version == 0 || row.Value.Sends == 0 && d.Clock.Now().Before(row.Value.Due) {
		return err
	}
	next, err := d.run(ctx, row.Value.Job)
	if err != nil {
		return err
	}
	return d.Ledger.FinishCheck(ctx, row.Value, next.next(), next.due)
}

func (d *Deps) run(ctx context.Context, job work.Job) (followUp, error) {
	next := followUp{job: job, now: d.Clock.Now()}
	err := d.inAccount(ctx, job.Account, func(account settings.Account) error {
		if job.Kind == work.Restore {
			return d.restore(ctx, account, &next)
		}
		return d.cleanUp(ctx, account, &next)
	})
	return next, err
}

// beforeDeadline ends early enough for a run to stop cleanly and ask to be continued.
func beforeDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, limited := ctx.Deadline()
	if !limited {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, deadline.Add(-min(windDown, time.Until(deadline)/4)))
}
