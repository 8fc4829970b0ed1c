package inventory

import (
	"context"
	"errors"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

const (
	iamPageSize = 1000
	// IAM's summary gives no quota for OIDC providers; this is the default.
	providerQuota = 100
)

func (r *reading) iam() *iam.Client { return cloud.Client(r.account, "", iam.NewFromConfig) }

func (r *reading) readIAM(ctx context.Context) {
	providers := func() { r.gap("", snapshot.Providers, "", r.listProviders(ctx)) }
	if r.Scope.Cluster != "" {
		together(providers, func() { r.readClusterIAM(ctx) })
		return
	}
	together(providers,
		func() { r.gap("", snapshot.Profiles, "", r.listProfiles(ctx)) },
		func() { r.gap("", snapshot.Roles, "", r.listPrincipals(ctx)) },
		func() { r.gap("", snapshot.Quotas, "", r.readQuotas(ctx)) },
	)
}

func (r *reading) listProfiles(ctx context.Context) error {
	pages := iam.NewListInstanceProfilesPaginator(r.iam(), &iam.ListInstanceProfilesInput{MaxItems: aws.Int32(iamPageSize)})
	return eachPage(ctx, pages, func(page *iam.ListInstanceProfilesOutput) {
		r.snapshot.Profiles = append(r.snapshot.Profiles, convert(page.InstanceProfiles, profileOf)...)
	})
}

func profileOf(p types.InstanceProfile) snapshot.Profile {
	return snapshot.Profile{
		Resource: iamResource(snapshot.KindProfile, p.InstanceProfileId, p.InstanceProfileName, p.Path, p.Tags, p.CreateDate),
		Roles:    convert(p.Roles, func(role types.Role) string { return aws.ToString(role.RoleName) }),
	}
}

// ofInterest is true of the resources that can appear in a finding.
func ofInterest(tags snapshot.Tags) bool {
	_, marked := owner.MarkOf(tags)
	return marked || len(owner.Mentioned(tags)) > 0
}

// listPrincipals gets every role and user with its tags, last use and policies in a call per thousand.
func (r *reading) listPrincipals(ctx context.Context) error {
	var unreadable error
	pages := iam.NewGetAccountAuthorizationDetailsPaginator(r.iam(), &iam.GetAccountAuthorizationDetailsInput{
		Filter: []types.EntityType{types.EntityTypeRole, types.EntityTypeUser}, MaxItems: aws.Int32(iamPageSize),
	})
	err := eachPage(ctx, pages, func(page *iam.GetAccountAuthorizationDetailsOutput) {
		for _, detail := range page.RoleDetailList {
			role, err := roleOf(detail)
			r.snapshot.Roles, unreadable = append(r.snapshot.Roles, role), errors.Join(unreadable, err)
		}
		for _, detail := range page.UserDetailList {
			user := iamResource(snapshot.KindUser, detail.UserId, detail.UserName, detail.Path, detail.Tags, detail.CreateDate)
			if ofInterest(user.Tags) {
				add(r, &r.snapshot.Leftovers, snapshot.Leftover{Resource: user, Policies: policyNames(detail.UserPolicyList, detail.AttachedManagedPolicies)})
			}
		}
	})
	return errors.Join(err, unreadable)
}

func (r *reading) readQuotas(ctx context.Context) error {
	if r.Previous != nil {
		return nil
	}
	summary, err := r.iam().GetAccountSummary(ctx, &iam.GetAccountSummaryInput{})
	if err != nil {
		return err
	}
	for kind, key := range map[snapshot.Kind]string{snapshot.KindProfile: "InstanceProfiles", snapshot.KindRole: "Roles"} {
		add(r, &r.snapshot.Quotas, snapshot.Quota{Kind: kind, Used: int(summary.SummaryMap[key]), Limit: int(summary.SummaryMap[key+"Quota"])})
	}
	return nil
}

func (r *reading) listProviders(ctx context.Context) error {
	listed, err := r.iam().ListOpenIDConnectProviders(ctx, &iam.ListOpenIDConnectProvidersInput{})
	if err != nil {
		return err
	}
	for _, provider := range listed.OpenIDConnectProviderList {
		_, address, _ := strings.Cut(aws.ToString(provider.Arn), ":oidc-provider/")
		add(r, &r.snapshot.Leftovers, snapshot.Leftover{Resource: snapshot.Resource{Kind: snapshot.KindProvider, ID: aws.ToString(provider.Arn), Name: address}})
	}
	if r.Scope.WholeAccount() {
		add(r, &r.snapshot.Quotas, snapshot.Quota{Kind: snapshot.KindProvider, Used: len(listed.OpenIDConnectProviderList), Limit: providerQuota})
	}
	return nil
}
