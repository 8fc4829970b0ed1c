package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/clustersweep/clustersweep/shared/assess"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/remedy"
	"github.com/clustersweep/clustersweep/shared/settings"
)

// stepsInFlight keeps IAM's slots busy while other steps write the journal.
const stepsInFlight = 16

// run is one cleanup in progress.
type run struct {
	*Engine
	outcome  *Outcome
	remedy   *remedy.Remedy
	rereader *rereader
	limit    int
	// refusedSize is the size of the smallest step that the cap had no room for.
	refusedSize int
	// removing gives the task that removes each resource, by id.
	removing map[string]*task
	// halt stops new steps from beginning, for the ledger's failure that it is given.
	halt context.CancelCauseFunc
}

// task is a step on its way. Its outcome may be read once finished is closed.
type task struct {
	StepOutcome
	started  bool
	finished chan struct{}
}

// Apply carries out an assessment's steps, each after reading again and writing the journal, and records
// its Would steps. When ctx ends, the steps in hand are finished and no other is begun. An error means
// that the ledger failed; the outcome still says what was done.
func (e *Engine) Apply(ctx context.Context, planned *assess.Assessment) (*Outcome, error) {
	running, halt := context.WithCancelCause(ctx)
	defer halt(nil)
	r := &run{
		Engine: e, remedy: e.remedy(), rereader: &rereader{engine: e, planned: planned}, halt: halt, removing: map[string]*task{},
		limit:   planned.Policy.Settings.MaxChangesFor(e.account()),
		outcome: &Outcome{Run: runName(e.Clock.Now())},
	}
	if err := r.recordWould(running, planned.Would); err != nil {
		r.fail(running, err)
	}
	r.runSteps(running, planned.Steps)

	o := r.outcome
	o.Gaps = finding.SortGaps(slices.Concat(planned.Facts.Snapshot.Gaps, r.rereader.gaps))
	o.settle(planned.Findings)
	o.Interrupted = slices.ContainsFunc(o.Steps, func(s StepOutcome) bool { return strings.HasSuffix(s.Reason, interrupted) })
	if o.CapReached {
		r.fail(running, r.noteCap(running, planned))
		o.reportCap(e.Reader.ID, r.limit)
	}
	if failure, failed := errors.AsType[*ledgerFailure](context.Cause(running)); failed {
		return o, failure.error
	}
	return o, nil
}

func (e *Engine) remedy() *remedy.Remedy {
	return remedy.New(e.Reader, cmp.Or(e.Changer, e.Reader), e.Clock.Sleep)
}

type ledgerFailure struct{ error }

const interrupted = "the run was interrupted"

// fail halts the run if err is the ledger's own failure, and says what that means for a step not yet begun.
func (r *run) fail(ctx context.Context, err error) (Result, string) {
	if err != nil && ctx.Err() == nil {
		r.halt(&ledgerFailure{err})
	}
	if _, failed := errors.AsType[*ledgerFailure](context.Cause(ctx)); failed {
		return Deferred, "the ledger failed, and nothing is changed without it"
	}
	return Deferred, interrupted
}

func (r *run) entry(step plan.Step, state ledger.EntryState) ledger.Entry {
	return ledger.Entry{Run: r.outcome.Run, Account: r.Reader.ID, At: r.Clock.Now(), Actor: r.Actor, State: state, Step: step}
}

func (r *run) recordWould(ctx context.Context, steps []plan.Step) error {
	entries := make([]ledger.Entry, len(steps))
	for i, step := range steps {
		entries[i] = r.entry(step, ledger.Would)
	}
	fresh, err := r.Ledger.RecordWould(ctx, r.Reader.ID, entries)
	for _, entry := range fresh {
		r.outcome.Would = append(r.outcome.Would, entry.Step)
	}
	return err
}

// runSteps admits steps one by one, so that the cap is spent in the plan's order, and carries them out side by side.
func (r *run) runSteps(ctx context.Context, steps []plan.Step) {
	tasks := make([]*task, len(steps))
	for i, step := range steps {
		tasks[i] = &task{StepOutcome: StepOutcome{Step: step}, finished: make(chan struct{})}
		if step.Action != plan.RepairRules {
			r.removing[step.Targets[0].ID] = tasks[i]
		}
	}
	slots := make(chan struct{}, stepsInFlight)
	var working sync.WaitGroup
	for i, t := range tasks {
		slots <- struct{}{}
		if t.Result, t.Reason = r.admit(ctx, t.Step); t.Result != "" {
			close(t.finished)
			<-slots
			continue
		}
		t.started = true
		r.progress(fmt.Sprintf("Step %d of %d", i+1, len(tasks)))
		working.Go(func() {
			defer func() { close(t.finished); <-slots }()
			t.Result, t.Reason = r.execute(ctx, t.Step)
		})
	}
	working.Wait()
	for _, t := range tasks {
		r.outcome.Steps = append(r.outcome.Steps, t.StepOutcome)
	}
}

// admit reserves a step's share of the cap, unless something already speaks against the step; then it has a result.
func (r *run) admit(ctx context.Context, step plan.Step) (Result, string) {
	if ctx.Err() != nil {
		return r.fail(ctx, nil)
	}
	if step.Size() > r.limit && r.limit > 0 {
		return Skipped, fmt.Sprintf("it changes %d resources at once, so it needs `--max-changes` (max_changes) of at least that", step.Size())
	}
	if r.refusedSize > 0 && step.Size() >= r.refusedSize {
		return Deferred, capReason(r.limit)
	}
	if r.outcome.Paused == nil {
		paused, err := r.Ledger.Paused(ctx, r.Reader.ID)
		if r.outcome.Paused = paused; err != nil {
			return r.fail(ctx, err)
		}
	}
	if r.outcome.Paused != nil {
		return Deferred, "changes are paused (" + r.outcome.Paused.Reason + ") until `clustersweep resume`"
	}
	for _, id := range step.After {
		if before := r.removing[id]; !before.started {
			return before.Result, waitsFor(before)
		}
	}
	if c, err := r.rereader.confirm(ctx, step); err != nil {
		return r.fail(ctx, err)
	} else if c.objection != "" {
		return Skipped, c.objection
	}
	if err := r.Ledger.Reserve(ctx, r.Reader.ID, step.Size(), r.limit, r.Clock.Now()); errors.Is(err, ledger.ErrCapReached) {
		r.outcome.CapReached, r.refusedSize = true, step.Size()
		return Deferred, capReason(r.limit)
	} else if err != nil {
		return r.fail(ctx, err)
	}
	return "", ""
}

func waitsFor(before *task) string {
	return "it waits for " + before.Step.Targets[0].Describe() + ": " + before.Reason
}

// noteCap counts towards the automatic pause, which is for runs that no person watches.
func (r *run) noteCap(ctx context.Context, planned *assess.Assessment) error {
	if planned.Policy.Fallback == settings.Enforce {
		return nil
	}
	paused, err := r.Ledger.NoteCapReached(ctx, r.Reader.ID, r.Clock.Now())
	if paused && err == nil {
		r.outcome.Paused, err = r.Ledger.Paused(ctx, r.Reader.ID)
	}
	return err
}
