package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/remedy"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

const (
	// A removal that EC2 refused for a dependency is left alone for this long.
	retryRefusedAfter = 30 * time.Minute
	// A step in hand outlives an interruption, but not by more than this.
	stepTimeout = 2 * time.Minute
)

// execute takes one admitted step through the order that every change follows:
// read again, check the target, write the journal, act.
func (r *run) execute(ctx context.Context, step plan.Step) (Result, string) {
	for _, id := range step.After {
		if <-r.removing[id].finished; r.removing[id].Result != Done {
			return Skipped, waitsFor(r.removing[id])
		}
	}
	c, result, reason := r.clearance(ctx, step)
	if result != "" {
		return result, reason
	}
	backup, err := r.remedy.Prepare(ctx, c.step, c.snapshot)
	switch {
	case ctx.Err() != nil:
		return r.fail(ctx, nil)
	case errors.Is(err, remedy.ErrGone):
		return Done, err.Error()
	case errors.Is(err, remedy.ErrChanged):
		return Skipped, err.Error()
	case err != nil:
		return Failed, remedy.Describe(err)
	}
	// Under throttling the check can outlast the reading.
	if _, result, reason := r.clearance(ctx, step); result != "" {
		return result, reason
	}
	if held, err := r.protectedMeanwhile(ctx, c.step); err != nil {
		return r.fail(ctx, err)
	} else if held {
		return Skipped, "it was protected meanwhile"
	}
	entry := r.entry(c.step, ledger.Started)
	entry.Backup = backup
	if err := r.Ledger.Record(ctx, entry); err != nil {
		return r.fail(ctx, err)
	}
	return r.act(ctx, entry)
}

// clearance has a result if the current reading speaks against the step.
func (r *run) clearance(ctx context.Context, step plan.Step) (confirmation, Result, string) {
	c, err := r.rereader.confirm(ctx, step)
	if err != nil {
		result, reason := r.fail(ctx, err)
		return c, result, reason
	}
	if c.objection == "" && slices.ContainsFunc(c.step.After, func(id string) bool { return !slices.Contains(step.After, id) }) {
		c.objection = "on a second look, something else uses it"
	}
	if c.objection != "" {
		return c, Skipped, c.objection
	}
	return c, "", ""
}

func (r *run) protectedMeanwhile(ctx context.Context, step plan.Step) (bool, error) {
	protections, err := r.protections(ctx)
	return slices.ContainsFunc(protectionKeys(step), func(key string) bool { return protections[verdict.Key(key)] != "" }), err
}

// protectionKeys are the step's clusters or, for a group that has none, the group.
func protectionKeys(step plan.Step) []string {
	if len(step.Clusters) == 0 && len(step.Targets) > 0 {
		return []string{step.Targets[0].ID}
	}
	return step.Clusters
}

func (r *run) act(running context.Context, entry ledger.Entry) (result Result, reason string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(running), stepTimeout)
	defer cancel()
	err := r.remedy.Carry(ctx, remedy.Change{Step: entry.Step, Backup: entry.Backup})
	result, entry.State = Done, ledger.Done
	if err != nil {
		result, entry.State, entry.Note = Failed, ledger.Failed, remedy.Describe(err)
	}
	// Any other failure stays open to undo, since an attempt that got no answer may have taken effect.
	if errors.Is(err, remedy.ErrInUse) {
		if result = Deferred; !errors.Is(err, remedy.ErrPartlyDone) {
			entry.State = ledger.RolledBack
		}
	}
	afterwards := context.WithoutCancel(running)
	if err := errors.Join(r.Ledger.Record(afterwards, entry), r.noteSetbacks(afterwards, entry.Step, result)); err != nil {
		r.halt(&ledgerFailure{err})
	}
	return result, entry.Note
}

// noteSetbacks remembers what keeps us from spinning on a refusal, or fighting whoever puts a rule back.
func (r *run) noteSetbacks(ctx context.Context, step plan.Step, result Result) (failures error) {
	now := r.Clock.Now()
	var note func(*plan.Setback)
	switch {
	case result == Deferred:
		note = func(s *plan.Setback) { s.RetryAfter = now.Add(retryRefusedAfter) }
	case result == Done && step.Action == plan.RepairRules:
		note = func(s *plan.Setback) {
			if s.Revoked == nil {
				s.Revoked = map[string][]time.Time{}
			}
			for _, rule := range step.Revoke {
				s.Revoked[rule.Traffic()] = append(s.Revoked[rule.Traffic()], now)
			}
		}
	default:
		return nil
	}
	for _, target := range step.Targets {
		failures = errors.Join(failures, r.Ledger.NoteSetback(ctx, r.Reader.ID, target.ID, now, note))
	}
	return failures
}
