package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/prose"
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
		t.Linef("The cap of %s an hour leaves part of it for later; --max-changes raises it.", prose.Count(limit, "change"))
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
	removals, changes := prose.Count(removed, "resource")+" "+removal, prose.Count(changed, "group")+" "+change
	switch {
	case changed == 0:
		return removals
	case removed == 0:
		return changes
	}
	return removals + ", " + changes
}
