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
	if job.Missing != snapshot.KindProfile && job.Missing != snapshot.KindGroup {
		return nil
	}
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
	report := alert.Report{Account: account.ID, Trigger: trigger(job), Run: entry.Run}
	for _, role := range entry.Backup.ProfileRoles {
		if removal, err := e.Ledger.Removal(ctx, account.ID, "", snapshot.KindRole, role, next.now); err != nil {
			return err
		} else if removal != nil {
			return d.leaveRoleToPerson(ctx, report, entry, removal)
		}
	}
	restorations, err := e.Undo(ctx, []ledger.Entry{*entry})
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

// leaveRoleToPerson restores nothing: no function may create a role, and nodes would start useless on an empty profile.
func (d *Deps) leaveRoleToPerson(ctx context.Context, report alert.Report, profile, role *ledger.Entry) error {
	for _, cluster := range profile.Step.Clusters {
		hold := ledger.Hold{Since: d.Clock.Now(), Reason: "a launch needed what run " + profile.Run + " removed"}
		if err := d.Access.Ledger.Protect(ctx, report.Account, cluster, hold); err != nil {
			return err
		}
	}
	problem := "run " + role.Run + " removed its " + role.Step.Targets[0].Describe() + " too, and only a person's undo may create a role"
	report.Restored = []alert.Restoration{{Step: profile.Step, Problem: problem}}
	return d.Alerts.Notify(ctx, report, d.Clock.Now())
}

// mayRestore holds wherever the removal could have been made, even if only by a scheduled rule.
func (d *Deps) mayRestore(account settings.Account, code finding.Code) bool {
	return !d.DryRun && (slices.Contains(d.Settings.EnforcedCodes(account), code) ||
		d.Settings.ModeFor(account, code, nil, d.Fallback).Mode == settings.Enforce)
}
