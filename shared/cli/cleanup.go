package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/report"
	"github.com/clustersweep/clustersweep/shared/settings"
)

// cleanUp shows what stays and what would change, asks, carries out the plan and says what came of it.
// Its error gives the exit code. The command needs findingFlags and changeFlags.
func (a *app) cleanUp(ctx context.Context, surveys []survey) error {
	if err := a.show(func(t *report.Text) { writePlan(t, surveys) }); err != nil {
		return err
	}
	agreed, err := a.agreeTo(ctx, surveys)
	if err != nil {
		return err
	}
	if !agreed {
		return a.conclude(planned(surveys), nil, writeNoChange)
	}
	done, err := a.apply(ctx, surveys)
	return a.conclude(done.report, cmp.Or(err, done.failure()), func(t *report.Text) { a.writeOutcome(t, done) })
}

func (a *app) agreeTo(ctx context.Context, surveys []survey) (bool, error) {
	if !slices.ContainsFunc(surveys, func(s survey) bool { return len(s.Steps) > 0 }) {
		return !a.flags.dryRun, nil
	}
	return a.confirm(ctx, "Make these changes?")
}

// planned is the report of a plan that was not carried out.
func planned(surveys []survey) report.Report {
	r := reportOf(surveys)
	for _, s := range surveys {
		for _, step := range s.Steps {
			r.Changes = append(r.Changes, report.Change{Account: s.Facts.Snapshot.Account, Result: "planned", Step: step})
		}
	}
	return r
}

// conclude ends a cleanup with its text and, for a program, its document.
func (a *app) conclude(r report.Report, failure error, write func(*report.Text)) error {
	err := a.show(func(t *report.Text) {
		t.Gaps(r.Gaps)
		write(t)
	})
	if err == nil && !a.forPeople() {
		r.Changes = report.List(r.Changes)
		err = a.writeReport(r)
	}
	return cmp.Or(failure, err, a.judge(r))
}

func writePlan(t *report.Text, surveys []survey) {
	staying := reportOf(surveys)
	staying.Findings = slices.DeleteFunc(staying.Findings, func(f finding.Finding) bool {
		return f.Status == finding.Removable || f.Status == finding.Repairable
	})
	t.Clusters(staying)
	for _, s := range surveys {
		if len(s.Would) > 0 {
			t.Heading("Left as they are, since their mode is report; --enforce takes them in")
			for _, step := range s.Would {
				t.Step(step, report.Forward)
			}
		}
		if len(s.Steps) > 0 {
			t.Plan(s.Steps, report.Forward)
			writePlanTotal(t, s)
		}
	}
}

func writePlanTotal(t *report.Text, s survey) {
	account := settings.Account{ID: s.Facts.Snapshot.Account, Units: s.Facts.Units}
	removed, changed := countChanges(s.Steps)
	t.Total("Plan for account "+account.ID+":", describeChanges(removed, "to remove", changed, "to change")+".")
	if limit := s.Policy.Settings.MaxChangesFor(account); removed+changed > limit {
		t.Linef("The cap of %s an hour leaves part of it for later; --max-changes raises it.", report.Count(limit, "change"))
	}
}

func countChanges(steps []plan.Step) (removed, changed int) {
	for _, step := range steps {
		if step.Action == plan.RepairRules {
			changed += step.Size()
		} else {
			removed, changed = removed+len(step.Targets), changed+len(step.Neighbours)
		}
	}
	return removed, changed
}

func describeChanges(removed int, removal string, changed int, change string) string {
	removals, changes := report.Count(removed, "resource")+" "+removal, report.Count(changed, "group")+" "+change
	switch {
	case changed == 0:
		return removals
	case removed == 0:
		return changes
	}
	return removals + ", " + changes
}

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
		return failedf("%s failed", report.Count(len(failed), "step"))
	}
	if c.interrupted {
		return failedf("interrupted; run it again to do the rest")
	}
	return nil
}

func (a *app) writeOutcome(t *report.Text, done cleanup) {
	t.Unfinished(slices.DeleteFunc(slices.Clone(done.report.Changes), func(c report.Change) bool { return c.Result == string(engine.Done) }))
	if len(done.report.Changes) == 0 {
		t.Total("Result:", "nothing to change.")
		return
	}
	removed, changed := countChanges(done.steps(engine.Done))
	parts := []string{describeChanges(removed, "removed", changed, "changed")}
	for _, result := range []engine.Result{engine.Skipped, engine.Deferred, engine.Failed} {
		if steps := done.steps(result); len(steps) > 0 {
			parts = append(parts, report.Count(len(steps), "step")+" "+string(result))
		}
	}
	t.Total("Result:", strings.Join(parts, ", ")+".")
	for _, outcome := range done.outcomes {
		if slices.ContainsFunc(outcome.Steps, func(s engine.StepOutcome) bool { return s.Result == engine.Done || s.Result == engine.Failed }) {
			t.Linef("To put it back: `%s`", a.commandLine("undo", outcome.Run))
		}
	}
}
