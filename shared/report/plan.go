package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// Change is a step and what became of it.
type Change struct {
	Account string `json:"account"`
	// Run is the name under which the journal holds the step.
	Run    string    `json:"run,omitempty"`
	Result string    `json:"result"`
	Reason string    `json:"reason,omitempty"`
	Step   plan.Step `json:"step"`
}

// Direction says whether steps are shown as they are done or as they are undone.
type Direction bool

// The directions.
const (
	Forward  Direction = false
	Backward Direction = true
)

func (d Direction) signs() (removal, addition Span) {
	minus, plus := Span{Bad, "- "}, Span{Good, "+ "}
	if d == Backward {
		return plus, minus
	}
	return minus, plus
}

// Plan writes steps as a diff of the account, by cluster.
func (t *Text) Plan(steps []plan.Step, direction Direction) {
	owners := func(step plan.Step) string { return cmp.Or(strings.Join(step.Clusters, ", "), "No cluster") }
	steps = slices.Clone(steps)
	slices.SortStableFunc(steps, func(a, b plan.Step) int { return cmp.Compare(owners(a), owners(b)) })
	for i, step := range steps {
		if i == 0 || owners(step) != owners(steps[i-1]) {
			t.Heading(owners(step))
		}
		t.Step(step, direction)
	}
}

// Step writes the lines that one step adds to a diff.
func (t *Text) Step(step plan.Step, direction Direction) {
	removal, addition := direction.signs()
	changed := step.Targets
	if step.Action != plan.RepairRules {
		changed = step.Neighbours
		for _, target := range step.Targets {
			t.diffLine("  ", removal, target.Describe())
		}
	}
	for _, group := range changed {
		t.diffLine("  ", Span{Warn, "~ "}, group.Describe())
		t.ruleLines(group, addition, step.Add)
		t.ruleLines(group, removal, step.Revoke)
	}
}

func (t *Text) ruleLines(group snapshot.Resource, sign Span, rules []snapshot.Rule) {
	for _, rule := range rules {
		if rule.Group == group.ID {
			t.diffLine("      ", sign, rule.Traffic())
		}
	}
}

func (t *Text) diffLine(indent string, sign Span, text string) {
	t.Hang(Span{sign.Tone, indent + sign.Text}, Span{sign.Tone, text})
}

// Unfinished writes steps that were not done, giving each reason once.
func (t *Text) Unfinished(changes []Change) {
	cause := func(c Change) string { return c.Result + ": " + c.Reason }
	changes = slices.Clone(changes)
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Compare(cause(a), cause(b)) })
	for i, change := range changes {
		if i == 0 || cause(change) != cause(changes[i-1]) {
			t.Break()
			t.Hang(Span{Warn, change.Result + ": "}, Span{Text: change.Reason})
		}
		t.Linef("  %s", change.Step.Describe())
	}
}
