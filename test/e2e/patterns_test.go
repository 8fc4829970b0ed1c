//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// testPatterns tries every rule of every template on every event.
func (w *world) testPatterns(t *testing.T) {
	call := func(service, name, errorCode string) envelope {
		return apiCall{service: service, name: name, errorCode: errorCode}.event(homeAccount)
	}
	fleet := func(errorSet string) envelope {
		return apiCall{service: "ec2", name: "CreateFleet", response: `{"CreateFleetResponse": {"errorSet": ` + errorSet + `}}`}.event(homeAccount)
	}
	ours := func(source, detailType string) envelope {
		return newEnvelope(homeAccount, homeRegion, source, detailType, "{}")
	}
	eventsByRule := map[string][]envelope{
		"profile-created": {call("iam", "CreateInstanceProfile", "")},
		"group-changed": {
			call("ec2", "CreateSecurityGroup", ""), call("ec2", "AuthorizeSecurityGroupIngress", ""), call("ec2", "ModifySecurityGroupRules", ""),
		},
		"teardown": {
			call("ec2", "TerminateInstances", ""), call("ec2", "DeleteSecurityGroup", ""), call("iam", "DeleteRole", ""),
			call("iam", "DeleteInstanceProfile", ""), call("eks", "DeleteCluster", ""), call("cloudformation", "DeleteStack", ""),
		},
		"destroy-reported": {ours("clustersweep", "Cluster Destroyed")},
		"launch-error": {
			call("ec2", "RunInstances", "Client.InvalidParameterValue"), call("ec2", "RunInstances", "Client.UnauthorizedOperation"),
			call("ec2", "CreateFleet", "Client.InvalidFleetConfiguration"),
		},
		"fleet-error":    {fleet(`{"item": {"errorCode": "Unfulfillable"}}`), fleet(`{"item": [{"errorCode": "A"}, {"errorCode": "B"}]}`)},
		"scaling-error":  {scalingFailed(homeAccount)},
		"instance-ended": {instanceState(homeAccount, "shutting-down")},
		"access-denied":  {deniedRead().event(homeAccount), call("iam", "CreateInstanceProfile", "AccessDenied")},
		"probe":          {ours("clustersweep", "Probe")},
		"": {
			call("iam", "CreateInstanceProfile", "EntityAlreadyExistsException"), call("iam", "CreateRole", ""),
			call("ec2", "AuthorizeSecurityGroupIngress", "Client.InvalidPermission.Duplicate"), call("ec2", "AuthorizeSecurityGroupEgress", ""),
			call("ec2", "DeleteSecurityGroup", "Client.DependencyViolation"), call("ecs", "DeleteCluster", ""),
			call("ec2", "RunInstances", ""), call("ec2", "RunInstances", "Client.DryRunOperation"), fleet(`""`),
			apiCall{service: "ec2", name: "DescribeVolumes", readOnly: true}.event(homeAccount), instanceState(homeAccount, "running"),
			ours("aws.autoscaling", "EC2 Instance Launch Successful"), ours("clustersweep.alerts", "Probe"), ours("other", "Cluster Destroyed"),
		},
	}
	for _, r := range w.rules {
		name := strings.TrimPrefix(strings.TrimPrefix(r.Name, "clustersweep-"), "forward-")
		assert.NotEmpty(t, eventsByRule[name], "no event is meant to match %s", r.Name)
		for meant, events := range eventsByRule {
			for _, event := range events {
				assert.Equal(t, meant == name, r.matches(t, event), "%s on %s", r.arn, toJSON(event))
			}
		}
	}
}
