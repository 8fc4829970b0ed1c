// Package deadletter lists a deployment's dead letters, and sends them back to where they came from.
package deadletter

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/work"
)

// The attributes of an event that EventBridge could not deliver.
const (
	attributeTarget = "TARGET_ARN"
	attributeError  = "ERROR_MESSAGE"
)

// Letter is a message that could not be handled.
type Letter struct {
	ID string `json:"id"`
	// Function is the one that it was meant for; empty if the message does not say.
	Function string    `json:"function"`
	Sent     time.Time `json:"sent"`
	Subject  string    `json:"subject"`
	Reason   string    `json:"reason"`
	Body     string    `json:"body"`

	queue, receipt, group string
}

// Functions lists those that have a queue.
func Functions() []string {
	return []string{
		deployment.ProfileCreated, deployment.ClusterDestroyed, deployment.GroupChanged,
		deployment.LaunchFailed, deployment.AccessDenied, deployment.Schedule, deployment.Remediate,
	}
}

func (q *Queues) read(queue string, message types.Message) Letter {
	attribute := func(name string) string { return aws.ToString(message.MessageAttributes[name].StringValue) }
	system := func(name types.MessageSystemAttributeName) string { return message.Attributes[string(name)] }
	letter := Letter{
		ID: aws.ToString(message.MessageId), Body: aws.ToString(message.Body), Subject: subject([]byte(aws.ToString(message.Body))),
		Reason: cmp.Or(attribute(deployment.AttributeReason), attribute(attributeError), "it failed every time; the function's log says why"),
		queue:  queue, receipt: aws.ToString(message.ReceiptHandle), group: system(types.MessageSystemAttributeNameMessageGroupId),
	}
	if millis, err := strconv.ParseInt(system(types.MessageSystemAttributeNameSentTimestamp), 10, 64); err == nil {
		letter.Sent = time.UnixMilli(millis).UTC()
	}
	// A function that sets a message aside, SQS and EventBridge each name its queue in their own way.
	source := cmp.Or(attribute(deployment.AttributeSource),
		system(types.MessageSystemAttributeNameDeadLetterQueueSourceArn), attribute(attributeTarget))
	for _, function := range Functions() {
		if strings.HasSuffix(source, ":"+deployment.QueueName(q.stack, function)) {
			letter.Function = function
		}
	}
	if queue == q.work {
		letter.Function = deployment.Remediate
	}
	return letter
}

// subject says in a few words what a message is.
func subject(body []byte) string {
	if message, err := work.Decode(body); err == nil {
		return strings.TrimSpace(string(message.Kind)+" job "+message.Subject) + " in " + message.Account
	}
	if tick := (deployment.Tick{}); json.Unmarshal(body, &tick) == nil && tick.Task != "" {
		return strings.TrimSpace(string(tick.Task) + " tick " + tick.Rule)
	}
	if event, err := events.Decode(body); err == nil {
		return strings.TrimSpace(cmp.Or(event.Name, event.DetailType) + " in " + event.Account + " " + event.Region)
	}
	return "unreadable message"
}
