package ledger

import (
	"context"
	"crypto/rand"
	"reflect"
	"strconv"
	"time"

	"github.com/clustersweep/clustersweep/shared/work"
)

const (
	// SettleTime is how long a teardown's events must have stopped before its cluster is checked.
	SettleTime = 5 * time.Minute
	// A cluster whose events never stop is checked this long after the first.
	longestSettle = 30 * time.Minute
	// Checks are dispatched by the minute, so a smaller postponement is not worth a write.
	settleStep = 30 * time.Second

	// A check that was sent and not finished is sent again after this time, which then doubles up to 8 times.
	checkLease = 20 * time.Minute
)

// Check is a job that waits for its time. It stays until it is finished, so that a function's death cannot lose it.
type Check struct {
	Job work.Job  `json:"job"`
	Due time.Time `json:"due"`
	// Token changes with every request, so that finishing a run does not drop a request made during it.
	Token string `json:"token"`
	// Settling is the time of the first event of a teardown that has not been looked at yet.
	Settling time.Time `json:"settling,omitzero"`
	// Sends counts the times that it was sent, last at Sent.
	Sends int       `json:"sends,omitempty"`
	Sent  time.Time `json:"sent,omitzero"`
}

// SendAt is when the check is next to be sent.
func (c Check) SendAt() time.Time {
	if c.Sends > 0 {
		return c.Sent.Add(checkLease << min(c.Sends-1, 3))
	}
	return c.Due
}

// Message is the check's next attempt.
func (c Check) Message() work.Message {
	return work.Message{Job: c.Job, Attempt: c.Token + "/" + strconv.Itoa(c.Sends), Kept: true}
}

// Checks holds the checks of all accounts, by work.Job.Key.
func (l *Ledger) Checks() Table[Check] { return newTable[Check](l, "check", "") }

// RequestCheck asks for a job to run no later than due, or when its teardown has settled. Requests for one job
// become one check, at the earliest of their times: each run asks for the next one that is needed.
func (l *Ledger) RequestCheck(ctx context.Context, job work.Job, due time.Time) error {
	return l.Checks().Update(ctx, job.Key(), func(c *Check) error {
		next := Check{Job: job.Merge(c.Job), Due: due, Token: rand.Text()}
		if c.Token != "" && (!c.Settling.IsZero() || c.Due.Before(due)) {
			next.Due, next.Settling = c.Due, c.Settling
		}
		*c = next
		return nil
	})
}

// RequestCheckNow asks for a job to run at once, whatever it waited for, and returns the check.
func (l *Ledger) RequestCheckNow(ctx context.Context, job work.Job, now time.Time) (check Check, err error) {
	err = l.Checks().Update(ctx, job.Key(), func(c *Check) error {
		*c = Check{Job: job.Merge(c.Job), Due: now, Token: rand.Text()}
		check = *c
		return nil
	})
	return check, err
}

// RequestCheckWhenSettled asks for a job to run once such requests have stopped coming.
func (l *Ledger) RequestCheckWhenSettled(ctx context.Context, job work.Job, now time.Time) error {
	return l.Checks().Update(ctx, job.Key(), func(c *Check) error {
		next := Check{Job: job.Merge(c.Job), Due: now.Add(SettleTime), Token: rand.Text(), Settling: now}
		if c.Sends == 0 && !c.Settling.IsZero() {
			next.Settling = c.Settling
		}
		if limit := next.Settling.Add(longestSettle); next.Due.After(limit) {
			next.Due = limit
		}
		if now.Before(c.Due) && next.Due.Sub(c.Due).Abs() <= settleStep && reflect.DeepEqual(next.Job, c.Job.Merge(work.Job{})) {
			return ErrUnchanged
		}
		*c = next
		return nil
	})
}

// MarkSent starts a check's lease, unless it was finished or requested anew meanwhile.
func (l *Ledger) MarkSent(ctx context.Context, sent Check, now time.Time) error {
	return l.Checks().Update(ctx, sent.Job.Key(), func(c *Check) error {
		if c.Token != sent.Token || c.Sends != sent.Sends {
			return ErrUnchanged
		}
		c.Sends, c.Sent = c.Sends+1, now
		return nil
	})
}

// FinishCheck ends a run that began with this check. With a due time, next takes the check's place.
// A request that was made during the run stays.
func (l *Ledger) FinishCheck(ctx context.Context, ran Check, next work.Job, due time.Time) error {
	return untilNoConflict(func() error {
		row, err := l.Checks().Get(ctx, ran.Job.Key())
		superseded := row.Version == 0 || row.Value.Token != ran.Token
		switch {
		case err != nil:
			return err
		case superseded && due.IsZero():
			return nil
		case superseded:
			return l.RequestCheck(ctx, next, due)
		case due.IsZero():
			return l.Checks().Delete(ctx, row.Key, row.Version)
		}
		row.Value = Check{Job: next, Due: due, Token: rand.Text()}
		return l.Checks().Swap(ctx, row)
	})
}
