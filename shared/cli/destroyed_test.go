package cli

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	eventtypes "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/ledger/dynamostore"
	"github.com/clustersweep/clustersweep/shared/ledger/storetest"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

const failedInstall = "poc1221-9q8l5"

// afterFailedInstall has a ten-minute-old bootstrap profile that holds the customer's role.
func afterFailedInstall(t *testing.T) (*terminal, *sandbox.Account, *sandbox.Resource) {
	t.Helper()
	a := sandbox.New()
	leak := a.Profile(failedInstall+"-bootstrap-profile", sandbox.Age(10*time.Minute), sandbox.Using(a.Role("customer-role")))
	return newTerminal(t).useAWS(a.Config(), a), a, leak
}

func TestDestroyedRemovesThatClustersLeakAndNothingElse(t *testing.T) {
	u, a, leak := afterFailedInstall(t)
	a.Profile("other-b2c4d-worker-profile")
	result := u.run("destroyed", failedInstall, "--yes")
	require.Equal(t, exitDone, result.code, result.stderr)
	assert.False(t, a.Exists(leak))
	assert.Equal(t, []string{"RemoveRoleFromInstanceProfile", "DeleteInstanceProfile"}, a.Writes())

	again := u.run("destroyed", failedInstall, "--yes")
	assert.Contains(t, again.stdout, "Nothing of "+failedInstall+" is left")
	assert.NotContains(t, again.stderr, "--cluster", "that flag was not given")
}

func TestDestroyedNamesALivingInstanceAndItsReportIsVoid(t *testing.T) {
	u, a, _ := afterFailedInstall(t)
	group := a.Group(failedInstall+"-node", sandbox.Owned(failedInstall), sandbox.In(sandbox.Europe))
	a.Ingress(group, "tcp/10250", sandbox.World)
	instance := a.Instance(sandbox.Owned(failedInstall), sandbox.State("stopped"), sandbox.Using(group))
	result := u.run("destroyed", failedInstall, "--yes")
	assert.Equal(t, exitDone, result.code)
	assert.Contains(t, result.stdout, instance.ID)

	a.Remove(instance)
	a.Advance(time.Minute)
	u.run("clean", "--yes")
	assert.NotContains(t, a.Writes(), "DeleteInstanceProfile")
}

func TestDestroyedRecordsNoReportUnlessItMayAct(t *testing.T) {
	u, a, leak := afterFailedInstall(t)
	assert.Equal(t, exitUsage, u.run("destroyed", failedInstall).code, "there is nobody to ask")
	dry := u.run("destroyed", failedInstall, "--dry-run")
	assert.Contains(t, dry.stdout, "1 resource to remove")

	u.run("clean", "--yes")
	assert.True(t, a.Exists(leak))
}

func TestDestroyedEndsAHostedCluster(t *testing.T) {
	a := sandbox.New()
	cluster := a.Begin(sandbox.HyperShift, "hosted-x7k2p")
	u := newTerminal(t).useAWS(a.Config(), a)
	u.run("clean", "--yes")
	require.Empty(t, a.Writes())
	a.Advance(time.Minute)
	u.run("destroyed", cluster.ID, "--yes")
	assert.Empty(t, cluster.Remaining())
}

func TestDestroyedReportsCcoctlsResourcesOnlyByName(t *testing.T) {
	u, a, _ := afterFailedInstall(t)
	role := a.Role("poc-openshift-ingress-operator-cloud-credentials", sandbox.Tags{"openshift.io/cloud-credential-operator/poc": "owned"},
		sandbox.Trusting(sandbox.TrustOf("Federated", "arn:aws:iam::"+a.ID+":oidc-provider/poc-oidc.s3.amazonaws.com")))
	assert.NotContains(t, u.run("destroyed", failedInstall, "--yes").stdout, role.Name)
	assert.Contains(t, u.run("destroyed", failedInstall, "--yes", "--ccoctl-name", "poc").stdout, role.Name)
	assert.True(t, a.Exists(role))
}

func TestDestroyedRefusesInputThatNamesNoCluster(t *testing.T) {
	result := newTerminal(t).piping("INFO Time elapsed: 3m\n").run("destroyed", "-", "--yes")
	assert.Equal(t, exitUsage, result.code)
	assert.Contains(t, result.stderr, "standard input")
}

// publishTarget is a stack with a table and a bus.
type publishTarget struct {
	*terminal
	account *sandbox.Account
	ledger  *ledger.Ledger
	entries []eventtypes.PutEventsRequestEntry
}

func newPublishTarget(t *testing.T) *publishTarget {
	t.Helper()
	u, a, _ := afterFailedInstall(t)
	table := storetest.NewDynamo().Client()
	book, err := ledger.Open(t.Context(), dynamostore.New(table, "ledger"))
	require.NoError(t, err)
	p := &publishTarget{terminal: u, account: a, ledger: book}
	sandbox.Handle(a, func(_ *sandbox.Call, in *dynamodb.GetItemInput) (*dynamodb.GetItemOutput, error) {
		return table.GetItem(t.Context(), in)
	})
	sandbox.Handle(a, func(_ *sandbox.Call, in *dynamodb.PutItemInput) (*dynamodb.PutItemOutput, error) {
		return table.PutItem(t.Context(), in)
	})
	sandbox.Handle(a, func(*sandbox.Call, *cloudformation.DescribeStacksInput) (*cloudformation.DescribeStacksOutput, error) {
		return &cloudformation.DescribeStacksOutput{Stacks: []cfntypes.Stack{{Outputs: []cfntypes.Output{
			{OutputKey: new(deployment.OutputTable), OutputValue: new("ledger")}, {OutputKey: new(deployment.OutputBus), OutputValue: new("bus")},
		}}}}, nil
	})
	sandbox.Handle(a, func(*sandbox.Call, *eventbridge.DescribeEventBusInput) (*eventbridge.DescribeEventBusOutput, error) {
		return &eventbridge.DescribeEventBusOutput{}, nil
	})
	sandbox.Handle(a, func(_ *sandbox.Call, in *eventbridge.PutEventsInput) (*eventbridge.PutEventsOutput, error) {
		assert.True(t, p.reported(), "the report comes before the event")
		p.entries = append(p.entries, in.Entries...)
		return &eventbridge.PutEventsOutput{Entries: []eventtypes.PutEventsResultEntry{{EventId: new("1")}}}, nil
	})
	return p
}

func (p *publishTarget) reported() bool {
	row, err := p.ledger.Reports(p.account.ID).Get(p.ctx, failedInstall)
	require.NoError(p.t, err)
	return row.Value.ByPerson
}

func TestDestroyedPublishLeavesTheWorkToTheDeployment(t *testing.T) {
	p := newPublishTarget(t)
	result := p.run("destroyed", failedInstall, "--publish")
	require.Equal(t, exitDone, result.code, result.stderr)
	require.Len(t, p.entries, 1)
	assert.Equal(t, "bus", aws.ToString(p.entries[0].EventBusName))
	assert.JSONEq(t, `{"account":"123456789012","cluster":"poc1221-9q8l5"}`, aws.ToString(p.entries[0].Detail))
	assert.Len(t, p.account.All(snapshot.KindProfile), 1)
}

func TestDestroyedPublishFailsWithoutItsBus(t *testing.T) {
	p := newPublishTarget(t)
	p.account.Before(sandbox.On("DescribeEventBus", func(*sandbox.Call) error { return sandbox.Error("ResourceNotFoundException", "no bus") }))
	result := p.run("destroyed", failedInstall, "--publish")
	assert.Equal(t, exitFailed, result.code)
	assert.Contains(t, result.stderr, "lost its bus")
	assert.False(t, p.reported())
}

func TestDestroyedPublishFailsWhenItsEntryIsRefused(t *testing.T) {
	p := newPublishTarget(t)
	sandbox.Handle(p.account, func(*sandbox.Call, *eventbridge.PutEventsInput) (*eventbridge.PutEventsOutput, error) {
		return &eventbridge.PutEventsOutput{FailedEntryCount: 1, Entries: []eventtypes.PutEventsResultEntry{{ErrorCode: new("InternalFailure")}}}, nil
	})
	result := p.run("destroyed", failedInstall, "--publish")
	assert.Equal(t, exitFailed, result.code)
	assert.Contains(t, result.stderr, "the next sweep")
}
