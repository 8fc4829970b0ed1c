package local

import (
	"context"
	"encoding/json"
	"time"

	"github.com/clustersweep/clustersweep/shared/deployment"
)

const day = 24 * time.Hour

// Tick does what a schedule does, and drains the queues.
func (d *Deployment) Tick(ctx context.Context, tick deployment.Tick) error {
	body, err := json.Marshal(tick)
	if err != nil {
		return err
	}
	d.Enqueue(deployment.Schedule, body)
	d.Drain(ctx)
	return ctx.Err()
}

// RunChecksNow runs each waiting check once, ahead of its time, and sends the alerts that only time holds back.
func (d *Deployment) RunChecksNow(ctx context.Context) error {
	checks, err := d.Ledger.Checks().List(ctx, "", "")
	if err != nil {
		return err
	}
	for _, check := range checks {
		if _, err := d.Ledger.RequestCheckNow(ctx, check.Value.Job, d.Clock.Now()); err != nil {
			return err
		}
	}
	if err := d.Tick(ctx, deployment.Tick{Task: deployment.Dispatch}); err != nil {
		return err
	}
	return d.Alerts.Flush(ctx, d.Clock.Now().Add(time.Hour))
}

// Advance lets time pass, by the clock's Sleep. Due checks are dispatched on the minute, the sweep runs on the
// hour and the daily digest at midnight UTC. Minutes with nothing to do cost nothing. Scheduled rules need Tick.
func (d *Deployment) Advance(ctx context.Context, by time.Duration) error {
	last := d.Clock.Now()
	end := last.Add(by)
	d.Drain(ctx)
	for {
		wake := d.nextWake(ctx, last)
		if wake.After(end) {
			d.Clock.Sleep(max(end.Sub(d.Clock.Now()), 0))
			return ctx.Err()
		}
		d.Clock.Sleep(max(wake.Sub(d.Clock.Now()), 0))
		for _, task := range tasksAt(wake) {
			if err := d.Tick(ctx, deployment.Tick{Task: task}); err != nil {
				return err
			}
		}
		last = wake
	}
}

func tasksAt(minute time.Time) []deployment.Task {
	switch {
	case minute.Truncate(day).Equal(minute):
		return []deployment.Task{deployment.Dispatch, deployment.Sweep, deployment.Digest}
	case minute.Truncate(time.Hour).Equal(minute):
		return []deployment.Task{deployment.Dispatch, deployment.Sweep}
	}
	return []deployment.Task{deployment.Dispatch}
}

// nextWake is the first whole minute after last at which there may be something to do.
func (d *Deployment) nextWake(ctx context.Context, last time.Time) time.Time {
	soonest := last.Truncate(time.Minute).Add(time.Minute)
	checks, err := d.Ledger.Checks().List(ctx, "", "")
	if err != nil || d.Waiting() > 0 { // A failing ledger is for the schedule function to report.
		return soonest
	}
	wake := last.Truncate(time.Hour).Add(time.Hour)
	for _, check := range checks {
		if at := check.Value.SendAt().Add(time.Minute - 1).Truncate(time.Minute); at.Before(wake) {
			wake = at
		}
	}
	if wake.Before(soonest) {
		return soonest
	}
	return wake
}
