package publish_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/alert"
	"github.com/clustersweep/clustersweep/shared/alert/publish"
)

type services struct {
	published []*sns.PublishInput
	batches   []int
}

func (s *services) Publish(_ context.Context, in *sns.PublishInput, _ ...func(*sns.Options)) (*sns.PublishOutput, error) {
	s.published = append(s.published, in)
	return &sns.PublishOutput{}, nil
}

func (s *services) PutEvents(_ context.Context, in *eventbridge.PutEventsInput, _ ...func(*eventbridge.Options)) (*eventbridge.PutEventsOutput, error) {
	s.batches = append(s.batches, len(in.Entries))
	out := &eventbridge.PutEventsOutput{Entries: make([]types.PutEventsResultEntry, len(in.Entries))}
	for i, entry := range in.Entries {
		if *entry.Detail != "{}" && len(*entry.Detail) < 10 || *entry.EventBusName != "bus" || *entry.Source != alert.EventSource {
			out.Entries[i].ErrorCode = aws.String("MalformedDetail")
		}
	}
	return out, nil
}

func send(t *testing.T, channel alert.Channel, messages ...alert.Message) (*services, error) {
	s := &services{}
	return s, publish.New(s, s, publish.Targets{Topic: "text", ChatTopic: "chat", Bus: "bus"}).Publish(t.Context(), channel, messages)
}

func TestEachFormatHasItsTopic(t *testing.T) {
	for _, channel := range []alert.Channel{alert.Text, alert.Chat} {
		s, err := send(t, channel, alert.Message{Body: "body", Attributes: map[string]string{"severity": "high", "account": ""}})
		require.NoError(t, err)
		require.Len(t, s.published, 1)
		assert.EqualValues(t, channel, *s.published[0].TopicArn)
		require.Len(t, s.published[0].MessageAttributes, 1)
		assert.Equal(t, "high", *s.published[0].MessageAttributes["severity"].StringValue)
	}
}

func TestEventsAreBatchedByCountAndSize(t *testing.T) {
	s, err := send(t, alert.Events, slices.Repeat([]alert.Message{{Body: "{}"}}, 21)...)
	require.NoError(t, err)
	assert.Equal(t, []int{10, 10, 1}, s.batches)

	s, err = send(t, alert.Events, slices.Repeat([]alert.Message{{Body: strings.Repeat(" ", 100_000)}}, 5)...)
	require.NoError(t, err)
	assert.Equal(t, []int{2, 2, 1}, s.batches)
}

func TestARefusedEntryIsAnError(t *testing.T) {
	_, err := send(t, alert.Events, alert.Message{Body: "{}"}, alert.Message{Body: "{"})
	require.ErrorContains(t, err, "MalformedDetail")
}
