package engine

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/clustersweep/clustersweep/shared/assess"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/inventory"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

const (
	// maxReadingAge is how old the reading of life and references may be when a change begins.
	maxReadingAge = 30 * time.Second
	// A reading that itself takes nearly that long still serves for a moment, or no change could ever begin.
	minReadingUse = 5 * time.Second
)

// rereader keeps a recent judgement of the account, for all the steps of one run.
type rereader struct {
	engine  *Engine
	planned *assess.Assessment

	mu      sync.Mutex
	current *assess.Assessment
	steps   map[string]plan.Step
	expires time.Time
	gaps    []finding.Gap
}

// confirmation is a step as the latest reading plans it.
type confirmation struct {
	step     plan.Step
	snapshot *snapshot.Snapshot
	// objection says why that reading does not plan the step; empty if it does.
	objection string
}

func (r *rereader) confirm(ctx context.Context, step plan.Step) (confirmation, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.engine.Clock.Now().Before(r.expires) {
		if err := r.read(ctx); err != nil {
			return confirmation{}, err
		}
	}
	if fresh, planned := r.steps[step.Key()]; planned {
		return confirmation{step: fresh, snapshot: r.current.Facts.Snapshot}, nil
	}
	return confirmation{objection: objection(r.current, step)}, nil
}

func (r *rereader) read(ctx context.Context) error {
	first := r.planned.Facts.Snapshot
	options := inventory.Options{Scope: first.Scope, Previous: first, Known: inventory.Recollect(first)}
	current, err := r.engine.survey(ctx, options, r.planned.Policy, "")
	if err != nil {
		return err
	}
	r.current, r.steps = current, make(map[string]plan.Step, len(current.Steps))
	for _, step := range current.Steps {
		r.steps[step.Key()] = step
	}
	r.gaps = append(r.gaps, current.Facts.Snapshot.Gaps...)
	r.expires = current.Facts.Snapshot.Taken.Add(maxReadingAge)
	if least := r.engine.Clock.Now().Add(minReadingUse); least.After(r.expires) {
		r.expires = least
	}
	return nil
}

func objection(current *assess.Assessment, step plan.Step) string {
	for _, target := range step.Targets {
		for _, explanation := range current.Explain(target.ID) {
			if reason, stays := strings.CutPrefix(explanation.Summary, "stays: "); stays && step.Action != plan.RepairRules {
				return "on a second look, " + reason
			}
		}
	}
	return "on a second look, it is gone or no longer as it was planned"
}
