package local

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	lambdaevents "github.com/aws/aws-lambda-go/events"

	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/work"
)

// As SQS behaves.
const (
	visibilityTimeout = 6 * time.Minute
	maxReceives       = 5
	dedupeWindow      = 5 * time.Minute
)

type message struct {
	function string
	body     []byte
	// group is set on remediate's queue.
	group string

	receives int
	inFlight bool
	visible  time.Time
}

// queues holds every function's messages, in the order of their arrival.
type queues struct {
	messages []*message
	// sent gives the time of each recent message to remediate, by its id.
	sent map[string]time.Time
}

func (q *queues) receive(now time.Time) *message {
	var blocked []string
	for _, m := range q.messages {
		switch {
		case slices.Contains(blocked, m.group):
		case !m.inFlight && !now.Before(m.visible):
			m.inFlight = true
			m.receives++
			return m
		case m.group != "":
			blocked = append(blocked, m.group)
		}
	}
	return nil
}

// settle ends a delivery, and reports whether the message is given up.
func (q *queues) settle(m *message, done bool, now time.Time) (dead bool) {
	m.inFlight, m.visible = false, now.Add(visibilityTimeout)
	dead = !done && m.receives == maxReceives
	if i := slices.Index(q.messages, m); done || dead {
		q.messages = slices.Delete(q.messages, i, i+1)
	}
	return dead
}

// ports is the deployment as its handlers see it.
type ports Deployment

// Send implements work.Queue.
func (p *ports) Send(_ context.Context, messages ...work.Message) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	q, now := &p.queues, p.Clock.Now()
	maps.DeleteFunc(q.sent, func(_ string, at time.Time) bool { return now.Sub(at) >= dedupeWindow })
	for _, m := range messages {
		body, err := json.Marshal(m)
		if err != nil {
			return err
		}
		if _, repeat := q.sent[m.ID()]; !repeat {
			q.sent[m.ID()] = now
			q.messages = append(q.messages, &message{function: deployment.Remediate, body: body, group: m.Group()})
		}
	}
	return nil
}

// Bury implements handlers.DeadLetters.
func (p *ports) Bury(_ context.Context, m lambdaevents.SQSMessage, reason string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dead = append(p.dead, DeadLetter{m.EventSourceARN, m.Body, reason})
	return nil
}

// Add implements handlers.Metrics.
func (p *ports) Add(name string, count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.counts[name] += count
}
