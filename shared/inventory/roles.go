package inventory

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// Role reads one role as it is now, but for its inline and attached policies.
func Role(ctx context.Context, account *cloud.Account, name string) (snapshot.Role, error) {
	got, err := cloud.Client(account, "", iam.NewFromConfig).GetRole(ctx, &iam.GetRoleInput{RoleName: &name})
	if err != nil {
		return snapshot.Role{}, err
	}
	r := got.Role
	role, err := roleOf(types.RoleDetail{
		RoleId: r.RoleId, RoleName: r.RoleName, Path: r.Path, Tags: r.Tags, CreateDate: r.CreateDate, RoleLastUsed: r.RoleLastUsed,
		AssumeRolePolicyDocument: r.AssumeRolePolicyDocument,
	})
	role.Definition.Description, role.Definition.MaxSessionSeconds = aws.ToString(r.Description), aws.ToInt32(r.MaxSessionDuration)
	if r.PermissionsBoundary != nil {
		role.Definition.Boundary = aws.ToString(r.PermissionsBoundary.PermissionsBoundaryArn)
	}
	return role, err
}

func roleOf(detail types.RoleDetail) (role snapshot.Role, err error) {
	role.Resource = iamResource(snapshot.KindRole, detail.RoleId, detail.RoleName, detail.Path, detail.Tags, detail.CreateDate)
	if detail.RoleLastUsed != nil {
		role.LastUsed = aws.ToTime(detail.RoleLastUsed.LastUsedDate)
	}
	if !ofInterest(role.Tags) {
		return role, nil
	}
	if role.Definition.TrustPolicy, err = document(detail.AssumeRolePolicyDocument); err != nil {
		return role, err
	}
	role.Trusts = trusted(role.Definition.TrustPolicy)
	return role, setPolicies(&role, detail.RolePolicyList, detail.AttachedManagedPolicies)
}

func setPolicies(role *snapshot.Role, inline []types.PolicyDetail, attached []types.AttachedPolicy) (err error) {
	role.Policies = policyNames(inline, attached)
	role.Definition.AttachedPolicies = role.Policies.Attached
	role.Definition.InlinePolicies = make(map[string]string, len(inline))
	for _, policy := range inline {
		if role.Definition.InlinePolicies[aws.ToString(policy.PolicyName)], err = document(policy.PolicyDocument); err != nil {
			return err
		}
	}
	return nil
}

func policyNames(inline []types.PolicyDetail, attached []types.AttachedPolicy) snapshot.PolicyNames {
	return snapshot.PolicyNames{
		Inline:   convert(inline, func(p types.PolicyDetail) string { return aws.ToString(p.PolicyName) }),
		Attached: convert(attached, func(p types.AttachedPolicy) string { return aws.ToString(p.PolicyArn) }),
	}
}

// document undoes IAM's URL encoding of a policy, in which a plus sign stays one.
func document(encoded *string) (string, error) {
	text, err := url.PathUnescape(aws.ToString(encoded))
	if err != nil {
		return "", fmt.Errorf("decoding a policy: %w", err)
	}
	return text, nil
}

// oneOrMany is a policy element, which may be a single value or a list.
type oneOrMany[T any] []T

func (l *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[]T)(l))
	}
	*l = make([]T, 1)
	return json.Unmarshal(data, &(*l)[0])
}

// trusted lists whom a trust policy lets in. Whatever it cannot follow counts as anybody.
func trusted(policy string) (principals []snapshot.Principal) {
	anybody := []snapshot.Principal{{Type: "*", Name: "anybody"}}
	var parsed struct {
		Statement oneOrMany[struct {
			Effect    string
			Principal map[string]oneOrMany[string]
		}]
	}
	if json.Unmarshal([]byte(policy), &parsed) != nil {
		return anybody
	}
	for _, statement := range parsed.Statement {
		if statement.Effect == "Deny" {
			continue
		}
		if len(statement.Principal) == 0 {
			return anybody
		}
		for _, kind := range slices.Sorted(maps.Keys(statement.Principal)) {
			for _, name := range statement.Principal[kind] {
				principals = append(principals, snapshot.Principal{Type: kind, Name: name})
			}
		}
	}
	return principals
}
