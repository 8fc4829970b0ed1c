package sandbox

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/clustersweep/clustersweep/shared/snapshot"
)

func getAccountAuthorizationDetails(v view, in *iam.GetAccountAuthorizationDetailsInput) (*iam.GetAccountAuthorizationDetailsOutput, error) {
	var entities []*Resource
	for entity, kind := range map[types.EntityType]snapshot.Kind{types.EntityTypeRole: snapshot.KindRole, types.EntityTypeUser: snapshot.KindUser} {
		if len(in.Filter) == 0 || slices.Contains(in.Filter, entity) {
			entities = append(entities, v.all(kind)...)
		}
	}
	slices.SortFunc(entities, bySerial)
	found, next, err := page(v, entities, in.Marker, in.MaxItems, iamLimits)
	out := &iam.GetAccountAuthorizationDetailsOutput{Marker: next, IsTruncated: next != nil}
	for _, r := range found {
		if r.Kind == snapshot.KindRole {
			out.RoleDetailList = append(out.RoleDetailList, v.roleDetail(r))
			continue
		}
		out.UserDetailList = append(out.UserDetailList, types.UserDetail{
			UserId: new(r.ID), UserName: new(r.Name), Path: new(r.Path), Arn: v.a.arnOf(r), CreateDate: new(r.Created), Tags: r.Tags.iam(),
		})
	}
	return out, err
}

func (v view) roleDetail(r *Resource) types.RoleDetail {
	role := v.wholeRole(r)
	return types.RoleDetail{
		RoleId: role.RoleId, RoleName: role.RoleName, Path: role.Path, Arn: role.Arn, CreateDate: role.CreateDate, Tags: role.Tags,
		AssumeRolePolicyDocument: role.AssumeRolePolicyDocument, PermissionsBoundary: role.PermissionsBoundary, RoleLastUsed: role.RoleLastUsed,
		InstanceProfileList:     convert(v.profilesOf(r), v.listedProfile),
		AttachedManagedPolicies: convert(r.Role.Attached, attachedPolicy),
		RolePolicyList: convert(r.Role.inlineNames(), func(name string) types.PolicyDetail {
			return types.PolicyDetail{PolicyName: &name, PolicyDocument: encoded(r.Role.Inline[name])}
		}),
	}
}

func getAccountSummary(v view, _ *iam.GetAccountSummaryInput) (*iam.GetAccountSummaryOutput, error) {
	count := func(kind snapshot.Kind) int32 { return int32(len(v.all(kind))) } //nolint:gosec // Far below the limit.
	return &iam.GetAccountSummaryOutput{SummaryMap: map[string]int32{
		"InstanceProfiles": count(snapshot.KindProfile), "InstanceProfilesQuota": iamQuota,
		"Roles": count(snapshot.KindRole), "RolesQuota": iamQuota,
		"Users": count(snapshot.KindUser), "Providers": count(snapshot.KindProvider),
	}}, nil
}

func listOpenIDConnectProviders(v view, _ *iam.ListOpenIDConnectProvidersInput) (*iam.ListOpenIDConnectProvidersOutput, error) {
	providers := convert(v.all(snapshot.KindProvider), func(r *Resource) types.OpenIDConnectProviderListEntry {
		return types.OpenIDConnectProviderListEntry{Arn: v.a.arnOf(r)}
	})
	return &iam.ListOpenIDConnectProvidersOutput{OpenIDConnectProviderList: providers}, nil
}

func getOpenIDConnectProvider(v view, in *iam.GetOpenIDConnectProviderInput) (*iam.GetOpenIDConnectProviderOutput, error) {
	for _, r := range v.all(snapshot.KindProvider) {
		if v.a.ARN(r) == *in.OpenIDConnectProviderArn {
			return &iam.GetOpenIDConnectProviderOutput{
				Url: new(r.Name), CreateDate: new(r.Created), Tags: r.Tags.iam(), ClientIDList: []string{"openshift", "sts.amazonaws.com"},
			}, nil
		}
	}
	return nil, noSuchEntity("OpenID Connect provider", *in.OpenIDConnectProviderArn)
}
