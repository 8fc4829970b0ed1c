package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/plan"
)

// Result is what became of a step.
type Result string

// The results.
const (
	Done Result = "done"
	// Skipped steps no longer held at the second reading, or wait for a step that was not done.
	Skipped Result = "skipped"
	// Deferred steps are for a later run: the cap, a pause, an interruption, or a dependency that EC2 still sees.
	Deferred Result = "deferred"
	Failed   Result = "failed"
)

// StepOutcome is one step and what became of it.
type StepOutcome struct {
	Step   plan.Step `json:"step"`
	Result Result    `json:"result"`
	Reason string    `json:"reason,omitempty"`
}

// Outcome is what a cleanup did.
type Outcome struct {
	// Run names the journal entries, for undo.
	Run   string
	Steps []StepOutcome
	// Would holds the steps that report mode journalled for the first time.
	Would []plan.Step
	// Findings are the assessment's, with their new statuses, and the cap's if it was reached.
	Findings []finding.Finding
	// Gaps are those of the scan and of the readings before the changes.
	Gaps []finding.Gap
	// Interrupted is set when the context ended before every step had its turn.
	Interrupted bool
	CapReached  bool
	// Paused is the hold that stopped the run, or that the run caused by reaching the cap again.
	Paused *ledger.Hold
}

// settle gives each planned finding the status that its step earned.
func (o *Outcome) settle(planned []finding.Finding) {
	type subject struct {
		code finding.Code
		id   string
	}
	outcomes := map[subject]StepOutcome{}
	for _, outcome := range o.Steps {
		for _, target := range outcome.Step.Targets {
			outcomes[subject{outcome.Step.Code, target.ID}] = outcome
		}
	}
	o.Findings = slices.Clone(planned)
	for i := range o.Findings {
		f := &o.Findings[i]
		outcome, had := outcomes[subject{f.Code, f.Resource.ID}]
		if !had || f.Status != finding.Removable && f.Status != finding.Repairable {
			continue
		}
		switch outcome.Result {
		case Done:
			if f.Status, f.Fix = finding.Removed, ""; outcome.Step.Action == plan.RepairRules {
				f.Status = finding.Repaired
			}
		case Skipped:
			f.Status = finding.Held
		case Deferred:
			f.Status = finding.Waiting
		case Failed:
			f.Status = finding.Failed
		}
		if outcome.Reason != "" {
			f.Evidence = append(slices.Clone(f.Evidence), string(outcome.Result)+": "+outcome.Reason)
		}
	}
}

func capReason(limit int) string {
	return fmt.Sprintf("the cap of %d changes an hour leaves no room for it", limit)
}

func (o *Outcome) reportCap(account string, limit int) {
	waiting := 0
	for _, outcome := range o.Steps {
		if strings.HasSuffix(outcome.Reason, capReason(limit)) {
			waiting += outcome.Step.Size()
		}
	}
	f := finding.New(finding.AccountChangeCapReached, finding.Resource{Type: "account", ID: account},
		fmt.Sprintf("the cap of %d changes an hour is reached", limit), fmt.Sprintf("%d changes are left for a later run", waiting))
	f.Account, f.Fix = account, "Wait an hour, or raise `--max-changes` (max_changes in the settings)."
	if o.Paused != nil {
		f.Evidence = append(f.Evidence, "the account is paused: "+o.Paused.Reason)
		f.Fix = "Check the journal, raise max_changes if all is well, and run `clustersweep resume`."
	}
	o.Findings = append(o.Findings, f)
	finding.Sort(o.Findings)
}
