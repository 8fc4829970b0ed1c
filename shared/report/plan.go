package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

const deferredNamed = 10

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

// Actions writes a step in words, with the label before each resource that it changes.
func (t *Text) Actions(label Span, step plan.Step) {
	for i := range step.Targets {
		t.Hang(label, Span{Text: plan.Step{Action: step.Action, Targets: step.Targets[i : i+1]}.Describe()})
	}
	for _, neighbour := range step.Neighbours {
		t.Hang(label, Span{Text: "revoke a rule of " + neighbour.Describe()})
	}
}

// Outcomes writes what became of steps, giving each result and reason once.
// Of deferred steps it names a few, since the next plan shows them again.
func (t *Text) Outcomes(changes []Change) {
	groups := map[string][]Change{}
	for _, change := range changes {
		cause := joinSet([]string{change.Result, change.Reason}, ": ")
		groups[cause] = append(groups[cause], change)
	}
	for _, cause := range slices.Sorted(maps.Keys(groups)) {
		t.Heading(cause)
		for i, change := range groups[cause] {
			if i == deferredNamed && change.Result == "deferred" {
				t.Linef("  and %d more", len(groups[cause])-i)
				break
			}
			t.Actions(Span{Text: "  "}, change.Step)
		}
	}
}
