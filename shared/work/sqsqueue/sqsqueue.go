// Package sqsqueue sends jobs and dead letters to SQS.
package sqsqueue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/work"
)

const batchLimit = 10

// Queue is one SQS queue.
type Queue struct {
	// Client is called only when there is something to send.
	Client func() *sqs.Client
	URL    string
}

// Send implements work.Queue, for a FIFO queue.
func (q Queue) Send(ctx context.Context, messages ...work.Message) error {
	var failures []error
	for batch := range slices.Chunk(messages, batchLimit) {
		failures = append(failures, q.sendBatch(ctx, batch))
	}
	return errors.Join(failures...)
}

func (q Queue) sendBatch(ctx context.Context, batch []work.Message) error {
	input := sqs.SendMessageBatchInput{QueueUrl: &q.URL}
	for i, message := range batch {
		body, err := json.Marshal(message)
		if err != nil {
			return err
		}
		input.Entries = append(input.Entries, types.SendMessageBatchRequestEntry{
			Id: new(strconv.Itoa(i)), MessageBody: new(string(body)),
			MessageGroupId: new(message.Group()), MessageDeduplicationId: new(message.ID()),
		})
	}
	output, err := q.Client().SendMessageBatch(ctx, &input)
	if err != nil {
		return fmt.Errorf("queueing work: %w", err)
	}
	if len(output.Failed) > 0 {
		first := output.Failed[0]
		return fmt.Errorf("the work queue refused %d of %d jobs: %s: %s",
			len(output.Failed), len(batch), aws.ToString(first.Code), aws.ToString(first.Message))
	}
	return nil
}

// Bury puts a copy of the message on this dead-letter queue, with the reason and the queue that it came from.
func (q Queue) Bury(ctx context.Context, message events.SQSMessage, reason string) error {
	input := sqs.SendMessageInput{QueueUrl: &q.URL, MessageBody: &message.Body, MessageAttributes: map[string]types.MessageAttributeValue{}}
	for name, value := range map[string]string{deployment.AttributeReason: reason, deployment.AttributeSource: message.EventSourceARN} {
		if value != "" {
			input.MessageAttributes[name] = types.MessageAttributeValue{DataType: new("String"), StringValue: &value}
		}
	}
	if strings.HasSuffix(q.URL, ".fifo") {
		input.MessageGroupId, input.MessageDeduplicationId = &message.MessageId, &message.MessageId
	}
	_, err := q.Client().SendMessage(ctx, &input)
	return err
}
