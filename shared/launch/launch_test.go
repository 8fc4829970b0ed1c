package launch

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/finding"
)

const (
	samples    = "../../events/samples"
	emptyGroup = "Value () for parameter groupId is invalid. The value cannot be empty"
)

type awsError struct{ code, message string }

var knownErrors = map[awsError]finding.Code{
	{"InvalidParameterValue", emptyGroup}:                                                                                               finding.LaunchEmptyGroupID,
	{"InvalidGroup.NotFound", "The security group 'sg-0ab1' does not exist in VPC 'vpc-0cd2'"}:                                          finding.LaunchGroupNotFound,
	{"InvalidParameter", "Security group sg-0ab1 and subnet subnet-0ef3 belong to different networks."}:                                 finding.LaunchGroupWrongVPC,
	{"InvalidParameterCombination", "The parameter groupName cannot be used with the parameter subnet"}:                                 finding.LaunchGroupNameWithSubnet,
	{"InvalidParameterValue", "Value (p) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name"}:          finding.LaunchProfileNotFound,
	{"UnauthorizedOperation", "You are not authorized to perform this operation."}:                                                      finding.LaunchMissingPermission,
	{"UnauthorizedOperation", "User: arn:u is not authorized to perform: iam:PassRole with an explicit deny in a permissions boundary"}: finding.LaunchExplicitDeny,
	{"Unsupported", "Your requested instance type (r5.large) is not supported in your requested Availability Zone (us-east-1e)."}:       finding.LaunchTypeNotInZone,
	{"VolumeTypeNotAvailableInZone", "The requested volume type 'gp3' is not available in this zone."}:                                  finding.LaunchVolumeTypeNotInZone,
	{"InsufficientInstanceCapacity", "We currently do not have sufficient r5.large capacity."}:                                          finding.LaunchCapacity,
	{"InsufficientFreeAddressesInSubnet", "There are not enough free addresses in subnet 'subnet-0ef3' for that."}:                      finding.LaunchSubnetFull,
	{"MaxSpotInstanceCountExceeded", "Max spot instance count exceeded"}:                                                                finding.LaunchQuota,
	{"RequestLimitExceeded", "Request limit exceeded."}:                                                                                 finding.LaunchThrottled,
	{"InvalidKMSKey.InvalidState", "The KMS key provided is in an incorrect state"}:                                                     finding.LaunchKMS,
	{"InvalidAMIID.NotFound", "The image id '[ami-0ab1]' does not exist"}:                                                               finding.LaunchUnknown,
}

func failedRun(id, cluster string, e awsError) events.Event {
	return events.Event{
		ID: id, Account: "123456789012", Region: "us-east-1", Source: ec2Calls, Name: runInstances, ErrorCode: e.code, ErrorMessage: e.message,
		Request: json.RawMessage(`{"tagSpecificationSet":{"items":{"tags":{"key":"kubernetes.io/cluster/` + cluster + `","value":"owned"}}}}`),
	}
}

func findingsOf(t *Tally) (findings []finding.Finding) {
	for _, c := range t.Cases() {
		findings = append(findings, c.Finding(Facts{}))
	}
	return findings
}

func diagnoseEvents(t *testing.T, all ...events.Event) []finding.Finding {
	t.Helper()
	var tally Tally
	for _, event := range all {
		failures, err := FromEvent(event)
		require.NoError(t, err)
		tally.Add(failures...)
	}
	return findingsOf(&tally)
}

func TestEveryLaunchCodeHasAnErrorThatGivesIt(t *testing.T) {
	codes := slices.DeleteFunc(finding.Codes(), func(c finding.Code) bool { return c.Family() != "launch" })
	assert.ElementsMatch(t, codes, slices.Collect(maps.Values(knownErrors)))
	for e, want := range knownErrors {
		detail := fmt.Sprintf(`{"AutoScalingGroupName":"g","StatusMessage":%q}`, e.message+" Launching EC2 instance failed.")
		response := fmt.Sprintf(`{"CreateFleetResponse":{"errorSet":{"item":{"errorCode":%q,"errorMessage":%q}}}}`, e.code, e.message)
		for _, event := range []events.Event{
			failedRun("1", "shop", e),
			{Source: ec2Calls, Name: createFleet, Response: json.RawMessage(response)},
			{Source: "aws.autoscaling", DetailType: scalingFailed, Detail: json.RawMessage(detail)},
		} {
			findings := diagnoseEvents(t, event)
			require.Len(t, findings, 1, e)
			assert.Equal(t, want, findings[0].Code, e)
			assert.NotEmpty(t, findings[0].Fix)
			assert.NotEmpty(t, findings[0].Resource.Label())
			assert.Contains(t, findings[0].Evidence[0], e.message)
		}
	}
}

func TestOtherWordingsNeedNoErrorCode(t *testing.T) {
	for message, want := range map[string]finding.Code{
		"The security group ID 'sg-0ab1' does not exist":                                  finding.LaunchGroupNotFound,
		"The volume type gp3 is not supported in your requested Availability Zone (a-1b)": finding.LaunchVolumeTypeNotInZone,
		"The parameter iops is not supported for the volume type gp2":                     finding.LaunchUnknown,
		"Your Spot request price of 0.01 is lower than the minimum":                       finding.LaunchCapacity,
		"You have exceeded your maximum gp3 storage limit of 50 TiB in this region.":      finding.LaunchQuota,
		"Invalid KmsKeyId arn:aws:kms:us-east-1:123456789012:key/1":                       finding.LaunchKMS,
	} {
		assert.Equal(t, want, causeOf("", strings.ToLower(message)).code, message)
	}
}

func TestARecordWithoutItsSourceIsStillALaunch(t *testing.T) {
	assert.Len(t, diagnoseEvents(t, events.Event{Name: runInstances, ErrorCode: "VcpuLimitExceeded"}), 1)
	assert.Empty(t, diagnoseEvents(t, events.Event{Source: "appstream.amazonaws.com", Name: createFleet, ErrorCode: "LimitExceeded"}))
}

func TestWhatIsNoFailureIsSilent(t *testing.T) {
	probe := failedRun("1", "shop", awsError{"UnauthorizedOperation", "You are not authorized to perform this operation."})
	probe.Request = json.RawMessage(`{"dryRun":true}`)
	assert.Empty(t, diagnoseEvents(t, probe,
		failedRun("2", "shop", awsError{}), failedRun("3", "shop", awsError{"DryRunOperation", "Request would have succeeded"}),
		events.Event{Source: ec2Calls, Name: "DescribeSubnets", ErrorCode: "UnauthorizedOperation"},
		events.Event{Source: ec2Calls, Name: createFleet, Response: json.RawMessage(
			`{"CreateFleetResponse":{"fleetInstanceSet":{"item":{"instanceIds":{"item":"i-1"}}},"errorSet":{"item":{"errorCode":"UnfulfillableCapacity"}}}}`)},
	))
}

func TestAPartlyFilledFleetFails(t *testing.T) {
	assert.Len(t, diagnoseEvents(t, events.Event{
		Source: ec2Calls, Name: createFleet, Request: json.RawMessage(`{"CreateFleetRequest":{"TargetCapacitySpecification":{"TotalTargetCapacity":3}}}`),
		Response: json.RawMessage(`{"CreateFleetResponse":{"fleetInstanceSet":{"item":{"instanceIds":{"item":["i-1","i-2"]}}},"errorSet":{"item":{"errorCode":"X"}}}}`),
	}), 1)
}

func TestAMalformedRequestDoesNotHideItsFailure(t *testing.T) {
	event := failedRun("1", "shop", awsError{"InvalidParameterValue", emptyGroup})
	event.Request = json.RawMessage(`{"instanceType":7}`)
	failures, err := FromEvent(event)
	require.Error(t, err)
	assert.Len(t, failures, 1)
}

func TestGrouping(t *testing.T) {
	own, regional := awsError{"InvalidParameterValue", emptyGroup}, awsError{"InsufficientInstanceCapacity", "Insufficient capacity."}
	elsewhere := failedRun("6", "shop", regional)
	elsewhere.Region = "eu-west-1"
	all := []events.Event{
		failedRun("1", "shop", own), failedRun("1", "shop", own), failedRun("2", "shop", own), failedRun("3", "lab", own),
		failedRun("4", "shop", regional), failedRun("5", "lab", regional), elsewhere,
		failedRun("7", "shop", awsError{"Odd", "token 1a is odd"}), failedRun("8", "shop", awsError{"Odd", "token 2b is odd"}),
		failedRun("9", "shop", awsError{"Odd", "the moon is full"}),
	}
	findings := diagnoseEvents(t, all...)
	var got []string
	for _, f := range findings {
		got = append(got, fmt.Sprint(f.Region, " ", f.Code, " ", cmp.Or(f.Cluster, "-"), " ", f.Count))
	}
	assert.Equal(t, []string{
		"eu-west-1 launch/capacity - 1", "us-east-1 launch/capacity - 2", "us-east-1 launch/empty-group-id lab 1",
		"us-east-1 launch/empty-group-id shop 2", "us-east-1 launch/unknown shop 1", "us-east-1 launch/unknown shop 2",
	}, got)
	assert.Contains(t, findings[1].Evidence, "clusters: lab, shop")
	slices.Reverse(all)
	assert.Equal(t, findings, diagnoseEvents(t, all...))
}

func TestATallyIsBounded(t *testing.T) {
	var tally Tally
	failure := Failure{Message: emptyGroup}.classified()[0]
	for i := range MaxCases + 5 {
		failure.Cluster = strconv.Itoa(i)
		tally.Add(failure)
	}
	assert.Len(t, tally.Cases(), MaxCases)
	assert.Equal(t, 5, tally.Overflow)
}

func TestOnlyDeathsOnAKeyAreFailures(t *testing.T) {
	for reason, want := range map[awsError]int{
		{"Client.InternalError", "Client.InternalError: Client error on launch"}:                   1,
		{"Client.InvalidKMSKey.InvalidState", "Client.InvalidKMSKey.InvalidState: It is disabled"}: 1,
		{"Client.UserInitiatedShutdown", "Client.UserInitiatedShutdown: User initiated shutdown"}:  0,
	} {
		assert.Len(t, FromDeath(Failure{ErrorCode: reason.code, Message: reason.message}), want, reason)
	}
}

func TestSamples(t *testing.T) {
	var in Input
	paths, err := filepath.Glob(samples + "/launch-*")
	require.NoError(t, err)
	require.NoError(t, in.ReadPaths(t.Context(), paths, nil))
	require.Empty(t, in.Problems)
	var got []string
	for _, c := range in.Tally.Cases() {
		got = append(got, fmt.Sprint(c.Code(), "|", c.Cluster, "|", c.Controller, "|", c.Finding(Facts{}).Resource.Label(), "|", c.Count))
		assert.Equal(t, time.October, c.Time.Month())
	}
	assert.Equal(t, []string{
		"launch/empty-group-id|shop-7xk2p|Cluster API|subnet-0aa11bb22cc33dd44|1",
		"launch/kms||Auto Scaling|nodes-us-east-1a.lab.example.com|1",
		"launch/profile-not-found|shop-7xk2p|the Machine API|shop-7xk2p-worker-profile|1",
		"launch/subnet-full|batch|Karpenter|subnet-0ee55ff66aa77bb88|1",
	}, got)
}

func readInput(t testing.TB, text string) *Input {
	t.Helper()
	in := &Input{}
	require.NoError(t, in.ReadPaths(t.Context(), nil, strings.NewReader(text)))
	return in
}

func TestInputThatIsNeitherJSONNorALogIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"EVENTS\t{\"eventVersion\":\"1.10\",\"eventName\":\"RunInstances\"}": "not as JSON",
		"User name,Event time,Event source,Event name\n":                     "not as JSON",
		" \n":                               "it is empty",
		"PK\x03\x04\x00":                    "not text",
		`{"name":"a package"}`:              "neither a CloudTrail record",
		strings.Repeat("x", MaxLineBytes+1): "longer than the limit",
	} {
		assert.Contains(t, strings.Join(readInput(t, text).Problems, ""), want)
	}
}

func FuzzInput(f *testing.F) {
	paths, err := filepath.Glob(samples + "/launch-*")
	require.NoError(f, err)
	for _, path := range paths {
		sample, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(string(sample))
	}
	for _, log := range logs {
		f.Add(log.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, found := range findingsOf(&readInput(t, text).Tally) {
			assert.Equal(t, "launch", found.Code.Family())
			assert.Positive(t, found.Count)
			assert.Less(t, len(found.Summary), 2*maxMessage)
		}
	})
}

func BenchmarkInput(b *testing.B) {
	sample, err := os.ReadFile(samples + "/launch-empty-group-id.json")
	require.NoError(b, err)
	const quiet = `I1005 09:14:02.189091 1 awsmachine_controller.go:710] "Reconciling AWSMachine" controller="awsmachine" namespace="capi"` + "\n"
	for name, text := range map[string]string{
		"failures": strings.Repeat(string(sample), 2000), "log": strings.Repeat(strings.Repeat(quiet, 99)+logs["SDK v1"].text+"\n", 200),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				require.Len(b, readInput(b, text).Tally.Cases(), 1)
			}
		})
	}
}
