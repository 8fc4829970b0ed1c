package cli

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	trailtypes "github.com/aws/aws-sdk-go-v2/service/cloudtrail/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/ledger/boltstore"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

const (
	emptyGroupSample = "../../events/samples/launch-empty-group-id.json"
	noProfileSample  = "../../events/samples/launch-profile-not-found.json"
	fleetSample      = "../../events/samples/launch-fleet-subnet-full.json"
)

type diagnosed struct {
	Findings []finding.Finding
	Gaps     []finding.Gap
}

func (u *terminal) diagnose(wantCode int, args ...string) (result diagnosed) {
	u.t.Helper()
	got := u.run(append([]string{"diagnose", "--output", "json"}, args...)...)
	require.Equal(u.t, wantCode, got.code, got.stderr)
	require.NoError(u.t, json.Unmarshal([]byte(got.stdout), &result))
	return result
}

func launchSample(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestDiagnoseOfflineSelectsAndFails(t *testing.T) {
	u := newTerminal(t)
	assert.Len(t, u.diagnose(exitFailOn, "--offline", "--fail-on", "high", emptyGroupSample, fleetSample).Findings, 2)
	assert.Len(t, u.diagnose(exitDone, "--offline", "--cluster", "shop-*", emptyGroupSample, fleetSample).Findings, 1)
	assert.Empty(t, u.diagnose(exitDone, "--offline", "--regions", "eu-west-1", emptyGroupSample).Findings)
}

func TestDiagnoseNamesABrokenRecordAndExplainsTheRest(t *testing.T) {
	got := newTerminal(t).piping("{\"eventName\":\"Run\n"+launchSample(t, emptyGroupSample)).run("diagnose", "--offline", "--fail-on", "low")
	assert.Equal(t, exitUsage, got.code)
	assert.Contains(t, got.stderr, "standard input: line 1, record 1: not valid JSON")
	assert.Contains(t, got.stdout, "launch/empty-group-id")
}

func TestDiagnoseRefusesContradictions(t *testing.T) {
	for args, want := range map[string]string{
		"--since 2h --offline": "--offline rules out", "--since 2h x.json": "not both", "--since 91d": "at most 90d", "--offline absent.json": "no such file",
	} {
		got := newTerminal(t).run(append([]string{"diagnose"}, strings.Fields(args)...)...)
		assert.Equal(t, exitUsage, got.code, args)
		assert.Contains(t, got.stderr, want)
	}
}

func TestDiagnoseGoesOnWithoutEvidence(t *testing.T) {
	account := sandbox.New()
	u := newTerminal(t).useAWS(account.Config(), account)
	result := u.piping(strings.ReplaceAll(launchSample(t, noProfileSample), account.ID, "999999999999")).diagnose(exitIncomplete)
	require.Len(t, result.Findings, 1)
	assert.Equal(t, "the credentials are for account "+account.ID, result.Gaps[0].Reason)

	account.Before(sandbox.TimeOut)
	result = u.diagnose(exitIncomplete, noProfileSample)
	require.Len(t, result.Findings, 1)
	assert.Contains(t, result.Gaps[0].Fix, "--offline")
}

func TestDiagnoseOwnsUpToOurRemoval(t *testing.T) {
	account, state := sandbox.New(), t.TempDir()
	store, err := boltstore.Open(state)
	require.NoError(t, err)
	book, err := ledger.Open(t.Context(), store)
	require.NoError(t, err)
	require.NoError(t, book.Record(t.Context(), ledger.Entry{Run: "run-1", Account: account.ID, At: account.Now(), State: ledger.Done, Step: plan.Step{
		Action: plan.RemoveProfile, Targets: []snapshot.Resource{{Kind: snapshot.KindProfile, ID: "AIPA1", Name: "shop-7xk2p-worker-profile"}},
	}}))
	result := newTerminal(t).useAWS(account.Config(), account).diagnose(exitDone, "--state", state, noProfileSample)
	assert.Contains(t, result.Findings[0].Fix, "clustersweep undo run-1 --state")
}

func TestDiagnoseSinceReadsEveryRegionsTrailAndDeadInstances(t *testing.T) {
	account, sample := sandbox.New(), launchSample(t, noProfileSample)
	sandbox.Handle(account, func(c *sandbox.Call, in *cloudtrail.LookupEventsInput) (*cloudtrail.LookupEventsOutput, error) {
		assert.Equal(t, account.Now().Add(-2*time.Hour), *in.StartTime)
		switch {
		case c.Region != sandbox.Home:
			return nil, sandbox.Deny(c)
		case *in.LookupAttributes[0].AttributeValue != "RunInstances":
			return &cloudtrail.LookupEventsOutput{}, nil
		case in.NextToken == nil:
			return &cloudtrail.LookupEventsOutput{NextToken: new("more")}, nil
		}
		return &cloudtrail.LookupEventsOutput{Events: []trailtypes.Event{{CloudTrailEvent: &sample}}}, nil
	})
	sandbox.Handle(account, func(*sandbox.Call, *ec2.DescribeInstancesInput) (*ec2.DescribeInstancesOutput, error) {
		return &ec2.DescribeInstancesOutput{Reservations: []types.Reservation{{Instances: []types.Instance{{
			InstanceId: new("i-1"), LaunchTime: new(account.Now()), StateReason: &types.StateReason{Code: new("Client.InvalidKMSKey.InvalidState")},
		}}}}}, nil
	})
	u := newTerminal(t).useAWS(account.Config(), account)
	gaps := u.diagnose(exitIncomplete, "--since", "2h").Gaps
	require.Len(t, gaps, 1)
	assert.Equal(t, sandbox.Europe, gaps[0].Region)

	findings := u.diagnose(exitDone, "--since", "2h", "--ignore-regions", sandbox.Europe).Findings
	require.Len(t, findings, 2)
	assert.Equal(t, finding.LaunchKMS, findings[0].Code)
	assert.Equal(t, "The instance profile does not exist", findings[1].Summary)
}
