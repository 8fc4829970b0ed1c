package sandbox

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/clustersweep/clustersweep/shared/snapshot"
)

const (
	usualSessionSeconds   = 3600
	longestSessionSeconds = 43200
)

// encoded is a policy as IAM returns it, encoded by RFC 3986.
func encoded(policy string) *string {
	return new(strings.ReplaceAll(url.QueryEscape(policy), "+", "%20"))
}

func checkPolicy(policy string) error {
	if !json.Valid([]byte(policy)) {
		return &types.MalformedPolicyDocumentException{Message: new("Syntax errors in policy.")}
	}
	return nil
}

// listedRole has no tags, boundary or last use, as in a listing.
func (v view) listedRole(r *Resource) types.Role {
	return types.Role{
		RoleId: new(r.ID), RoleName: new(r.Name), Path: new(r.Path), Arn: v.a.arnOf(r), CreateDate: new(r.Created),
		AssumeRolePolicyDocument: encoded(r.Role.Trust),
	}
}

func (v view) wholeRole(r *Resource) *types.Role {
	role := v.listedRole(r)
	role.Tags, role.Description, role.MaxSessionDuration = r.Tags.iam(), optional(r.Description), new(r.Role.MaxSessionSeconds)
	role.RoleLastUsed = &types.RoleLastUsed{LastUsedDate: optional(r.Role.LastUsed)}
	if r.Role.Boundary != "" {
		role.PermissionsBoundary = &types.AttachedPermissionsBoundary{
			PermissionsBoundaryArn: new(r.Role.Boundary), PermissionsBoundaryType: types.PermissionsBoundaryAttachmentTypePolicy,
		}
	}
	return &role
}

func (d RoleDetails) inlineNames() []string { return slices.Sorted(maps.Keys(d.Inline)) }

func attachedPolicy(arn string) types.AttachedPolicy {
	return types.AttachedPolicy{PolicyArn: &arn, PolicyName: new(path.Base(arn))}
}

func getRole(v view, in *iam.GetRoleInput) (*iam.GetRoleOutput, error) {
	role, err := v.entity(snapshot.KindRole, in.RoleName)
	if err != nil {
		return nil, err
	}
	return &iam.GetRoleOutput{Role: v.wholeRole(role)}, nil
}

func listRolePolicies(v view, in *iam.ListRolePoliciesInput) (*iam.ListRolePoliciesOutput, error) {
	role, err := v.entity(snapshot.KindRole, in.RoleName)
	if err != nil {
		return nil, err
	}
	names, next, err := pageOfTexts(v, role.Role.inlineNames(), in.Marker, in.MaxItems, iamLimits)
	return &iam.ListRolePoliciesOutput{PolicyNames: names, Marker: next, IsTruncated: next != nil}, err
}

func getRolePolicy(v view, in *iam.GetRolePolicyInput) (*iam.GetRolePolicyOutput, error) {
	role, err := v.entity(snapshot.KindRole, in.RoleName)
	if err != nil {
		return nil, err
	}
	policy, found := role.Role.Inline[*in.PolicyName]
	if !found {
		return nil, noSuchEntity("role policy", *in.PolicyName)
	}
	return &iam.GetRolePolicyOutput{RoleName: new(role.Name), PolicyName: in.PolicyName, PolicyDocument: encoded(policy)}, nil
}

func listAttachedRolePolicies(v view, in *iam.ListAttachedRolePoliciesInput) (*iam.ListAttachedRolePoliciesOutput, error) {
	role, err := v.entity(snapshot.KindRole, in.RoleName)
	if err != nil {
		return nil, err
	}
	arns, next, err := pageOfTexts(v, role.Role.Attached, in.Marker, in.MaxItems, iamLimits)
	return &iam.ListAttachedRolePoliciesOutput{AttachedPolicies: convert(arns, attachedPolicy), Marker: next, IsTruncated: next != nil}, err
}

func createRole(v view, in *iam.CreateRoleInput) (*iam.CreateRoleOutput, error) {
	role, err := v.newEntity(snapshot.KindRole, in.RoleName, in.Path, in.Tags)
	if err = cmp.Or(err, checkPolicy(*in.AssumeRolePolicyDocument)); err != nil {
		return nil, err
	}
	session := aws.ToInt32(cmp.Or(in.MaxSessionDuration, aws.Int32(usualSessionSeconds)))
	if session < usualSessionSeconds || session > longestSessionSeconds || in.PermissionsBoundary != nil && *in.PermissionsBoundary == "" {
		return nil, Error("ValidationError", "The value of maxSessionDuration or permissionsBoundary is invalid.")
	}
	role.Description = aws.ToString(in.Description)
	role.Role = RoleDetails{Trust: *in.AssumeRolePolicyDocument, Boundary: aws.ToString(in.PermissionsBoundary), MaxSessionSeconds: session}
	return &iam.CreateRoleOutput{Role: v.wholeRole(v.insert(role))}, nil
}

func (v view) changeableRole(name *string) (*Resource, error) {
	role, err := v.entity(snapshot.KindRole, name)
	if err == nil && strings.HasPrefix(role.Path, "/aws-service-role/") {
		return nil, &types.UnmodifiableEntityException{Message: new("Cannot perform the operation on the protected role " + role.Name)}
	}
	return role, err
}

func deleteRole(v view, in *iam.DeleteRoleInput) (*iam.DeleteRoleOutput, error) {
	role, err := v.changeableRole(in.RoleName)
	if err != nil {
		return nil, err
	}
	if len(role.Role.Inline)+len(role.Role.Attached)+len(v.current().profilesOf(role)) > 0 {
		return nil, &types.DeleteConflictException{Message: new("Cannot delete entity, must remove its policies and instance profiles first.")}
	}
	v.remove(role)
	return &iam.DeleteRoleOutput{}, nil
}

func putRolePolicy(v view, in *iam.PutRolePolicyInput) (*iam.PutRolePolicyOutput, error) {
	role, err := v.changeableRole(in.RoleName)
	if err = cmp.Or(err, checkPolicy(*in.PolicyDocument)); err != nil {
		return nil, err
	}
	v.update(role, func(r *Resource) { Inline(*in.PolicyName, *in.PolicyDocument).apply(r, v.asOf) })
	return &iam.PutRolePolicyOutput{}, nil
}

func deleteRolePolicy(v view, in *iam.DeleteRolePolicyInput) (*iam.DeleteRolePolicyOutput, error) {
	role, err := v.changeableRole(in.RoleName)
	if err != nil {
		return nil, err
	}
	if _, found := role.Role.Inline[*in.PolicyName]; !found {
		return nil, noSuchEntity("role policy", *in.PolicyName)
	}
	v.update(role, func(r *Resource) { delete(r.Role.Inline, *in.PolicyName) })
	return &iam.DeleteRolePolicyOutput{}, nil
}

func attachRolePolicy(v view, in *iam.AttachRolePolicyInput) (*iam.AttachRolePolicyOutput, error) {
	role, err := v.changeableRole(in.RoleName)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(role.Role.Attached, *in.PolicyArn) {
		v.update(role, func(r *Resource) { r.Role.Attached = append(r.Role.Attached, *in.PolicyArn) })
	}
	return &iam.AttachRolePolicyOutput{}, nil
}

func detachRolePolicy(v view, in *iam.DetachRolePolicyInput) (*iam.DetachRolePolicyOutput, error) {
	role, err := v.changeableRole(in.RoleName)
	if err != nil {
		return nil, err
	}
	i := slices.Index(role.Role.Attached, *in.PolicyArn)
	if i < 0 {
		return nil, noSuchEntity("policy", *in.PolicyArn)
	}
	v.update(role, func(r *Resource) { r.Role.Attached = slices.Delete(r.Role.Attached, i, i+1) })
	return &iam.DetachRolePolicyOutput{}, nil
}
