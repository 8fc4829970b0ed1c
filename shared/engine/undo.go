package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/clustersweep/clustersweep/shared/inventory"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/remedy"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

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

// undoPhases put back what is referred to before what refers to it.
var undoPhases = [][]plan.Action{
	{plan.RemoveRole, plan.RemoveGroups, plan.RepairRules}, {plan.RemoveProfile}, {plan.RemoveTemplate},
}

// Undo protects the entries' clusters and puts back what the entries changed. Entries that are not
// Undoable are passed over. It can be run again after an interruption. An error means that the ledger failed.
func (e *Engine) Undo(ctx context.Context, entries []ledger.Entry) ([]Restoration, error) {
	entries, err := e.Ledger.WithBeginnings(ctx, e.Reader.ID, entries)
	if err != nil {
		return nil, err
	}
	var all []Restoration
	for _, entry := range slices.Backward(entries) {
		if entry.Undoable() {
			all = append(all, Restoration{Entry: entry, Step: entry.Step, Notes: []string{}, Problem: "it was not reached; run undo again"})
		}
	}
	slices.SortStableFunc(all, func(a, b Restoration) int { return b.Entry.At.Compare(a.Entry.At) })
	// Protection comes first, or a sweep could remove again what is being restored.
	if err := e.protectRestored(ctx, all); err != nil {
		return nil, err
	}
	restorer := e.remedy()
	for _, actions := range undoPhases {
		var working errgroup.Group
		working.SetLimit(stepsInFlight)
		for _, lane := range lanes(all, actions) {
			working.Go(func() error { return e.restoreLane(ctx, restorer, lane) })
		}
		if err := working.Wait(); err != nil {
			return all, err
		}
	}
	e.noteStrandedInstances(ctx, all)
	return all, nil
}

func (e *Engine) protectRestored(ctx context.Context, all []Restoration) error {
	protected := map[string]bool{}
	for _, r := range all {
		hold := ledger.Hold{Since: e.Clock.Now(), Reason: "a change of run " + r.Entry.Run + " was undone"}
		for _, key := range protectionKeys(r.Step) {
			if protected[key] {
				continue
			}
			if err := e.Ledger.Protect(ctx, e.Reader.ID, key, hold); err != nil {
				return err
			}
			protected[key] = true
		}
	}
	return nil
}

// lanes keeps together, newest first, the entries that may concern one another:
// those of one IAM name, and those of one region.
func lanes(all []Restoration, actions []plan.Action) map[string][]*Restoration {
	byKey := map[string][]*Restoration{}
	for i := range all {
		if step := all[i].Step; slices.Contains(actions, step.Action) && len(step.Targets) > 0 {
			key := cmp.Or(step.Region, "iam "+strings.ToLower(step.Targets[0].Name))
			byKey[key] = append(byKey[key], &all[i])
		}
	}
	return byKey
}

func (e *Engine) restoreLane(ctx context.Context, restorer *remedy.Remedy, lane []*Restoration) error {
	// Repeating a later entry's undo can reverse an earlier one's, so the earlier stays open as long as the later does.
	unfinished := map[string]bool{}
	var awaited []snapshot.Resource
	for _, r := range lane {
		if ctx.Err() != nil {
			break
		}
		if takesNameOf(r.Step, awaited) {
			r.Problem = "a later resource of the same name has to be restored first; run undo again"
			continue
		}
		e.progress("Restoring " + r.Step.Targets[0].Describe())
		restore(ctx, restorer, r)
		if r.Problem == "" && !slices.ContainsFunc(r.Step.Targets, func(t snapshot.Resource) bool { return unfinished[t.ID] }) {
			r.Entry.State, r.Entry.UndoneAt = ledger.Undone, e.Clock.Now()
		}
		if r.Problem != "" {
			awaited = append(awaited, r.Step.Targets...)
		}
		for _, target := range r.Step.Targets {
			unfinished[target.ID] = r.Entry.State != ledger.Undone
		}
		if err := e.Ledger.Record(context.WithoutCancel(ctx), r.Entry); err != nil {
			return err
		}
	}
	return nil //nolint:nilerr // After an interruption, each entry that was not reached says so itself.
}

// takesNameOf reports whether undoing the step would take the name of another resource, from a later install.
func takesNameOf(step plan.Step, others []snapshot.Resource) bool {
	return step.Action != plan.RepairRules && slices.ContainsFunc(step.Targets, func(target snapshot.Resource) bool {
		return slices.ContainsFunc(others, func(other snapshot.Resource) bool {
			return other.ID != target.ID && strings.EqualFold(other.Name, target.Name)
		})
	})
}

func restore(ctx context.Context, restorer *remedy.Remedy, r *Restoration) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stepTimeout)
	defer cancel()
	restored, err := restorer.Restore(ctx, remedy.Change{Step: r.Entry.Step, Backup: r.Entry.Backup})
	if r.NewIDs, r.Notes, r.Problem = restored.NewIDs, restored.Notes, ""; err != nil {
		r.Problem = remedy.Describe(err)
	}
	r.Entry.Note = cmp.Or(r.Problem, strings.Join(r.Notes, " "))
}

// noteStrandedInstances names the instances that still point at a deleted profile, which its namesake does not mend.
func (e *Engine) noteStrandedInstances(ctx context.Context, all []Restoration) {
	var seen *snapshot.Snapshot
	for i := range all {
		r := &all[i]
		if r.Step.Action != plan.RemoveProfile || len(r.NewIDs) == 0 {
			continue
		}
		if seen == nil {
			seen = inventory.Instances(ctx, e.Reader, e.Clock.Now())
		}
		old := r.Step.Targets[0]
		for _, region := range seen.Regions {
			for _, instance := range region.Instances {
				if instance.State != snapshot.Terminated && instance.ProfileID == old.ID {
					r.Notes = append(r.Notes, fmt.Sprintf("Instance %s in %s needs the profile associated again: "+
						"see `aws ec2 replace-iam-instance-profile-association help`.", instance.ID, region.Name))
				}
			}
		}
		if len(seen.Gaps) > 0 {
			r.Notes = append(r.Notes, "Any instance that had the profile needs it associated again; "+seen.Gaps[0].What()+" could not be read.")
		}
	}
}
