package engine

import (
	"context"
	"errors"

	"github.com/clustersweep/clustersweep/shared/assess"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// Request says what to scan and how to judge it.
type Request struct {
	Scope  snapshot.Scope
	Policy assess.Policy
	// Deep reads every profile's tags and every kind of leftover.
	Deep bool
	// Explain is a name whose tags are read whatever it suggests.
	Explain string
	// Recall lets a scheduled sweep use the profile tags of earlier ones.
	Recall bool
	// OpenedBy is who changed the group of a group scope, if an event told.
	OpenedBy string
}

// Scan reads and judges, and notes its sightings in the ledger. Failed reads are gaps, not errors.
func (e *Engine) Scan(ctx context.Context, request Request) (*assess.Assessment, error) {
	return nil, errors.ErrUnsupported
}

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

// Apply carries out an assessment's steps, each after reading again and writing the journal, and records
// its Would steps. When ctx ends, the steps in hand are finished and no other is begun. An error means
// that the ledger failed; the outcome still says what was done.
func (e *Engine) Apply(ctx context.Context, planned *assess.Assessment) (*Outcome, error) {
	return nil, errors.ErrUnsupported
}

// Restoration is what undo made of one journal entry.
type Restoration struct {
	Entry ledger.Entry `json:"-"`
	Step  plan.Step    `json:"step"`
	// NewIDs gives the id of each recreated resource, by its old id.
	NewIDs map[string]string `json:"newIds,omitempty"`
	// Notes say what a person must know or do.
	Notes []string `json:"notes"`
	// Problem says what could not be put back; empty if all is.
	Problem string `json:"problem,omitempty"`
}

// Undo protects the entries' clusters and puts back what the entries changed. Entries that are not
// Undoable are passed over. It can be run again after an interruption. An error means that the ledger failed.
func (e *Engine) Undo(ctx context.Context, entries []ledger.Entry) ([]Restoration, error) {
	return nil, errors.ErrUnsupported
}
