package sqsqueue_test

import (
	"strconv"
	"testing"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/work"
	"github.com/clustersweep/clustersweep/shared/work/sqsqueue"
)

func queueIn(a *sandbox.Account, url string) sqsqueue.Queue {
	client := sqs.NewFromConfig(a.Config(), func(o *sqs.Options) { o.DisableMessageChecksumValidation = true })
	return sqsqueue.Queue{URL: url, Client: func() *sqs.Client { return client }}
}

func TestSendGoesOnAfterARefusalAndReportsIt(t *testing.T) {
	a := sandbox.New()
	var entries []types.SendMessageBatchRequestEntry
	sandbox.Handle(a, func(_ *sandbox.Call, in *sqs.SendMessageBatchInput) (*sqs.SendMessageBatchOutput, error) {
		assert.LessOrEqual(t, len(in.Entries), 10)
		if entries = append(entries, in.Entries...); len(entries) > 10 {
			return &sqs.SendMessageBatchOutput{}, nil
		}
		return &sqs.SendMessageBatchOutput{Failed: []types.BatchResultErrorEntry{{Code: new("InternalError")}}}, nil
	})
	var messages []work.Message
	for i := range 25 {
		messages = append(messages, work.Message{Job: work.Job{Kind: work.Sweep, Account: strconv.Itoa(i)}, Attempt: "1"})
	}

	require.ErrorContains(t, queueIn(a, "work.fifo").Send(t.Context(), messages...), "refused 1 of 10 jobs: InternalError")

	require.Len(t, entries, 25)
	last, err := work.Decode([]byte(*entries[24].MessageBody))
	require.NoError(t, err)
	assert.Equal(t, messages[24], last)
	assert.Equal(t, "24", *entries[24].MessageGroupId)
	assert.Equal(t, last.ID(), *entries[24].MessageDeduplicationId)
}

func TestBuryKeepsTheBodyAndGivesOnlyAFIFOQueueAGroup(t *testing.T) {
	a := sandbox.New()
	var sent *sqs.SendMessageInput
	sandbox.Handle(a, func(_ *sandbox.Call, in *sqs.SendMessageInput) (*sqs.SendMessageOutput, error) {
		sent = in
		return &sqs.SendMessageOutput{}, nil
	})
	for url, fifo := range map[string]bool{"dead": false, "dead.fifo": true} {
		require.NoError(t, queueIn(a, url).Bury(t.Context(), events.SQSMessage{MessageId: "m", Body: "?", EventSourceARN: "source"}, "why"))
		assert.Equal(t, "?", *sent.MessageBody)
		assert.Equal(t, "why", *sent.MessageAttributes[deployment.AttributeReason].StringValue)
		assert.Equal(t, "source", *sent.MessageAttributes[deployment.AttributeSource].StringValue)
		assert.Equal(t, fifo, sent.MessageGroupId != nil)
	}
}
