package handlers

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/org"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/work"
)

// ScheduledEvent is the detail type of a scheduled EventBridge rule, which Schedule takes for a sweep.
const ScheduledEvent = "Scheduled Event"

const (
	// Checks are sent and marked this many at a time, so that a timeout loses little progress.
	dispatchBatch = 10
	longestProbe  = 128
)

// Schedule turns a deployment.Tick into jobs for remediate. It reads no account itself.
func (d *Deps) Schedule(ctx context.Context, body []byte) error {
	var tick deployment.Tick
	if err := json.Unmarshal(body, &tick); err != nil {
		return Undecodable(fmt.Errorf("not a tick: %w", err))
	}
	switch tick.Task {
	case deployment.Dispatch:
		return errors.Join(d.firstDiscovery(ctx), d.dispatchDue(ctx), d.Alerts.Flush(ctx, d.Clock.Now()))
	case deployment.Sweep:
		return d.sweepAll(ctx)
	case deployment.RunRule:
		return d.startRule(ctx, tick.Rule)
	case deployment.Digest:
		return d.Alerts.Daily(ctx, d.Clock.Now())
	case "":
		return d.scheduleEvent(ctx, body)
	}
	return Undecodable(fmt.Errorf("%.40q is not a task", tick.Task))
}

func (d *Deps) scheduleEvent(ctx context.Context, body []byte) error {
	event, err := events.Decode(body)
	if err != nil {
		return Undecodable(err)
	}
	if event.DetailType == ScheduledEvent {
		return d.sweepAll(ctx)
	}
	var probe deployment.Probe
	if err := event.DecodeDetail(&probe); err != nil || event.DetailType != deployment.ProbeType || probe.ID == "" || len(probe.ID) > longestProbe {
		return Undecodable(errors.New("neither a tick, a scheduled event nor a probe with an id"))
	}
	return d.Ledger.Probes().Put(ctx, probe.ID, ledger.Probe{Arrived: d.Clock.Now()})
}

func (d *Deps) dispatchDue(ctx context.Context) error {
	rows, err := d.Ledger.Checks().List(ctx, "", "")
	if err != nil {
		return err
	}
	var ready []ledger.Check
	for _, row := range rows {
		if !d.Clock.Now().Before(row.Value.SendAt()) {
			ready = append(ready, row.Value)
		}
	}
	var failures []error
	for batch := range slices.Chunk(ready, dispatchBatch) {
		failures = append(failures, d.dispatch(ctx, batch...))
	}
	return errors.Join(failures...)
}

// dispatch marks checks only after sending them: dying in between repeats a message, which the queue drops.
func (d *Deps) dispatch(ctx context.Context, checks ...ledger.Check) error {
	messages := make([]work.Message, len(checks))
	for i, check := range checks {
		messages[i] = check.Message()
	}
	if err := d.Queue.Send(ctx, messages...); err != nil {
		return err
	}
	var marking errgroup.Group
	for _, check := range checks {
		marking.Go(func() error { return d.Ledger.MarkSent(ctx, check, d.Clock.Now()) })
	}
	return marking.Wait()
}

// firstDiscovery lets a new deployment handle events before its first sweep.
func (d *Deps) firstDiscovery(ctx context.Context) error {
	if discovered, err := d.Roster.Discovered(ctx); discovered || err != nil {
		return err
	}
	return d.discover(ctx)
}

func (d *Deps) discover(ctx context.Context) error {
	if d.Roster.Organization == nil {
		return nil
	}
	members, err := org.Discover(ctx, d.Access.Home)
	if err != nil {
		return err
	}
	return d.Roster.Replace(ctx, members)
}

// sweepAll still sweeps the accounts that it knows when Organizations fails.
func (d *Deps) sweepAll(ctx context.Context) error {
	undiscovered := d.discover(ctx)
	accounts, err := d.Roster.List(ctx)
	if err != nil {
		return errors.Join(undiscovered, err)
	}
	return errors.Join(undiscovered, d.fanOut(ctx, accounts, work.Job{Kind: work.Sweep}), d.countOverdue(ctx, accounts))
}

func (d *Deps) startRule(ctx context.Context, name string) error {
	rule := d.Settings.RuleNamed(name)
	if rule == nil {
		return Undecodable(fmt.Errorf("the settings have no rule named %.40q", name))
	}
	if rule.Mode == settings.Off {
		return nil
	}
	accounts, err := d.Roster.List(ctx)
	if err != nil {
		return err
	}
	accounts = slices.DeleteFunc(accounts, func(account settings.Account) bool { return !rule.Covers(account) })
	return d.fanOut(ctx, accounts, work.Job{Kind: work.RuleRun, Subject: name})
}

func (d *Deps) fanOut(ctx context.Context, accounts []settings.Account, job work.Job) error {
	attempt := rand.Text()
	messages := make([]work.Message, len(accounts))
	for i, account := range accounts {
		job.Account = account.ID
		messages[i] = work.Message{Job: job, Attempt: attempt}
	}
	d.Log.InfoContext(ctx, "queueing a job for each account", "kind", job.Kind, "subject", job.Subject, "accounts", len(accounts))
	return d.Queue.Send(ctx, messages...)
}

func (d *Deps) countOverdue(ctx context.Context, accounts []settings.Account) error {
	sweeps, err := d.Ledger.Sweeps().All(ctx)
	if err != nil {
		return err
	}
	now, overdue := d.Clock.Now(), 0
	for _, account := range accounts {
		record := sweeps[account.ID]
		if record.FirstAsked.IsZero() {
			err = errors.Join(err, d.Ledger.Sweeps().Update(ctx, account.ID, func(s *ledger.Sweeps) error {
				s.FirstAsked = now
				return nil
			}))
		} else if record.Overdue(now) {
			overdue++
			d.Log.WarnContext(ctx, "an account's sweeps do not finish", "account", account.ID, "lastFinished", record.LastFinished)
		}
	}
	d.Metrics.Add(deployment.MetricSweepsOverdue, overdue)
	return err
}
