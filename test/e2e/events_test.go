//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"
)

const destroyer = "aws-sdk-go/1.50.0 OpenShift/4.x Destroyer/v4.19.0"

// apiCall is what a test says of a CloudTrail record.
type apiCall struct {
	service, name           string
	request, response       string
	errorCode, errorMessage string
	userAgent, role         string
	readOnly                bool
}

// event is the record as EventBridge delivers it, in the region where it lands.
func (c apiCall) event(account string) envelope {
	region := clusterRegion
	if c.service == "iam" {
		region = iamRegion
	}
	event := newEnvelope(account, region, "aws."+c.service, "AWS API Call via CloudTrail", "")
	role := cmp.Or(c.role, "installer")
	record := map[string]any{
		"eventVersion": "1.10", "eventID": event.ID, "eventTime": event.Time.Format(time.RFC3339), "eventType": "AwsApiCall",
		"eventSource": c.service + ".amazonaws.com", "eventName": c.name, "awsRegion": region, "recipientAccountId": account,
		"userAgent": cmp.Or(c.userAgent, "aws-cli/2.27.0"), "readOnly": c.readOnly,
		"requestParameters": json.RawMessage(cmp.Or(c.request, "{}")), "responseElements": json.RawMessage(cmp.Or(c.response, "null")),
		"userIdentity": json.RawMessage(fmt.Sprintf(`{"type": "AssumedRole", "accountId": "%[1]s", "arn": "arn:aws:sts::%[1]s:assumed-role/%[2]s/session",
			"sessionContext": {"sessionIssuer": {"type": "Role", "arn": "arn:aws:iam::%[1]s:role/%[2]s"}}}`, account, role)),
	}
	if c.errorCode != "" {
		record["errorCode"], record["errorMessage"] = c.errorCode, c.errorMessage
	}
	event.Detail = json.RawMessage(toJSON(record))
	return event
}

func profileCreated(name string) apiCall {
	return apiCall{service: "iam", name: "CreateInstanceProfile", request: `{"instanceProfileName": "` + name + `"}`}
}

func portOpened(group string) apiCall {
	return apiCall{service: "ec2", name: "AuthorizeSecurityGroupIngress", request: `{"groupId": "` + group + `"}`, role: "hasty"}
}

func terminated(instance string) apiCall {
	return apiCall{
		service: "ec2", name: "TerminateInstances", userAgent: destroyer, request: `{"instancesSet": {"items": [{"instanceId": "` + instance + `"}]}}`,
	}
}

func (a *account) launchFailed(cluster, code, message string) envelope {
	return apiCall{service: "ec2", name: "RunInstances", errorCode: code, errorMessage: message, request: fmt.Sprintf(
		`{"instanceType": "r5.xlarge", "subnetId": "%s", "tagSpecificationSet": {"items": [{"resourceType": "instance", "tags": [{"key": "%s", "value": "owned"}]}]}}`,
		a.subnet, *ownedKey(cluster))}.event(a.ID)
}

func deniedRead() apiCall {
	return apiCall{
		service: "ec2", name: "DescribeVolumes", readOnly: true, role: "prod-b4m9z-openshift-cluster-csi-drivers-ebs-cloud-credentials",
		errorCode: "Client.UnauthorizedOperation", errorMessage: "You are not authorized to perform this operation.",
	}
}

func scalingFailed(account string) envelope {
	return newEnvelope(account, clusterRegion, "aws.autoscaling", "EC2 Instance Launch Unsuccessful",
		`{"AutoScalingGroupName": "batch", "StatusMessage": "Termination Reason: Client.InvalidKMSKey.InvalidState: The KMS key provided is in an incorrect state"}`)
}

func instanceState(account, state string) envelope {
	return newEnvelope(account, clusterRegion, "aws.ec2", "EC2 Instance State-change Notification",
		`{"instance-id": "i-0123456789abcdef0", "state": "`+state+`"}`)
}
