package handlers

import (
	"context"
	"slices"
	"time"

	"github.com/clustersweep/clustersweep/shared/assess"
	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/work"
)

const (
	// A run that left something unread or deferred is repeated after this time, which then doubles.
	firstRetry = 5 * time.Minute
	// After this many, the hourly sweep takes over.
	maxRetries = 3

	sweepInterval = time.Hour
	// Sweeps for grace periods that end are at least this far apart.
	sweepSpacing = 15 * time.Minute
)

// followUp collects the reasons to run a job again. The earliest wins.
type followUp struct {
	job work.Job
	now time.Time
	// due is zero if there is no reason.
	due     time.Time
	retries bool
}

func (f *followUp) at(due time.Time) {
	if f.due.IsZero() || due.Before(f.due) {
		f.due = due
	}
}

func (f *followUp) retry() {
	if f.job.Retries < maxRetries {
		f.retries = true
		f.at(f.now.Add(firstRetry << f.job.Retries))
	}
}

// next is the job as it is to run again.
func (f *followUp) next() work.Job {
	job := f.job
	if job.Retries++; !f.retries {
		job.Retries = 0
	}
	return job
}

func (f *followUp) afterScan(assessment *assess.Assessment) {
	wholeAccount := f.job.Kind == work.Sweep || f.job.Kind == work.RuleRun
	passing := func(gap finding.Gap) bool { return !gap.RegionDenied }
	// Repeating a whole account's reading would only add to the throttling that made its gaps.
	if !wholeAccount && slices.ContainsFunc(assessment.Facts.Snapshot.Gaps, passing) {
		f.retry()
	}
	waited := assessment.NextCheck()
	switch {
	case waited.IsZero(), f.job.Kind == work.RuleRun: // A rule's mode must not apply outside its schedule.
	case f.job.Kind != work.Sweep:
		f.at(waited)
	case waited.Sub(f.now) < sweepSpacing:
		f.at(f.now.Add(sweepSpacing))
	case waited.Sub(f.now) < sweepInterval-sweepSpacing:
		f.at(waited)
	}
}

func (f *followUp) afterApply(outcome *engine.Outcome) {
	switch {
	case outcome.Paused != nil: // The first sweep after resume does the rest.
	case outcome.Interrupted && count(outcome, engine.Done) > 0:
		f.at(f.now)
	case outcome.CapReached && f.job.Kind != work.RuleRun: // Sweeps spend the cap, first on what is near its quota.
	case outcome.Interrupted, count(outcome, engine.Deferred)+count(outcome, engine.Failed) > 0:
		f.retry()
	}
}

func count(outcome *engine.Outcome, result engine.Result) (steps int) {
	for _, step := range outcome.Steps {
		if step.Result == result {
			steps++
		}
	}
	return steps
}

func (d *Deps) request(ctx context.Context, f followUp) error {
	if f.due.IsZero() {
		return nil
	}
	return d.Ledger.RequestCheck(ctx, f.next(), f.due)
}
