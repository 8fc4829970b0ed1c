package sandbox_test

import (
	"net/url"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/sandbox"
)

func TestIAMListingsOmitTags(t *testing.T) {
	a := sandbox.New()
	a.Profile("p", sandbox.Owned("c"), sandbox.Using(a.Role("r", sandbox.Owned("c"))))
	client := iam.NewFromConfig(a.Config())

	listed, err := client.ListInstanceProfiles(t.Context(), nil)
	require.NoError(t, err)
	assert.Empty(t, listed.InstanceProfiles[0].Tags)
	assert.Empty(t, listed.InstanceProfiles[0].Roles[0].Tags)

	details, err := client.GetAccountAuthorizationDetails(t.Context(), nil)
	require.NoError(t, err)
	role := details.RoleDetailList[0]
	assert.Len(t, role.Tags, 1)
	assert.Empty(t, role.InstanceProfileList[0].Tags)
	assert.Equal(t, url.QueryEscape(sandbox.TrustEC2), *role.AssumeRolePolicyDocument)

	got, err := client.GetInstanceProfile(t.Context(), &iam.GetInstanceProfileInput{InstanceProfileName: new("P")})
	require.NoError(t, err)
	assert.Len(t, got.InstanceProfile.Tags, 1)
}

func TestIAMDeletesOnlyInOrder(t *testing.T) {
	const policy = "arn:aws:iam::aws:policy/ReadOnlyAccess"
	a, ctx := sandbox.New(), t.Context()
	a.Instance(sandbox.Using(a.Profile("p", sandbox.Using(a.Role("r", sandbox.Inline("i", "{}"), sandbox.Attached(policy))))))
	client, p, r := iam.NewFromConfig(a.Config()), new("p"), new("r")
	deleteProfile := func() string {
		return outcome(client.DeleteInstanceProfile(ctx, &iam.DeleteInstanceProfileInput{InstanceProfileName: p}))
	}
	deleteRole := func() string { return outcome(client.DeleteRole(ctx, &iam.DeleteRoleInput{RoleName: r})) }

	assert.Equal(t, "DeleteConflict", deleteProfile())
	assert.Equal(t, "ok", outcome(client.RemoveRoleFromInstanceProfile(ctx, &iam.RemoveRoleFromInstanceProfileInput{InstanceProfileName: p, RoleName: r})))
	assert.Equal(t, "ok", deleteProfile(), "nothing protects a profile that is in use")
	assert.Equal(t, "NoSuchEntity", deleteProfile())
	assert.Equal(t, "DeleteConflict", deleteRole())
	assert.Equal(t, "ok", outcome(client.DeleteRolePolicy(ctx, &iam.DeleteRolePolicyInput{RoleName: r, PolicyName: new("i")})))
	assert.Equal(t, "DeleteConflict", deleteRole())
	assert.Equal(t, "ok", outcome(client.DetachRolePolicy(ctx, &iam.DetachRolePolicyInput{RoleName: r, PolicyArn: new(policy)})))
	assert.Equal(t, "ok", deleteRole())
}

func TestIAMRefusesBadCreations(t *testing.T) {
	a := sandbox.New()
	a.Role("taken")
	trust := new(sandbox.TrustEC2)
	for want, input := range map[string]*iam.CreateRoleInput{
		"ok":                      {RoleName: new("free"), AssumeRolePolicyDocument: trust},
		"EntityAlreadyExists":     {RoleName: new("TAKEN"), AssumeRolePolicyDocument: trust},
		"ValidationError":         {RoleName: new("a b"), AssumeRolePolicyDocument: trust},
		"MalformedPolicyDocument": {RoleName: new("encoded"), AssumeRolePolicyDocument: new(url.QueryEscape(*trust))},
		"InvalidInput":            {RoleName: new("tagged"), AssumeRolePolicyDocument: trust, Tags: []types.Tag{{Key: new("aws:x"), Value: new("")}}},
	} {
		assert.Equal(t, want, outcome(iam.NewFromConfig(a.Config()).CreateRole(t.Context(), input)))
	}
}

func TestPagesSkipNothingWhenEarlierItemsGo(t *testing.T) {
	a := sandbox.New()
	first := a.Profile("a")
	a.Profile("b")
	a.Profile("c")
	a.SetPaging(sandbox.Paging{Size: 1, Empty: true})

	var names []string
	count := 0
	for pages := iam.NewListInstanceProfilesPaginator(iam.NewFromConfig(a.Config()), nil); pages.HasMorePages(); count++ {
		page, err := pages.NextPage(t.Context())
		require.NoError(t, err)
		for _, profile := range page.InstanceProfiles {
			names = append(names, *profile.InstanceProfileName)
			a.Remove(first)
		}
	}
	assert.Equal(t, []string{"a", "b", "c"}, names)
	assert.Equal(t, 6, count)
}
