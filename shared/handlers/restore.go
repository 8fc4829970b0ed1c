package handlers

import (
	"context"
	"errors"
	"slices"

	"github.com/clustersweep/clustersweep/shared/alert"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/work"
)

// QueueRestore asks remediate to put back a profile or a group that a launch missed, if the journal says that
// we removed it. It returns that entry, or nil.
func (d *Deps) QueueRestore(ctx context.Context, account, region string, kind snapshot.Kind, name string) (*ledger.Entry, error) {
	entry, err := d.Access.Ledger.Removal(ctx, account, region, kind, name, d.Clock.Now())
	if err != nil || entry == nil {
		return entry, err
	}
	job := work.Job{Kind: work.Restore, Account: account, Region: region, Missing: kind, Subject: name}
	return entry, d.Queue.Send(ctx, work.Message{Job: job, Attempt: entry.Key()})
}

// restore asks the journal again, so that a forged message can put back only what we removed.
func (d *Deps) restore(ctx context.Context, account settings.Account, next *followUp) error {
	job, e := next.job, d.Access.Engine(account)
	entry, err := e.Ledger.Removal(ctx, account.ID, job.Region, job.Missing, job.Subject, next.now)
	if err != nil || entry == nil {
		return err
	}
	pause, err := e.Ledger.Paused(ctx, account.ID)
	if err != nil {
		return err
	}
	if pause != nil || !d.mayRestore(account, entry.Step.Code) {
		d.Log.WarnContext(ctx, "left a restore to a person: the account is paused or not enforced", "account", account.ID, "run", entry.Run)
		return nil
	}
	restorations, err := e.Undo(ctx, []ledger.Entry{*entry})
	report := alert.Report{Account: account.ID, Trigger: trigger(job), Run: entry.Run}
	for _, r := range restorations {
		d.Log.InfoContext(ctx, "undid a step", "account", account.ID, "run", entry.Run, "step", r.Step.Describe(), "problem", r.Problem)
		if r.Problem != "" {
			d.Metrics.Add(deployment.MetricFailures, 1)
			next.retry()
		}
		if r.Problem == "" || job.Retries == 0 { // One alert says that it failed; the retries fail quietly.
			report.Restored = append(report.Restored, alert.Restoration{Step: r.Step, NewIDs: r.NewIDs, Notes: r.Notes, Problem: r.Problem})
		}
	}
	return errors.Join(err, d.Alerts.Notify(ctx, report, d.Clock.Now()))
}

// mayRestore holds wherever the removal could have been made, even if only by a scheduled rule.
func (d *Deps) mayRestore(account settings.Account, code finding.Code) bool {
	return !d.DryRun && (slices.Contains(d.Settings.EnforcedCodes(account), code) ||
		d.Settings.ModeFor(account, code, nil, d.Fallback).Mode == settings.Enforce)
}
