package sandbox

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/clustersweep/clustersweep/shared/snapshot"
)

const (
	// iamQuota is AWS's default, for profiles and for roles.
	iamQuota           = 1000
	longestRoleName    = 64
	longestProfileName = 128
)

var iamName = regexp.MustCompile(`^[\w+=,.@-]+$`)

func checkIAMName(kind snapshot.Kind, name string) error {
	longest := longestProfileName
	if kind == snapshot.KindRole {
		longest = longestRoleName
	}
	if len(name) > longest || !iamName.MatchString(name) {
		return Error("ValidationError", "The specified value for the %s name is invalid: %q", kind, name)
	}
	return nil
}

func noSuchEntity(what, name string) error {
	return &types.NoSuchEntityException{Message: new("The " + what + " with name " + name + " cannot be found.")}
}

func (v view) entity(kind snapshot.Kind, name *string) (*Resource, error) {
	if r := v.named(kind, *name); r != nil {
		return r, nil
	}
	if err := checkIAMName(kind, *name); err != nil {
		return nil, err
	}
	return nil, noSuchEntity(string(kind), *name)
}

// newEntity checks that a profile or role may be created, and drafts it.
func (v view) newEntity(kind snapshot.Kind, name, path *string, sent []types.Tag) (*Resource, error) {
	if err := checkIAMName(kind, *name); err != nil {
		return nil, err
	}
	tags, err := acceptIAMTags(sent)
	switch {
	case err != nil:
		return nil, err
	case path != nil && (!strings.HasPrefix(*path, "/") || !strings.HasSuffix(*path, "/")):
		return nil, Error("ValidationError", "The specified value for path is invalid.")
	case v.current().named(kind, *name) != nil:
		return nil, &types.EntityAlreadyExistsException{Message: new(string(kind) + " " + *name + " already exists.")}
	case len(v.current().all(kind)) >= iamQuota:
		return nil, &types.LimitExceededException{Message: new("Cannot exceed the account's quota for " + string(kind))}
	}
	return &Resource{Kind: kind, Name: *name, Path: cmp.Or(aws.ToString(path), "/"), Tags: tags}, nil
}

// listedProfile has no tags, as in every listing.
func (v view) listedProfile(r *Resource) types.InstanceProfile {
	return types.InstanceProfile{
		InstanceProfileId: new(r.ID), InstanceProfileName: new(r.Name), Path: new(r.Path), Arn: v.a.arnOf(r), CreateDate: new(r.Created),
		Roles: convert(r.Used(snapshot.KindRole), v.listedRole),
	}
}

func (v view) wholeProfile(r *Resource) *types.InstanceProfile {
	profile := v.listedProfile(r)
	profile.Tags = r.Tags.iam()
	return &profile
}

func (v view) profilesOf(role *Resource) []*Resource {
	return where(v.all(snapshot.KindProfile), func(profile *Resource) bool { return profile.uses(role) })
}

func listInstanceProfiles(v view, in *iam.ListInstanceProfilesInput) (*iam.ListInstanceProfilesOutput, error) {
	under := where(v.all(snapshot.KindProfile), func(r *Resource) bool { return strings.HasPrefix(r.Path, aws.ToString(in.PathPrefix)) })
	found, next, err := page(v, under, in.Marker, in.MaxItems, iamLimits)
	return &iam.ListInstanceProfilesOutput{InstanceProfiles: convert(found, v.listedProfile), Marker: next, IsTruncated: next != nil}, err
}

func listInstanceProfilesForRole(v view, in *iam.ListInstanceProfilesForRoleInput) (*iam.ListInstanceProfilesForRoleOutput, error) {
	role, err := v.entity(snapshot.KindRole, in.RoleName)
	if err != nil {
		return nil, err
	}
	found, next, err := page(v, v.profilesOf(role), in.Marker, in.MaxItems, iamLimits)
	return &iam.ListInstanceProfilesForRoleOutput{InstanceProfiles: convert(found, v.listedProfile), Marker: next, IsTruncated: next != nil}, err
}

func listInstanceProfileTags(v view, in *iam.ListInstanceProfileTagsInput) (*iam.ListInstanceProfileTagsOutput, error) {
	profile, err := v.entity(snapshot.KindProfile, in.InstanceProfileName)
	if err != nil {
		return nil, err
	}
	keys, next, err := pageOfTexts(v, profile.Tags.keys(), in.Marker, in.MaxItems, iamLimits)
	tags := convert(keys, func(key string) types.Tag { return types.Tag{Key: &key, Value: new(profile.Tags[key])} })
	return &iam.ListInstanceProfileTagsOutput{Tags: tags, Marker: next, IsTruncated: next != nil}, err
}

func getInstanceProfile(v view, in *iam.GetInstanceProfileInput) (*iam.GetInstanceProfileOutput, error) {
	profile, err := v.entity(snapshot.KindProfile, in.InstanceProfileName)
	if err != nil {
		return nil, err
	}
	return &iam.GetInstanceProfileOutput{InstanceProfile: v.wholeProfile(profile)}, nil
}

func createInstanceProfile(v view, in *iam.CreateInstanceProfileInput) (*iam.CreateInstanceProfileOutput, error) {
	profile, err := v.newEntity(snapshot.KindProfile, in.InstanceProfileName, in.Path, in.Tags)
	if err != nil {
		return nil, err
	}
	return &iam.CreateInstanceProfileOutput{InstanceProfile: v.wholeProfile(v.insert(profile))}, nil
}

// deleteInstanceProfile does not look for instances that use the profile, because IAM does not.
func deleteInstanceProfile(v view, in *iam.DeleteInstanceProfileInput) (*iam.DeleteInstanceProfileOutput, error) {
	profile, err := v.entity(snapshot.KindProfile, in.InstanceProfileName)
	if err != nil {
		return nil, err
	}
	if len(profile.Uses) > 0 {
		return nil, &types.DeleteConflictException{Message: new("Cannot delete entity, must remove roles from instance profile first.")}
	}
	v.remove(profile)
	return &iam.DeleteInstanceProfileOutput{}, nil
}

func (v view) profileAndRole(profileName, roleName *string) (profile, role *Resource, err error) {
	if profile, err = v.entity(snapshot.KindProfile, profileName); err == nil {
		role, err = v.entity(snapshot.KindRole, roleName)
	}
	return profile, role, err
}

func addRoleToInstanceProfile(v view, in *iam.AddRoleToInstanceProfileInput) (*iam.AddRoleToInstanceProfileOutput, error) {
	profile, role, err := v.profileAndRole(in.InstanceProfileName, in.RoleName)
	if err != nil {
		return nil, err
	}
	if len(profile.Uses) > 0 {
		return nil, &types.LimitExceededException{Message: new("Cannot exceed quota for InstanceSessionsPerInstanceProfile: 1")}
	}
	v.update(profile, func(r *Resource) { r.Uses = []*Resource{role} })
	return &iam.AddRoleToInstanceProfileOutput{}, nil
}

func removeRoleFromInstanceProfile(v view, in *iam.RemoveRoleFromInstanceProfileInput) (*iam.RemoveRoleFromInstanceProfileOutput, error) {
	profile, role, err := v.profileAndRole(in.InstanceProfileName, in.RoleName)
	if err != nil {
		return nil, err
	}
	if !profile.uses(role) {
		return nil, noSuchEntity("role", role.Name)
	}
	v.update(profile, func(r *Resource) { r.Uses = nil })
	return &iam.RemoveRoleFromInstanceProfileOutput{}, nil
}
