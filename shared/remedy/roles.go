package remedy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/inventory"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// prepareRole takes the policies from the snapshot, which is seconds old: asking again would add
// three calls a role, and a policy attached since makes the deletion fail rather than get lost.
func (r *Remedy) prepareRole(ctx context.Context, step plan.Step, judged *snapshot.Snapshot) (plan.Backup, error) {
	target := step.Targets[0]
	now, err := inventory.Role(ctx, r.reader, target.Name)
	if err := verify(target, now.Resource, err); err != nil {
		return plan.Backup{}, err
	}
	i := slices.IndexFunc(judged.Roles, func(role snapshot.Role) bool { return role.ID == target.ID })
	if i < 0 || now.LastUsed.After(judged.Roles[i].LastUsed) || !slices.Equal(now.Trusts, judged.Roles[i].Trusts) {
		return plan.Backup{}, fmt.Errorf("%w: it was used, or its trust policy was edited", ErrChanged)
	}
	definition := now.Definition
	definition.InlinePolicies, definition.AttachedPolicies = judged.Roles[i].Definition.InlinePolicies, judged.Roles[i].Definition.AttachedPolicies
	return plan.Backup{Role: &definition}, nil
}

func (r *Remedy) removeRole(ctx context.Context, change Change) error {
	name := change.target().Name
	taken, err := r.stripPolicies(ctx, name, change.Backup.Role)
	if err == nil {
		err = r.settling(hasCode("DeleteConflict"), func() error {
			_, err := r.iam().DeleteRole(ctx, &iam.DeleteRoleInput{RoleName: &name})
			return ignoring(cloud.IsNotFound, err)
		})
	}
	if err != nil {
		ctx = context.WithoutCancel(ctx) // The step's time may be what ran out.
		return failed(err, r.putPolicies(ctx, name, taken))
	}
	return nil
}

// stripPolicies returns the policies that it took off the role.
func (r *Remedy) stripPolicies(ctx context.Context, role string, all *snapshot.RoleDefinition) (*snapshot.RoleDefinition, error) {
	taken := &snapshot.RoleDefinition{InlinePolicies: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(all.InlinePolicies)) {
		_, err := r.iam().DeleteRolePolicy(ctx, &iam.DeleteRolePolicyInput{RoleName: &role, PolicyName: &name})
		if err = ignoring(cloud.IsNotFound, err); err != nil {
			return taken, err
		}
		taken.InlinePolicies[name] = all.InlinePolicies[name]
	}
	for _, arn := range all.AttachedPolicies {
		_, err := r.iam().DetachRolePolicy(ctx, &iam.DetachRolePolicyInput{RoleName: &role, PolicyArn: &arn})
		if err = ignoring(cloud.IsNotFound, err); err != nil {
			return taken, err
		}
		taken.AttachedPolicies = append(taken.AttachedPolicies, arn)
	}
	return taken, nil
}

func (r *Remedy) restoreRole(ctx context.Context, change Change, restored *Restored) error {
	old, definition := change.target(), change.Backup.Role
	if definition == nil {
		return errors.New("the journal entry lacks the role's definition")
	}
	created, err := r.iam().CreateRole(ctx, &iam.CreateRoleInput{
		RoleName: &old.Name, Path: optional(old.Path), Tags: iamTags(restoredTags(old)), AssumeRolePolicyDocument: &definition.TrustPolicy,
		PermissionsBoundary: optional(definition.Boundary), Description: optional(definition.Description),
		MaxSessionDuration: optional(definition.MaxSessionSeconds),
	})
	if err == nil {
		restored.NewIDs[old.ID] = aws.ToString(created.Role.RoleId)
	} else if alreadyExists(err) {
		err = r.adoptNamed(old, restored, func() (snapshot.Resource, error) {
			existing, err := inventory.Role(ctx, r.reader, old.Name)
			return existing.Resource, err
		})
	}
	if err != nil {
		return err
	}
	if len(restored.NewIDs) > 0 {
		restored.Notes = append(restored.Notes, "The role has a new id: save again any trust or key policy that names it as a principal.")
	}
	return r.putPolicies(ctx, old.Name, definition)
}

func (r *Remedy) putPolicies(ctx context.Context, role string, definition *snapshot.RoleDefinition) (failures error) {
	for _, name := range slices.Sorted(maps.Keys(definition.InlinePolicies)) {
		failures = errors.Join(failures, r.settling(cloud.IsNotFound, func() error {
			_, err := r.iam().PutRolePolicy(ctx, &iam.PutRolePolicyInput{RoleName: &role, PolicyName: &name, PolicyDocument: new(definition.InlinePolicies[name])})
			return err
		}))
	}
	for _, arn := range definition.AttachedPolicies {
		failures = errors.Join(failures, r.settling(cloud.IsNotFound, func() error {
			_, err := r.iam().AttachRolePolicy(ctx, &iam.AttachRolePolicyInput{RoleName: &role, PolicyArn: &arn})
			return err
		}))
	}
	return failures
}
