package remedy

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/inventory"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

var alreadyExists = hasCode("EntityAlreadyExists")

func (r *Remedy) prepareProfile(ctx context.Context, step plan.Step, _ *snapshot.Snapshot) (plan.Backup, error) {
	now, err := inventory.Profile(ctx, r.reader, step.Targets[0].Name)
	return plan.Backup{ProfileRoles: now.Roles}, verify(step.Targets[0], now.Resource, err)
}

func (r *Remedy) removeProfile(ctx context.Context, change Change) error {
	name := change.target().Name
	for _, role := range change.Backup.ProfileRoles {
		_, err := r.iam().RemoveRoleFromInstanceProfile(ctx, &iam.RemoveRoleFromInstanceProfileInput{InstanceProfileName: &name, RoleName: &role})
		if err = ignoring(cloud.IsNotFound, err); err != nil {
			return err
		}
	}
	err := r.settling(hasCode("DeleteConflict"), func() error {
		_, err := r.iam().DeleteInstanceProfile(ctx, &iam.DeleteInstanceProfileInput{InstanceProfileName: &name})
		return ignoring(cloud.IsNotFound, err)
	})
	if err != nil {
		ctx = context.WithoutCancel(ctx) // The step's time may be what ran out.
		return failed(err, r.addRoles(ctx, name, change.Backup.ProfileRoles))
	}
	return nil
}

func (r *Remedy) restoreProfile(ctx context.Context, change Change, restored *Restored) error {
	old := change.target()
	// Creating comes before looking, since a read can still show what was just deleted.
	created, err := r.iam().CreateInstanceProfile(ctx, &iam.CreateInstanceProfileInput{
		InstanceProfileName: &old.Name, Path: optional(old.Path), Tags: iamTags(restoredTags(old)),
	})
	if err == nil {
		restored.NewIDs[old.ID] = aws.ToString(created.InstanceProfile.InstanceProfileId)
	} else if alreadyExists(err) {
		err = r.adoptNamed(old, restored, func() (snapshot.Resource, error) {
			existing, err := inventory.Profile(ctx, r.reader, old.Name)
			return existing.Resource, err
		})
	}
	if err != nil {
		return err
	}
	return r.addRoles(ctx, old.Name, change.Backup.ProfileRoles)
}

func (r *Remedy) addRoles(ctx context.Context, profile string, roles []string) error {
	for _, role := range roles {
		err := r.settling(cloud.IsNotFound, func() error {
			_, err := r.iam().AddRoleToInstanceProfile(ctx, &iam.AddRoleToInstanceProfileInput{InstanceProfileName: &profile, RoleName: &role})
			return err
		})
		// IAM answers either way when the profile already has a role, this one or another.
		if hasCode("LimitExceeded", "EntityAlreadyExists")(err) {
			if now, readErr := inventory.Profile(ctx, r.reader, profile); readErr == nil && slices.Contains(now.Roles, role) {
				continue
			}
		}
		if err != nil {
			return fmt.Errorf("role %s could not be put back into profile %s: %s", role, profile, Describe(err))
		}
	}
	return nil
}
