// Package patterns says, as EventBridge rule patterns, which events reach which function.
// No event matches two rules, so none is forwarded or handled twice.
package patterns

import (
	"encoding/json"

	"github.com/clustersweep/clustersweep/shared/deployment"
)

// CallType is the detail type of a CloudTrail record on a bus.
const CallType = "AWS API Call via CloudTrail"

// Rule sends the events that match its pattern to a function.
type Rule struct {
	// Name is unique, and fit for a rule's name.
	Name        string
	Function    string
	Description string
	Pattern     Pattern
	// Forwarded rules are also put on every default bus, to send their events to the home bus.
	Forwarded bool
	// Reads is set when read-only calls must match too. That takes the state
	// ENABLED_WITH_ALL_CLOUDTRAIL_MANAGEMENT_EVENTS, on both sides of a forward.
	Reads bool
}

// Rules lists every rule. Those of the access-denied function apply only where it is deployed.
func Rules() []Rule {
	return []Rule{
		{
			Name: "profile-created", Function: deployment.ProfileCreated, Forwarded: true,
			Description: "An instance profile was created",
			Pattern:     calls(oneOf("aws.iam"), succeeded("CreateInstanceProfile")),
		},
		{
			Name: "group-changed", Function: deployment.GroupChanged, Forwarded: true,
			Description: "A security group was created, or an ingress rule was added or changed",
			Pattern: calls(oneOf("aws.ec2"),
				succeeded("CreateSecurityGroup", "AuthorizeSecurityGroupIngress", "ModifySecurityGroupRules")),
		},
		{
			Name: "teardown", Function: deployment.ClusterDestroyed, Forwarded: true,
			Description: "Something that a cluster may own was deleted",
			Pattern: calls(oneOf("aws.ec2", "aws.iam", "aws.eks", "aws.cloudformation", "aws.tagging", "aws.tag"), succeeded(
				"TerminateInstances", "DeleteSecurityGroup", "DeleteInstanceProfile", "DeleteRole",
				"DeleteCluster", "DeleteStack", "UntagResources")),
		},
		{
			Name: "destroy-reported", Function: deployment.ClusterDestroyed,
			Description: "A person reported a cluster destroyed",
			Pattern:     Fields{"source": oneOf(deployment.EventSource), "detail-type": oneOf(deployment.DestroyedType)},
		},
		{
			Name: "launch-error", Function: deployment.LaunchFailed, Forwarded: true,
			Description: "RunInstances or CreateFleet returned an error",
			Pattern: calls(oneOf("aws.ec2"), Fields{
				"eventName": oneOf(launchCalls()...),
				"errorCode": noneOf("Client.DryRunOperation", "DryRunOperation"),
			}),
		},
		{
			Name: "fleet-error", Function: deployment.LaunchFailed, Forwarded: true,
			Description: "CreateFleet succeeded, but could not launch its instances",
			Pattern: calls(oneOf("aws.ec2"), Fields{
				"eventName": oneOf("CreateFleet"),
				"errorCode": exists(false),
				"responseElements": Fields{"CreateFleetResponse": Fields{"errorSet": Fields{"item": Fields{
					"errorCode": exists(true),
				}}}},
			}),
		},
		{
			Name: "scaling-error", Function: deployment.LaunchFailed, Forwarded: true,
			Description: "A scaling group could not launch an instance",
			Pattern:     Fields{"source": oneOf("aws.autoscaling"), "detail-type": oneOf("EC2 Instance Launch Unsuccessful")},
		},
		{
			Name: "instance-ended", Function: deployment.LaunchFailed, Forwarded: true,
			Description: "An instance is shutting down, as it does at once when it cannot use its KMS key",
			Pattern: Fields{
				"source":      oneOf("aws.ec2"),
				"detail-type": oneOf("EC2 Instance State-change Notification"),
				"detail":      Fields{"state": oneOf("shutting-down")},
			},
		},
		{
			Name: "access-denied", Function: deployment.AccessDenied, Forwarded: true, Reads: true,
			Description: "A call other than a launch was denied",
			Pattern: calls(prefix("aws."), Fields{
				"eventName": noneOf(launchCalls()...),
				"errorCode": oneOf("AccessDenied", "AccessDeniedException", "UnauthorizedOperation", "Client.UnauthorizedOperation"),
			}),
		},
		{
			Name: "probe", Function: deployment.Schedule, Forwarded: true,
			Description: "The test event of clustersweep doctor",
			Pattern:     Fields{"source": oneOf(deployment.EventSource), "detail-type": oneOf(deployment.ProbeType)},
		},
	}
}

// JSON is the pattern as EventBridge takes it.
func (r Rule) JSON() (string, error) {
	text, err := json.Marshal(r.Pattern)
	return string(text), err
}

func launchCalls() []string { return []string{"RunInstances", "CreateFleet"} }

func calls(sources Pattern, detail Fields) Fields {
	return Fields{"source": sources, "detail-type": oneOf(CallType), "detail": detail}
}

func succeeded(names ...string) Fields {
	return Fields{"eventName": oneOf(names...), "errorCode": exists(false)}
}
