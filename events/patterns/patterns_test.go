package patterns_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"quamina.net/go/quamina"

	"github.com/clustersweep/clustersweep/events/patterns"
)

func call(service, name, rest string) string {
	return fmt.Sprintf(`{"source":"aws.%s","detail-type":"AWS API Call via CloudTrail","detail":{"eventName":%q%s}}`, service, name, rest)
}

func failed(code string) string { return `,"errorCode":"` + code + `"` }

func fleet(errorSet string) string {
	return call("ec2", "CreateFleet", `,"responseElements":{"CreateFleetResponse":{"errorSet":`+errorSet+`}}`)
}

func state(name string) string {
	return `{"source":"aws.ec2","detail-type":"EC2 Instance State-change Notification","detail":{"state":"` + name + `"}}`
}

func TestEachEventMatchesItsOneRule(t *testing.T) {
	matcher, err := quamina.New()
	require.NoError(t, err)
	untried := map[string]bool{}
	for _, rule := range patterns.Rules() {
		pattern, err := rule.JSON()
		require.NoError(t, err)
		assert.Less(t, len(pattern), 2048, rule.Name)
		require.NoError(t, matcher.AddPattern(rule.Name, pattern), rule.Name)
		require.NotContains(t, untried, rule.Name)
		untried[rule.Name] = true
	}

	for rule, matching := range map[string][]string{
		"profile-created": {call("iam", "CreateInstanceProfile", "")},
		"group-changed": {
			call("ec2", "CreateSecurityGroup", ""), call("ec2", "AuthorizeSecurityGroupIngress", ""), call("ec2", "ModifySecurityGroupRules", ""),
		},
		"teardown": {
			call("ec2", "TerminateInstances", ""), call("iam", "DeleteRole", ""), call("eks", "DeleteCluster", ""),
			call("cloudformation", "DeleteStack", ""), call("tagging", "UntagResources", ""),
		},
		"destroy-reported": {`{"source":"clustersweep","detail-type":"Cluster Destroyed","detail":{}}`},
		"probe":            {`{"source":"clustersweep","detail-type":"Probe","detail":{}}`},
		"launch-error": {
			call("ec2", "RunInstances", failed("Client.InvalidParameterValue")), call("ec2", "CreateFleet", failed("Client.UnauthorizedOperation")),
		},
		"fleet-error":    {fleet(`{"item":{"errorCode":"UnfulfillableCapacity"}}`), fleet(`{"item":[{"errorCode":"A"},{"errorCode":"B"}]}`)},
		"scaling-error":  {`{"source":"aws.autoscaling","detail-type":"EC2 Instance Launch Unsuccessful","detail":{}}`},
		"instance-ended": {state("shutting-down")},
		"access-denied": {
			call("s3", "ListBuckets", failed("AccessDenied")), call("iam", "DeleteRole", failed("AccessDenied")),
			call("ec2", "DescribeVolumes", failed("Client.UnauthorizedOperation")),
		},
		"": {
			call("iam", "CreateInstanceProfile", failed("EntityAlreadyExistsException")), call("iam", "CreateRole", ""),
			call("ec2", "DeleteSecurityGroup", failed("Client.DependencyViolation")), call("ecs", "DeleteCluster", ""),
			call("ec2", "RevokeSecurityGroupIngress", ""), call("ec2", "RunInstances", ""),
			call("ec2", "RunInstances", failed("Client.DryRunOperation")), fleet(`""`), state("running"),
			`{"source":"clustersweep.alerts","detail-type":"Finding","detail":{}}`,
			`{"source":"other","detail-type":"AWS API Call via CloudTrail","detail":{"eventName":"DeleteRole"}}`,
		},
	} {
		delete(untried, rule)
		for _, event := range matching {
			matches, err := matcher.MatchesForEvent([]byte(event))
			require.NoError(t, err)
			assert.Equal(t, "["+rule+"]", fmt.Sprint(matches), event)
		}
	}
	assert.Empty(t, untried)
}
