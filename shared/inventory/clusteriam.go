package inventory

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

// Profile reads one instance profile, with its tags, as it is now.
func Profile(ctx context.Context, account *cloud.Account, name string) (snapshot.Profile, error) {
	got, err := cloud.Client(account, "", iam.NewFromConfig).GetInstanceProfile(ctx, &iam.GetInstanceProfileInput{InstanceProfileName: &name})
	if err != nil {
		return snapshot.Profile{}, err
	}
	return profileOf(*got.InstanceProfile), nil
}

// readClusterIAM asks for one cluster's profiles and roles by name, so that its cost does not grow with the account.
func (r *reading) readClusterIAM(ctx context.Context) {
	cluster := r.Scope.Cluster
	profiles := slices.Concat(r.Known.ProfileNames[verdict.Key(cluster)], r.Scope.Profiles, owner.ProfileNames(cluster))
	r.gap("", snapshot.Profiles, "", r.getProfiles(ctx, profiles))
	roles := slices.Concat(r.Known.RoleNames[verdict.Key(cluster)], owner.RoleNames(cluster))
	for _, profile := range r.snapshot.Profiles {
		roles = append(roles, profile.Roles...)
	}
	var holders []snapshot.Profile
	r.gap("", snapshot.Roles, "", tryEach(ctx, distinctNames(roles, snapshot.IsRoleName), func(ctx context.Context, name string) error {
		role, err := Role(ctx, r.account, name)
		if err == nil && len(owner.ByTags(role.Tags)) > 0 {
			err = r.completeRole(ctx, &role, &holders)
		}
		if err == nil {
			add(r, &r.snapshot.Roles, role)
		}
		return unlessNotFound(err)
	}))
	for _, holder := range holders {
		if !slices.ContainsFunc(r.snapshot.Profiles, func(p snapshot.Profile) bool { return p.ID == holder.ID }) {
			r.snapshot.Profiles = append(r.snapshot.Profiles, holder)
		}
	}
}

func (r *reading) getProfiles(ctx context.Context, names []string) error {
	return tryEach(ctx, distinctNames(names, snapshot.IsProfileName), func(ctx context.Context, name string) error {
		profile, err := Profile(ctx, r.account, name)
		if err == nil {
			profile.TagsRead = r.snapshot.Taken
			add(r, &r.snapshot.Profiles, profile)
		}
		return unlessNotFound(err)
	})
}

// completeRole reads what the account-wide listing would have given: a role's policies and the profiles that hold it.
func (r *reading) completeRole(ctx context.Context, role *snapshot.Role, holders *[]snapshot.Profile) error {
	var inline []types.PolicyDetail
	var attached []types.AttachedPolicy
	client, name := r.iam(), &role.Name
	if err := cmp.Or(
		eachPage(ctx, iam.NewListRolePoliciesPaginator(client, &iam.ListRolePoliciesInput{RoleName: name}), func(page *iam.ListRolePoliciesOutput) {
			inline = append(inline, convert(page.PolicyNames, func(name string) types.PolicyDetail { return types.PolicyDetail{PolicyName: aws.String(name)} })...)
		}),
		eachPage(ctx, iam.NewListAttachedRolePoliciesPaginator(client, &iam.ListAttachedRolePoliciesInput{RoleName: name}),
			func(page *iam.ListAttachedRolePoliciesOutput) { attached = append(attached, page.AttachedPolicies...) }),
		eachPage(ctx, iam.NewListInstanceProfilesForRolePaginator(client, &iam.ListInstanceProfilesForRoleInput{RoleName: name}),
			func(page *iam.ListInstanceProfilesForRoleOutput) {
				add(r, holders, convert(page.InstanceProfiles, profileOf)...)
			}),
	); err != nil {
		return err
	}
	for i := range inline {
		policy, err := client.GetRolePolicy(ctx, &iam.GetRolePolicyInput{RoleName: name, PolicyName: inline[i].PolicyName})
		if err != nil {
			return err
		}
		inline[i].PolicyDocument = policy.PolicyDocument
	}
	return setPolicies(role, inline, attached)
}

// distinctNames keeps the first spelling of each name that IAM would accept.
func distinctNames(names []string, valid func(string) bool) (distinct []string) {
	seen := map[string]bool{}
	for _, name := range names {
		if folded := strings.ToLower(name); valid(name) && !seen[folded] {
			distinct, seen[folded] = append(distinct, name), true
		}
	}
	return distinct
}

// unlessNotFound passes over a resource that went between its listing and its reading.
func unlessNotFound(err error) error {
	if cloud.IsNotFound(err) {
		return nil
	}
	return err
}
