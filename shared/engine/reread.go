package engine

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/clustersweep/clustersweep/shared/assess"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/inventory"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

const (
	// maxReadingAge is how old the reading of life and references may be when a change begins.
	maxReadingAge = 30 * time.Second
	// A reading with less time left than this has its signs of life read once more.
	minReadingUse = 10 * time.Second
)

const tooSlow = "reading the account's signs of life takes longer than a change may rely on it"

// rereader keeps a recent judgement of the account, for all the steps of one run.
type rereader struct {
	engine  *Engine
	planned *assess.Assessment

	mu      sync.Mutex
	current *assess.Assessment
	steps   map[string]plan.Step
	expires time.Time
	gaps    []finding.Gap
	// stalled is set once a reading was too old on arrival; trying again for every step would only take longer.
	stalled bool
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
	if !r.engine.Clock.Now().Before(r.expires) && !r.stalled {
		if err := r.read(ctx); err != nil {
			return confirmation{}, err
		}
	}
	if !r.engine.Clock.Now().Before(r.expires) {
		r.stalled = true
		return confirmation{objection: tooSlow}, nil
	}
	if fresh, planned := r.steps[step.Key()]; planned {
		return confirmation{step: fresh, snapshot: r.current.Facts.Snapshot}, nil
	}
	return confirmation{objection: objection(r.current, step)}, nil
}

func (r *rereader) read(ctx context.Context) error {
	first := r.planned.Facts.Snapshot
	options := inventory.Options{Scope: first.Scope, Previous: first, Known: inventory.Recollect(first)}
	policy := r.planned.Policy
	// A reinstall under the same name can have roles that no derived or remembered name would find.
	if cluster := first.Scope.Cluster; cluster != "" && !owner.IsInfraID(cluster) {
		options.Scope, policy.Clusters = snapshot.Scope{}, []string{cluster}
	}
	current, err := r.engine.survey(ctx, options, policy, "")
	if err != nil {
		return err
	}
	// Life is read first, and what follows it, such as hundreds of stacks, can take minutes.
	if slow := current.Facts; r.engine.Clock.Now().Sub(slow.Snapshot.Taken) > maxReadingAge-minReadingUse {
		slow.Snapshot = inventory.RefreshLife(ctx, r.engine.Reader, r.engine.Clock.Now(), slow.Snapshot)
		if current, err = r.engine.judge(ctx, slow, policy, ""); err != nil {
			return err
		}
	}
	r.current, r.steps = current, make(map[string]plan.Step, len(current.Steps))
	for _, step := range current.Steps {
		r.steps[step.Key()] = step
	}
	r.gaps = append(r.gaps, current.Facts.Snapshot.Gaps...)
	r.expires = current.Facts.Snapshot.Taken.Add(maxReadingAge)
	return nil
}

func objection(current *assess.Assessment, step plan.Step) string {
	for _, target := range step.Targets {
		for _, explanation := range current.Explain(target.ID) {
			if reason, stays := strings.CutPrefix(explanation.Summary, assess.Stays); stays && step.Action != plan.RepairRules {
				return "on a second look, " + reason
			}
		}
	}
	return "on a second look, it is gone or no longer as it was planned"
}
