package infra

import (
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"

	"github.com/clustersweep/clustersweep/shared/deployment"
)

const (
	deliveries = 5
	// A message keeps its age when it becomes a dead letter, so those must be kept for longer.
	messageLife    = 4 * 24 * time.Hour
	deadLetterLife = 14 * 24 * time.Hour
)

func (h *home) addQueues() {
	h.eventDeadLetters = h.newDeadLetters("EventDeadLetters", h.name+"-dead-letters")
	h.workDeadLetters = h.newDeadLetters("WorkDeadLetters", h.name+"-dead-letters.fifo")
	for _, f := range h.deployed {
		h.queues[f.name] = h.newQueue(f.name+"-queue", &awssqs.QueueProps{
			QueueName:         new(deployment.QueueName(h.name, f.name)),
			VisibilityTimeout: duration(f.retryAfter),
			RetentionPeriod:   duration(messageLife),
			DeadLetterQueue:   &awssqs.DeadLetterQueue{Queue: h.deadLettersOf(f), MaxReceiveCount: new(float64(deliveries))},
		})
	}
}

// deadLettersOf differs for remediate, since a FIFO queue's dead letters need a FIFO queue.
func (h *home) deadLettersOf(f function) awssqs.Queue {
	if f.name == deployment.Remediate {
		return h.workDeadLetters
	}
	return h.eventDeadLetters
}

func (h *home) newDeadLetters(id, name string) awssqs.Queue {
	return h.newQueue(id, &awssqs.QueueProps{QueueName: &name, RetentionPeriod: duration(deadLetterLife)})
}

// newQueue makes a FIFO queue if the name ends in .fifo.
func (h *home) newQueue(id string, props *awssqs.QueueProps) awssqs.Queue {
	props.Encryption, props.EnforceSSL = awssqs.QueueEncryption_SQS_MANAGED, new(true)
	return awssqs.NewQueue(h.Home, &id, props)
}
