package sandbox_test

import (
	"context"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/organizations"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// outcome is AWS's error code for a call, or ok.
func outcome[Output any](_ Output, err error) string {
	switch {
	case err == nil:
		return "ok"
	case cloud.Code(err) != "":
		return cloud.Code(err)
	}
	return err.Error()
}

func getRole(ctx context.Context, a *cloud.Account, name string) string {
	return outcome(cloud.Client(a, "", iam.NewFromConfig).GetRole(ctx, &iam.GetRoleInput{RoleName: &name}))
}

func TestCredentialsChooseTheAccount(t *testing.T) {
	home := sandbox.New()
	member := home.Member("222222222222", "ou-near", "ou-far")
	member.Role("only-there")

	connected, err := cloud.Connect(t.Context(), home.Config(), 1)
	require.NoError(t, err)
	assert.Equal(t, sandbox.AccountID, connected.ID)
	assert.Equal(t, "NoSuchEntity", getRole(t.Context(), connected, "only-there"))
	assert.Equal(t, "ok", getRole(t.Context(), connected.Assume(member.ID, "ops/reader"), "only-there"))
	assert.Equal(t, "arn:aws:sts::222222222222:assumed-role/reader/clustersweep", member.Calls()[0].Caller)
	assert.Equal(t, "AccessDenied", getRole(t.Context(), connected.Assume("333333333333", "reader"), "only-there"))

	cfg := home.Config()
	cfg.Credentials = credentials.NewStaticCredentialsProvider("wrong", "wrong", "")
	assert.Equal(t, "InvalidClientTokenId", outcome(cloud.Connect(t.Context(), cfg, 1)))
}

func TestOrganizationIsListedFromTheRootDown(t *testing.T) {
	home := sandbox.New()
	home.Member("222222222222", "ou-near", "ou-far")
	client := organizations.NewFromConfig(home.Config())

	roots, err := client.ListRoots(t.Context(), &organizations.ListRootsInput{})
	require.NoError(t, err)
	parent := roots.Roots[0].Id
	for _, want := range []string{"ou-far", "ou-near"} {
		units, err := client.ListOrganizationalUnitsForParent(t.Context(), &organizations.ListOrganizationalUnitsForParentInput{ParentId: parent})
		require.NoError(t, err)
		require.Len(t, units.OrganizationalUnits, 1)
		parent = units.OrganizationalUnits[0].Id
		assert.Equal(t, want, *parent)
	}
	accounts, err := client.ListAccountsForParent(t.Context(), &organizations.ListAccountsForParentInput{ParentId: parent})
	require.NoError(t, err)
	require.Len(t, accounts.Accounts, 1)
	assert.Equal(t, "222222222222", *accounts.Accounts[0].Id)
}

func TestUnknownOperationFailsUntilItIsHandled(t *testing.T) {
	a := sandbox.New()
	client, input := sqs.NewFromConfig(a.Config()), &sqs.SendMessageInput{QueueUrl: new("q"), MessageBody: new("hello")}
	assert.Equal(t, "InvalidAction", outcome(client.SendMessage(t.Context(), input)))

	sandbox.Handle(a, func(_ *sandbox.Call, in *sqs.SendMessageInput) (*sqs.SendMessageOutput, error) {
		return &sqs.SendMessageOutput{MessageId: in.MessageBody}, nil
	})
	sent, err := client.SendMessage(t.Context(), input)
	require.NoError(t, err)
	assert.Equal(t, "hello", *sent.MessageId)
	assert.ErrorContains(t, func() error { _, err := client.SendMessage(t.Context(), &sqs.SendMessageInput{}); return err }(), "missing required field")
}

func TestFaultsMeetTheClientsRetryer(t *testing.T) {
	for name, c := range map[string]struct {
		hook     sandbox.Hook
		want     string
		attempts int
	}{
		"passing throttle": {sandbox.Times(4, sandbox.Throttle), "ok", 5},
		"lasting throttle": {sandbox.Throttle, "Throttling", 10},
		"denial":           {sandbox.Deny, "AccessDenied", 1},
		"timeout":          {sandbox.TimeOut, "i/o timeout", 3},
		"other operation":  {sandbox.On("DeleteRole", sandbox.Deny), "ok", 1},
	} {
		t.Run(name, func(t *testing.T) {
			a := sandbox.New()
			a.Role("r")
			remove := a.Before(c.hook)
			assert.Contains(t, getRole(t.Context(), a.Cloud(), "r"), c.want)
			assert.Len(t, a.Calls(), c.attempts)
			remove()
			assert.Equal(t, "ok", getRole(t.Context(), a.Cloud(), "r"))
		})
	}
}

func TestLostAnswerStillTakesEffect(t *testing.T) {
	a := sandbox.New()
	role := a.Role("r")
	a.After(sandbox.Times(1, sandbox.TimeOut))
	assert.Equal(t, "NoSuchEntity", outcome(iam.NewFromConfig(a.Config()).DeleteRole(t.Context(), &iam.DeleteRoleInput{RoleName: new("r")})))
	assert.False(t, a.Exists(role))
	assert.Equal(t, []string{"DeleteRole", "DeleteRole"}, a.Writes())
}

func TestLaggingReadsSeeThePast(t *testing.T) {
	a := sandbox.New()
	a.SetLag(10 * time.Second)
	a.Remove(a.Role("old"))
	a.Role("new", sandbox.Age(0))
	assert.Equal(t, "ok", getRole(t.Context(), a.Cloud(), "old"))
	assert.Equal(t, "NoSuchEntity", getRole(t.Context(), a.Cloud(), "new"))
	a.Sleep(10 * time.Second)
	assert.Equal(t, "NoSuchEntity", getRole(t.Context(), a.Cloud(), "old"))
	assert.Equal(t, "ok", getRole(t.Context(), a.Cloud(), "new"))
}

func TestDisabledRegionRefusesCredentials(t *testing.T) {
	client := cloud.Client(sandbox.New().Cloud(), "ap-east-1", ec2.NewFromConfig)
	assert.Equal(t, "AuthFailure", outcome(client.DescribeInstances(t.Context(), nil)))
}

func TestDumpIgnoresIDsButNotContent(t *testing.T) {
	build := func(shiftIDs bool, traffic string) []string {
		a := sandbox.New()
		if shiftIDs {
			a.Remove(a.Group("scratch"))
		}
		group := a.Group("g")
		a.Ingress(group, traffic, group.ID)
		a.Template("t", sandbox.Using(group, a.Profile("p", sandbox.Using(a.Role("r")))))
		return a.Dump()
	}
	assert.Equal(t, build(false, "tcp/22"), build(true, "tcp/22"))
	assert.NotEqual(t, build(false, "tcp/22"), build(false, "tcp/23"))
	assert.Contains(t, build(false, "tcp/22"), "security-group g in tcp/22-22 g")
}

func TestDestroyLeavesOnlyWhatLeaks(t *testing.T) {
	a := sandbox.New()
	c := a.Install(sandbox.Terraform, "poc-9q8l5", sandbox.In(sandbox.Europe))
	c.Destroy(c.Part("poc-9q8l5-bootstrap-profile"), c.Part("poc-9q8l5-worker-sg"))

	assert.Empty(t, c.Remaining(snapshot.KindRole))
	require.Len(t, c.Remaining(snapshot.KindProfile), 1)
	assert.Empty(t, c.Remaining(snapshot.KindProfile)[0].Uses)
	require.Len(t, c.Remaining(snapshot.KindGroup), 1)
	assert.Len(t, c.Remaining(snapshot.KindGroup)[0].Rules, 1, "only the default egress rule")
	for _, instance := range c.Remaining(snapshot.KindInstance) {
		assert.Equal(t, "terminated", instance.State)
		assert.Equal(t, sandbox.Europe, instance.Region)
	}
}

func BenchmarkCall(b *testing.B) {
	a := sandbox.New()
	a.Install(sandbox.OpenShift, "prod-b4m9z")
	client := ec2.NewFromConfig(a.Config())
	for b.Loop() {
		_, err := client.DescribeInstances(b.Context(), nil)
		require.NoError(b, err)
		a.ForgetCalls()
	}
}
