// Package publish delivers alerts to SNS and EventBridge.
package publish

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	eventtypes "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	snstypes "github.com/aws/aws-sdk-go-v2/service/sns/types"

	"github.com/clustersweep/clustersweep/shared/alert"
)

// The limits of one PutEvents call, with room for what an entry holds besides its detail.
const (
	maxEntries = 10
	maxBytes   = 250_000
)

// TopicAPI is the part of SNS that is used.
type TopicAPI interface {
	Publish(context.Context, *sns.PublishInput, ...func(*sns.Options)) (*sns.PublishOutput, error)
}

// BusAPI is the part of EventBridge that is used.
type BusAPI interface {
	PutEvents(context.Context, *eventbridge.PutEventsInput, ...func(*eventbridge.Options)) (*eventbridge.PutEventsOutput, error)
}

// Targets are the topics' ARNs and the bus's name.
type Targets struct{ Topic, ChatTopic, Bus string }

// Publisher implements alert.Publisher.
type Publisher struct {
	topics  TopicAPI
	bus     BusAPI
	targets Targets
}

// New makes no call.
func New(topics TopicAPI, bus BusAPI, targets Targets) *Publisher {
	return &Publisher{topics, bus, targets}
}

// Publish implements alert.Publisher.
func (p *Publisher) Publish(ctx context.Context, channel alert.Channel, messages []alert.Message) error {
	switch channel {
	case alert.Events:
		return p.toBus(ctx, messages)
	case alert.Chat:
		return p.toTopic(ctx, p.targets.ChatTopic, messages)
	}
	return p.toTopic(ctx, p.targets.Topic, messages)
}

func (p *Publisher) toTopic(ctx context.Context, topic string, messages []alert.Message) error {
	for _, message := range messages {
		attributes := map[string]snstypes.MessageAttributeValue{}
		for name, value := range message.Attributes {
			if value != "" { // SNS refuses the whole message for an empty one
				attributes[name] = snstypes.MessageAttributeValue{DataType: aws.String("String"), StringValue: &value}
			}
		}
		_, err := p.topics.Publish(ctx, &sns.PublishInput{
			TopicArn: &topic, Subject: &message.Subject, Message: &message.Body, MessageAttributes: attributes,
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Publisher) toBus(ctx context.Context, messages []alert.Message) error {
	var batch []eventtypes.PutEventsRequestEntry
	size := 0
	for _, message := range messages {
		if size += len(message.Body); len(batch) == maxEntries || len(batch) > 0 && size > maxBytes {
			if err := PutEvents(ctx, p.bus, batch...); err != nil {
				return err
			}
			batch, size = nil, len(message.Body)
		}
		batch = append(batch, eventtypes.PutEventsRequestEntry{
			EventBusName: &p.targets.Bus, Source: aws.String(alert.EventSource),
			DetailType: &message.Subject, Detail: &message.Body,
		})
	}
	return PutEvents(ctx, p.bus, batch...)
}

// PutEvents fails if EventBridge refused an entry, which the call itself does not.
func PutEvents(ctx context.Context, bus BusAPI, entries ...eventtypes.PutEventsRequestEntry) error {
	out, err := bus.PutEvents(ctx, &eventbridge.PutEventsInput{Entries: entries})
	if err != nil {
		return err
	}
	for _, result := range out.Entries {
		if code := aws.ToString(result.ErrorCode); code != "" {
			return fmt.Errorf("EventBridge refused an event with %s: %s", code, aws.ToString(result.ErrorMessage))
		}
	}
	return nil
}
