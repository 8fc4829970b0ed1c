package alert

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/settings"
)

// Notifier decides what is news, and delivers it at least once. Its methods fail only when
// the ledger does: what a channel refuses stays in the outbox until Flush gets it through.
type Notifier struct {
	Origin    Origin
	Ledger    *ledger.Ledger
	Settings  settings.Alerts
	Publisher Publisher
	// Mirror, if set, sees every report whole, muted and known findings included.
	Mirror Mirror
	// Undelivered, if set, hears of each failure to publish or to mirror.
	Undelivered func(error)
}

// Mirror keeps the open findings in another system.
type Mirror interface {
	Sync(ctx context.Context, report Report, now time.Time) error
}

// Report is what one piece of work found and did in one account.
type Report struct {
	Account string
	// Trigger says what prompted the work.
	Trigger  string
	Findings []finding.Finding
	// Run is the journal's run for the findings that were removed or repaired.
	Run string
	// Done are the steps that it carried out.
	Done     []plan.Step
	Restored []Restoration
	// Paused is set when this work paused the account.
	Paused *ledger.Hold
	// Whole is set when Findings are all that the account has, so that any other is gone.
	Whole bool
}

// Notify sends one alert with whatever is new in the report, or none.
func (n *Notifier) Notify(ctx context.Context, report Report, now time.Time) error {
	told, err := n.loadTold(ctx, report)
	if err != nil {
		return err
	}
	items := n.news(report, told, now)
	if err := n.markRoutine(ctx, report.Account, items, now); err != nil {
		return err
	}
	if len(items) > 0 {
		a := Alert{At: now, Account: report.Account, Trigger: report.Trigger, Items: items}
		if err := n.send(ctx, a, func() error { return told.note(ctx, items) }); err != nil {
			return err
		}
	}
	if n.Mirror != nil {
		if err := n.Mirror.Sync(ctx, report, now); err != nil {
			n.undelivered(fmt.Errorf("mirroring the findings of account %s: %w", report.Account, err))
		}
	}
	return told.forget(ctx, report)
}

// Flush retries undelivered alerts, and tells of failures that went on after their last alert and then stopped.
func (n *Notifier) Flush(ctx context.Context, now time.Time) error {
	return errors.Join(n.retryOutbox(ctx, now), n.flushRepeats(ctx, now))
}

func (n *Notifier) news(report Report, told toldFindings, now time.Time) (items []Item) {
	if report.Paused != nil {
		items = append(items, pauseItem(report.Account, *report.Paused))
	}
	for _, restoration := range report.Restored {
		items = append(items, restoration.items(report.Account, report.Run)...)
	}
	fresh := told.fresh(report.Findings)
	described := map[string]bool{}
	for _, f := range report.Findings {
		switch {
		case n.Settings.Muted(f.Code, f.Cluster, now):
		case changed(f):
			if !described[f.Resource.ID] { // a group has a finding for each bad rule
				f.Evidence, described[f.Resource.ID] = append(ruleChanges(report.Done, f.Resource.ID), f.Evidence...), true
			}
			items = append(items, Item{Kind: Changed, Finding: f, Run: report.Run})
		case Open(f) && fresh[Identity(f)]:
			items = append(items, Item{Kind: Found, Finding: f})
		}
	}
	return items
}

func changed(f finding.Finding) bool {
	return f.Status == finding.Removed || f.Status == finding.Repaired
}

// markRoutine holds back removals for the daily digest, unless they are the account's first in a day.
func (n *Notifier) markRoutine(ctx context.Context, account string, items []Item, now time.Time) error {
	removal := func(item Item) bool { return item.Kind == Changed && item.Finding.Status == finding.Removed }
	if !slices.ContainsFunc(items, removal) {
		return nil
	}
	return n.Ledger.Routines().Update(ctx, account, func(routine *ledger.Routine) error {
		for i := range items {
			items[i].Routine = removal(items[i]) && now.Sub(routine.LastCleanup) < day
		}
		routine.LastCleanup = now
		return nil
	})
}
