// Package local is a whole deployment in one process: the bus with the real rule patterns, the queues,
// the schedules and the functions' own handlers. Nothing runs until it is told to.
package local

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	lambdaevents "github.com/aws/aws-lambda-go/events"

	"github.com/clustersweep/clustersweep/shared/alert"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/handlers"
	"github.com/clustersweep/clustersweep/shared/org"
	"github.com/clustersweep/clustersweep/shared/settings"
)

func handlerOf(function string) handlers.Handler {
	return map[string]handlers.Handler{
		deployment.ProfileCreated:   (*handlers.Deps).ProfileCreated,
		deployment.ClusterDestroyed: (*handlers.Deps).ClusterDestroyed,
		deployment.GroupChanged:     (*handlers.Deps).GroupChanged,
		deployment.LaunchFailed:     (*handlers.Deps).LaunchFailed,
		deployment.AccessDenied:     (*handlers.Deps).AccessDenied,
		deployment.Schedule:         (*handlers.Deps).Schedule,
		deployment.Remediate:        (*handlers.Deps).Remediate,
	}[function]
}

// Fate is what becomes of one delivery of a message to a function.
type Fate int

// The fates.
const (
	Handled Fate = iota
	// Lost messages are never handled.
	Lost
	// Failed deliveries do not reach the handler, and the message comes again.
	Failed
	// Repeated messages are handled, and come again all the same.
	Repeated
)

// Deployment is safe for concurrent use, once its fields are set.
type Deployment struct {
	// Deps are the handlers', and may be changed before the first message.
	*handlers.Deps
	// Inbox receives the alerts.
	Inbox *alert.Inbox
	// Fate, if set, decides on each delivery.
	Fate func(function string, body []byte) Fate
	// Invoke, if set, wraps each invocation, to time it, give it a deadline or end it. It must call run once.
	Invoke func(ctx context.Context, function string, run func(context.Context))

	mu     sync.Mutex
	queues queues
	counts map[string]int
	dead   []DeadLetter
}

// DeadLetter is a message that was given up.
type DeadLetter struct{ Function, Body, Reason string }

// New deploys. Of access, Home, Ledger and Clock must be set. The deployment is in report mode unless the settings say otherwise.
func New(s *settings.Settings, access *org.Access) *Deployment {
	home := access.Home
	access.Actor = cmp.Or(access.Actor, "the "+s.Deploy.Stack+" stack")
	d := &Deployment{Inbox: &alert.Inbox{}, counts: map[string]int{}, queues: queues{sent: map[string]time.Time{}}}
	d.Deps = &handlers.Deps{
		Settings: s, Fallback: settings.Report, Clock: access.Clock, Ledger: access.Ledger, Access: access,
		Roster: org.Roster{Home: home.ID, Organization: s.Deploy.Organization, Ledger: access.Ledger},
		Alerts: &alert.Notifier{
			Origin: alert.Origin{Stack: s.Deploy.Stack, Region: home.Region(), Account: home.ID},
			Ledger: access.Ledger, Settings: s.Alerts, Publisher: d.Inbox,
		},
		Queue: (*ports)(d), DeadLetters: (*ports)(d), Metrics: (*ports)(d), Log: slog.New(slog.DiscardHandler),
	}
	return d
}

// Step delivers one message, and reports whether there was one. Concurrent steps keep each group's order.
func (d *Deployment) Step(ctx context.Context) bool {
	d.mu.Lock()
	m := d.queues.receive(d.Clock.Now())
	d.mu.Unlock()
	if m == nil {
		return false
	}
	fate := Handled
	if d.Fate != nil {
		fate = d.Fate(m.function, m.body)
	}
	done := fate == Lost || fate != Failed && d.invoke(ctx, m) && fate == Handled

	d.mu.Lock()
	defer d.mu.Unlock()
	if d.queues.settle(m, done, d.Clock.Now()) {
		d.dead = append(d.dead, DeadLetter{m.function, string(m.body), "it failed too often"})
	}
	return true
}

func (d *Deployment) invoke(ctx context.Context, m *message) (done bool) {
	run := func(ctx context.Context) {
		batch := lambdaevents.SQSEvent{Records: []lambdaevents.SQSMessage{{MessageId: m.function, Body: string(m.body), EventSourceARN: m.function}}}
		done = len(d.Serve(ctx, batch, handlerOf(m.function)).BatchItemFailures) == 0
	}
	if d.Invoke == nil {
		run(ctx)
	} else {
		d.Invoke(ctx, m.function, run)
	}
	return done
}

// Drain delivers messages until none is left that can be delivered now. A failed one comes again as time advances.
func (d *Deployment) Drain(ctx context.Context) {
	for more := true; more && ctx.Err() == nil; {
		more = d.Step(ctx)
	}
}

// Waiting counts the messages in the queues.
func (d *Deployment) Waiting() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.queues.messages)
}

// Dead lists the dead letters.
func (d *Deployment) Dead() []DeadLetter {
	d.mu.Lock()
	defer d.mu.Unlock()
	return append([]DeadLetter(nil), d.dead...)
}

// Metric is the sum of a metric so far.
func (d *Deployment) Metric(name string) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.counts[name]
}
