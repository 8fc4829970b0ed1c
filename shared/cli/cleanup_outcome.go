package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/prose"
	"github.com/clustersweep/clustersweep/shared/report"
)

// cleanup is what was done in all the accounts.
type cleanup struct {
	report      report.Report
	outcomes    []*engine.Outcome
	interrupted bool
}

// apply goes on to the next account after a failed step, but not after a failure of the ledger that they share.
func (a *app) apply(ctx context.Context, surveys []survey) (done cleanup, err error) {
	defer a.announceInterruption(ctx)()
	done.report = reportOf(surveys)
	done.report.Findings, done.report.Gaps = nil, nil
	for _, s := range surveys {
		outcome := &engine.Outcome{Findings: s.Findings, Gaps: s.Facts.Snapshot.Gaps, Interrupted: ctx.Err() != nil}
		if err == nil && ctx.Err() == nil {
			var applied *engine.Outcome
			if applied, err = s.engine.Apply(ctx, s.Assessment); err != nil {
				err = failedf("the cleanup stopped: %w", err)
			}
			outcome = cmp.Or(applied, outcome)
		}
		done.add(s.Facts.Snapshot.Account, outcome)
	}
	return done, err
}

func (c *cleanup) add(account string, outcome *engine.Outcome) {
	c.outcomes = append(c.outcomes, outcome)
	c.interrupted = c.interrupted || outcome.Interrupted
	c.report.Findings = append(c.report.Findings, outcome.Findings...)
	c.report.Gaps = append(c.report.Gaps, outcome.Gaps...)
	for _, step := range outcome.Steps {
		c.report.Changes = append(c.report.Changes, report.Change{
			Account: account, Run: outcome.Run, Result: string(step.Result), Reason: step.Reason, Step: step.Step,
		})
	}
}

func (c *cleanup) steps(result engine.Result) (steps []plan.Step) {
	for _, change := range c.report.Changes {
		if change.Result == string(result) {
			steps = append(steps, change.Step)
		}
	}
	return steps
}

func (c *cleanup) failure() error {
	if failed := c.steps(engine.Failed); len(failed) > 0 {
		return failedf("%s failed", prose.Count(len(failed), "step"))
	}
	if c.interrupted {
		return failedf("interrupted; run it again to do the rest")
	}
	return nil
}

func (a *app) writeOutcome(t *report.Text, done cleanup) {
	// Where all was done, the plan has said what.
	if len(done.steps(engine.Done)) < len(done.report.Changes) {
		t.Outcomes(done.report.Changes)
	}
	if len(done.report.Changes) == 0 {
		t.Total("Result:", "nothing to change.")
		return
	}
	removed, changed := countChanges(done.steps(engine.Done))
	parts := []string{describeChanges(removed, "removed", changed, "changed")}
	for _, result := range []engine.Result{engine.Skipped, engine.Deferred, engine.Failed} {
		if steps := done.steps(result); len(steps) > 0 {
			parts = append(parts, prose.Count(len(steps), "step")+" "+string(result))
		}
	}
	t.Total("Result:", strings.Join(parts, ", ")+".")
	for _, outcome := range done.outcomes {
		if slices.ContainsFunc(outcome.Steps, func(s engine.StepOutcome) bool { return s.Result == engine.Done || s.Result == engine.Failed }) {
			t.Linef("To put it back: `%s`", a.commandLine("undo", outcome.Run))
		}
	}
}
