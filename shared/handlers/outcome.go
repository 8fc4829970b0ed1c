package handlers

import (
	"context"
	"slices"

	"github.com/clustersweep/clustersweep/shared/alert"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/work"
)

// record gives the run to the log, the metrics and whoever watches.
func (d *Deps) record(ctx context.Context, run Run) {
	job, outcome, changes := run.Job, run.Outcome, 0
	log := d.Log.With("account", job.Account, "kind", job.Kind, "subject", job.Subject, "run", outcome.Run)
	for _, step := range outcome.Steps {
		log.InfoContext(ctx, step.Step.Describe(), "result", step.Result, "reason", step.Reason)
		if step.Result == engine.Done {
			changes += step.Step.Size()
		}
	}
	for _, gap := range outcome.Gaps {
		log.WarnContext(ctx, "could not read "+gap.Source, "region", gap.Region, "reason", gap.Reason, "fix", gap.Fix)
	}
	log.InfoContext(ctx, "finished a job", "findings", len(outcome.Findings), "changes", changes, "interrupted", outcome.Interrupted)

	d.Metrics.Add(deployment.MetricFindings, len(outcome.Findings))
	d.Metrics.Add(deployment.MetricChanges, changes)
	d.Metrics.Add(deployment.MetricFailures, count(outcome, engine.Failed))
	if outcome.CapReached {
		d.Metrics.Add(deployment.MetricCapReached, 1)
	}
	if d.Watch != nil {
		d.Watch(run)
	}
}

func (d *Deps) sweepFinished(ctx context.Context, run Run) error {
	for _, warning := range run.Assessment.Warnings {
		d.Log.WarnContext(ctx, warning, "account", run.Job.Account)
	}
	d.Metrics.Add(deployment.MetricSweepsFinished, 1)
	if slices.ContainsFunc(run.Outcome.Findings, func(f finding.Finding) bool { return f.Code == finding.AccountBlind }) {
		d.Metrics.Add(deployment.MetricBlindAccounts, 1)
	}
	return d.Ledger.Sweeps().Update(ctx, run.Job.Account, func(s *ledger.Sweeps) error {
		s.LastFinished = d.Clock.Now()
		return nil
	})
}

func (d *Deps) alertRun(ctx context.Context, run Run) error {
	outcome := run.Outcome
	report := alert.Report{
		Account: run.Job.Account, Trigger: trigger(run.Job), Findings: outcome.Findings, Run: outcome.Run,
		Whole: run.Job.Kind == work.Sweep && len(outcome.Gaps) == 0,
	}
	for _, step := range outcome.Steps {
		if step.Result == engine.Done {
			report.Done = append(report.Done, step.Step)
		}
	}
	if outcome.CapReached { // Any other pause was there before the run.
		report.Paused = outcome.Paused
	}
	return d.Alerts.Notify(ctx, report, d.Clock.Now())
}

// trigger says, for an alert, what made us look.
func trigger(job work.Job) string {
	switch job.Kind {
	case work.RuleRun:
		return "the scheduled rule " + job.Subject
	case work.ClusterCheck:
		return "a check of the cluster " + job.Subject
	case work.GroupCheck:
		if job.OpenedBy != "" {
			return "a change to " + job.Subject + " by " + job.OpenedBy
		}
		return "a change to " + job.Subject
	case work.Restore:
		return "a launch that failed for want of " + job.Subject
	}
	return "a sweep of the account"
}
