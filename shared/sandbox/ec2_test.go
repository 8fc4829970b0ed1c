package sandbox_test

import (
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

func filter(name string, values ...string) []types.Filter {
	return []types.Filter{{Name: &name, Values: values}}
}

func ssh(cidr string) []types.IpPermission {
	return []types.IpPermission{{IpProtocol: new("6"), FromPort: new(int32(22)), ToPort: new(int32(22)), IpRanges: []types.IpRange{{CidrIp: &cidr}}}}
}

func TestDescribeFiltersAndHides(t *testing.T) {
	a := sandbox.New()
	a.Instance(sandbox.Owned("a"))
	a.Instance(sandbox.Shared("b"), sandbox.State("stopped"))
	a.Instance(sandbox.Owned("c"), sandbox.Managed())
	a.Instance(sandbox.Owned("d"), sandbox.In(sandbox.Europe))
	for name, c := range map[string]struct {
		input ec2.DescribeInstancesInput
		want  int
	}{
		"usual":     {ec2.DescribeInstancesInput{}, 2},
		"managed":   {ec2.DescribeInstancesInput{IncludeManagedResources: new(true)}, 3},
		"state":     {ec2.DescribeInstancesInput{Filters: filter("instance-state-name", "running")}, 1},
		"wildcard":  {ec2.DescribeInstancesInput{Filters: filter("tag-key", "kubernetes.io/*/?")}, 2},
		"case":      {ec2.DescribeInstancesInput{Filters: filter("tag-key", "Kubernetes.io/*")}, 0},
		"tag value": {ec2.DescribeInstancesInput{Filters: filter("tag:kubernetes.io/cluster/b", "owned")}, 0},
	} {
		out, err := ec2.NewFromConfig(a.Config()).DescribeInstances(t.Context(), &c.input)
		require.NoError(t, err, name)
		assert.Len(t, out.Reservations, c.want, name)
	}
}

func TestDescribeRefusesWhatEC2Does(t *testing.T) {
	a := sandbox.New()
	id := a.Group("g").ID
	for _, c := range []struct {
		want  string
		input ec2.DescribeSecurityGroupsInput
	}{
		{"ok", ec2.DescribeSecurityGroupsInput{GroupIds: []string{id}}},
		{"InvalidGroup.NotFound", ec2.DescribeSecurityGroupsInput{GroupIds: []string{id, "sg-0"}}},
		{"InvalidParameterCombination", ec2.DescribeSecurityGroupsInput{GroupIds: []string{id}, MaxResults: new(int32(5))}},
		{"InvalidParameterValue", ec2.DescribeSecurityGroupsInput{MaxResults: new(int32(1001))}},
		{"InvalidParameterValue", ec2.DescribeSecurityGroupsInput{Filters: filter("groupid", id)}},
		{"InvalidParameterValue", ec2.DescribeSecurityGroupsInput{NextToken: new("DescribeVpcs/1")}},
		{"FilterLimitExceeded", ec2.DescribeSecurityGroupsInput{Filters: filter("group-id", make([]string, 201)...)}},
	} {
		assert.Equal(t, c.want, outcome(ec2.NewFromConfig(a.Config()).DescribeSecurityGroups(t.Context(), &c.input)))
	}
}

func TestWhatStopsAGroupsDeletion(t *testing.T) {
	type account = *sandbox.Account
	type group = *sandbox.Resource
	for name, c := range map[string]struct {
		use   func(account, group)
		stops bool
	}{
		"stopped instance":    {func(a account, g group) { a.Instance(sandbox.Using(g), sandbox.State("stopped")) }, true},
		"hidden interface":    {func(a account, g group) { a.Interface(sandbox.Using(g), sandbox.Managed()) }, true},
		"neighbour's rule":    {func(a account, g group) { a.Egress(a.Group("other"), "all", g.ID) }, true},
		"own rule":            {func(a account, g group) { a.Ingress(g, "all", g.ID) }, true},
		"association":         {func(a account, g group) { a.Associate(g, a.VPC("other", "10.1.0.0/16")) }, true},
		"terminated instance": {func(a account, g group) { a.Instance(sandbox.Using(g), sandbox.State("terminated")) }, false},
		"template":            {func(a account, g group) { a.Template("t", sandbox.Using(g)) }, false},
		"peered VPC":          {func(a account, g group) { a.PeerReference(g) }, false},
	} {
		a := sandbox.New()
		g := a.Group("g")
		c.use(a, g)
		got := outcome(ec2.NewFromConfig(a.Config()).DeleteSecurityGroup(t.Context(), &ec2.DeleteSecurityGroupInput{GroupId: &g.ID}))
		assert.Equal(t, c.stops, got == "DependencyViolation", name)
		assert.Equal(t, c.stops, a.Exists(g), name)
	}
}

func TestRulesAreCanonicalUniqueAndLimited(t *testing.T) {
	a := sandbox.New()
	g := a.Group("g")
	authorize := func(cidr string) string {
		input := &ec2.AuthorizeSecurityGroupIngressInput{GroupId: &g.ID, IpPermissions: ssh(cidr)}
		return outcome(ec2.NewFromConfig(a.Config()).AuthorizeSecurityGroupIngress(t.Context(), input))
	}
	assert.Equal(t, "ok", authorize("1.2.3.4/0"))
	assert.Equal(t, "InvalidPermission.Duplicate", authorize(sandbox.World))
	assert.Equal(t, "InvalidParameterValue", authorize("::/0"))
	a.Ingress(g, "tcp/443", a.PrefixList("two", "10.0.0.0/8 11.0.0.0/8").ID)
	for i := range 57 {
		require.Equal(t, "ok", authorize(fmt.Sprintf("10.0.0.%d/32", i)))
	}
	assert.Equal(t, "RulesPerSecurityGroupLimitExceeded", authorize("10.0.1.0/24"))
}

func TestRevokeOfNothingSucceedsOnlyInADefaultVPC(t *testing.T) {
	a := sandbox.New()
	usual, other := a.Group("g"), a.Group("g", sandbox.Using(a.VPC("other", "10.0.0.0/16")))
	revoke := func(input ec2.RevokeSecurityGroupIngressInput) string {
		return outcome(ec2.NewFromConfig(a.Config()).RevokeSecurityGroupIngress(t.Context(), &input))
	}
	assert.Equal(t, "ok", revoke(ec2.RevokeSecurityGroupIngressInput{GroupId: &usual.ID, IpPermissions: ssh(sandbox.World)}))
	assert.Equal(t, "InvalidPermission.NotFound", revoke(ec2.RevokeSecurityGroupIngressInput{GroupId: &other.ID, IpPermissions: ssh(sandbox.World)}))

	in, out := a.Ingress(usual, "tcp/22", sandbox.World), usual.Rules[0]
	byID := ec2.RevokeSecurityGroupIngressInput{GroupId: &usual.ID, SecurityGroupRuleIds: []string{in.ID, out.ID}}
	assert.Equal(t, "InvalidSecurityGroupRuleId.NotFound", revoke(byID))
	assert.Len(t, a.Current(usual).Rules, 2)
}

func TestRetriedTemplateCreationMakesOneTemplate(t *testing.T) {
	a := sandbox.New()
	a.After(sandbox.Times(1, sandbox.TimeOut))
	create := func() string {
		return outcome(ec2.NewFromConfig(a.Config()).CreateLaunchTemplate(t.Context(), &ec2.CreateLaunchTemplateInput{
			LaunchTemplateName: new("nodes"), LaunchTemplateData: &types.RequestLaunchTemplateData{ImageId: new("ami-1")},
		}))
	}
	assert.Equal(t, "ok", create())
	assert.Equal(t, "InvalidLaunchTemplateName.AlreadyExistsException", create())
	require.Len(t, a.All(snapshot.KindTemplate), 1)
	assert.Equal(t, "ami-1", *a.Find(snapshot.KindTemplate, "nodes").Versions[0].Data.ImageId)
}
