// Package remedy carries out steps and puts them back. It alone calls the APIs that change IAM and EC2.
package remedy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

var (
	// ErrGone means that a step's target no longer exists, so there is nothing to do.
	ErrGone = errors.New("it is already gone")
	// ErrChanged means that a target is no longer as it was judged.
	ErrChanged = errors.New("it changed since it was judged")
	// ErrInUse means that AWS sees a dependency that no listing showed. The resource that it refused is as it was.
	ErrInUse = errors.New("AWS still sees something that depends on it")
	// ErrPartlyDone accompanies the failure of a step that had already removed some of its targets.
	ErrPartlyDone = errors.New("other groups of the step are already gone")
)

// AWS shows a change late; these are the waits before a call that depends on one is repeated.
var settlingWaits = []time.Duration{500 * time.Millisecond, time.Second, 2 * time.Second}

// Remedy changes one account.
type Remedy struct {
	reader, changer *cloud.Account
	sleep           func(time.Duration)
	// newGroupIDs maps the ids of removed groups to those of the groups restored in their place.
	newGroupIDs sync.Map
	// missingGroups holds the ids of removed groups that could not be restored.
	missingGroups sync.Map
}

// New reads through reader and changes through changer, which may be the same.
func New(reader, changer *cloud.Account, sleep func(time.Duration)) *Remedy {
	return &Remedy{reader: reader, changer: changer, sleep: sleep}
}

// Change is a step with the state that its targets had.
type Change struct {
	Step   plan.Step
	Backup plan.Backup
}

func (c Change) target() snapshot.Resource { return c.Step.Targets[0] }

// method is how one action is checked, made and reversed.
type method struct {
	prepare func(*Remedy, context.Context, plan.Step, *snapshot.Snapshot) (plan.Backup, error)
	carry   func(*Remedy, context.Context, Change) error
	restore func(*Remedy, context.Context, Change, *Restored) error
}

var methods = map[plan.Action]method{
	plan.RemoveProfile:  {(*Remedy).prepareProfile, (*Remedy).removeProfile, (*Remedy).restoreProfile},
	plan.RemoveRole:     {(*Remedy).prepareRole, (*Remedy).removeRole, (*Remedy).restoreRole},
	plan.RemoveTemplate: {(*Remedy).prepareTemplate, (*Remedy).removeTemplate, (*Remedy).restoreTemplate},
	plan.RemoveGroups:   {(*Remedy).prepareGroups, (*Remedy).removeGroups, (*Remedy).restoreGroups},
	plan.RepairRules:    {(*Remedy).prepareRepair, (*Remedy).repairRules, (*Remedy).restoreRules},
}

// Prepare checks that the step's targets are the very ones judged in the snapshot, and returns what undo needs.
func (r *Remedy) Prepare(ctx context.Context, step plan.Step, judged *snapshot.Snapshot) (plan.Backup, error) {
	return methods[step.Action].prepare(r, ctx, step, judged)
}

// Carry makes the change. If it cannot finish, it puts back what it took from resources that stay.
func (r *Remedy) Carry(ctx context.Context, change Change) error {
	return methods[change.Step.Action].carry(r, ctx, change)
}

// Restored is what a person must know after an undo.
type Restored struct {
	// NewIDs gives the id of each recreated resource, by its old id.
	NewIDs map[string]string
	Notes  []string
}

// Restore puts back whatever of a change is missing, and so can be repeated. It never alters a namesake.
func (r *Remedy) Restore(ctx context.Context, change Change) (Restored, error) {
	restored := Restored{NewIDs: map[string]string{}, Notes: []string{}}
	how, known := methods[change.Step.Action]
	if !known || len(change.Step.Targets) == 0 {
		return restored, fmt.Errorf("the journal entry has no target, or the unknown action %q", change.Step.Action)
	}
	err := how.restore(r, ctx, change, &restored)
	return restored, err
}

// failed adds to a change's failure what became of putting back its first part.
func failed(cause, rollback error) error {
	if rollback != nil {
		return fmt.Errorf("%s, and what was changed could not all be put back (%s); run undo", Describe(cause), Describe(rollback))
	}
	if code := cloud.Code(cause); code == "DependencyViolation" || code == "DeleteConflict" {
		return fmt.Errorf("%w (%s)", ErrInUse, code)
	}
	return cause
}

// Describe puts a failure in a person's words.
func Describe(err error) string {
	if joined, several := err.(interface{ Unwrap() []error }); several {
		var parts []string
		for _, each := range joined.Unwrap() {
			parts = append(parts, Describe(each))
		}
		return strings.Join(slices.Compact(parts), "; ")
	}
	if cloud.Action(err) != "" {
		return cloud.Explain(err).String()
	}
	return err.Error()
}

func (r *Remedy) iam() *iam.Client { return cloud.Client(r.changer, "", iam.NewFromConfig) }

func (r *Remedy) ec2(region string) *ec2.Client {
	return cloud.Client(r.changer, region, ec2.NewFromConfig)
}

// settling repeats a call for a few seconds while it fails in a way that an earlier change, still spreading, explains.
func (r *Remedy) settling(explained func(error) bool, call func() error) error {
	err := call()
	for _, wait := range settlingWaits {
		if err == nil || !explained(err) {
			break
		}
		r.sleep(wait)
		err = call()
	}
	return err
}

func hasCode(codes ...string) func(error) bool {
	return func(err error) bool { return slices.Contains(codes, cloud.Code(err)) }
}

// ignoring treats some failures as success, such as not-found for a delete.
func ignoring(harmless func(error) bool, err error) error {
	if err != nil && harmless(err) {
		return nil
	}
	return err
}

// verify compares a target, as read just now with the error of that read, with what was judged.
func verify(judged, now snapshot.Resource, err error) error {
	switch {
	case cloud.IsNotFound(err):
		return ErrGone
	case err != nil:
		return err
	case now.ID != judged.ID:
		return fmt.Errorf("%w: another resource now has its name", ErrChanged)
	case !maps.Equal(now.Tags, judged.Tags):
		return fmt.Errorf("%w: the tags of %s differ", ErrChanged, judged.Describe())
	}
	return nil
}
