// Package handlers is what the Lambda functions do. Each handler is a method of Deps that takes one message.
package handlers

import (
	"context"
	"errors"
	"log/slog"
	"time"

	lambdaevents "github.com/aws/aws-lambda-go/events"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/alert"
	"github.com/clustersweep/clustersweep/shared/assess"
	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/org"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/work"
)

// Deps is everything that a handler works with. It outlives an invocation.
type Deps struct {
	Settings *settings.Settings
	// Fallback is the mode where no setting gives one.
	Fallback settings.Mode
	// DryRun makes every plan one that is only shown, whatever the mode.
	DryRun bool
	Clock  engine.Clock
	// Ledger holds the functions' own state. Access.Ledger holds what the engine remembers, and is
	// another only in a replay.
	Ledger *ledger.Ledger
	Roster org.Roster
	Access *org.Access

	Queue       work.Queue
	DeadLetters DeadLetters
	Alerts      *alert.Notifier
	Metrics     Metrics
	Log         *slog.Logger
	// Watch, if set, sees each cleanup that remediate carries out.
	Watch func(Run)
}

// Metrics counts, under the names of package deployment.
type Metrics interface {
	Add(name string, count int)
}

// DeadLetters keeps the messages that no retry can help.
type DeadLetters interface {
	Bury(ctx context.Context, message lambdaevents.SQSMessage, reason string) error
}

// EventHandler handles an event of one of our accounts.
type EventHandler func(ctx context.Context, account settings.Account, event events.Event) error

// HandleEvent decodes a message and hands it on, unless the event is of an account that is not ours.
func (d *Deps) HandleEvent(ctx context.Context, body []byte, handle EventHandler) error {
	event, err := events.Decode(body)
	if err != nil {
		return Undecodable(err)
	}
	return d.inAccount(ctx, event.Account, func(account settings.Account) error { return handle(ctx, account, event) })
}

func (d *Deps) inAccount(ctx context.Context, id string, do func(settings.Account) error) error {
	account, err := d.Roster.Find(ctx, id)
	if errors.Is(err, org.ErrNotOurs) {
		d.Log.WarnContext(ctx, "ignored a message about an account that the deployment does not cover", "account", id)
		return nil
	} else if err != nil {
		return err
	}
	return do(account)
}

func (d *Deps) policy() assess.Policy {
	return assess.Policy{Settings: d.Settings, Fallback: d.Fallback}
}

// eventTime is when the event says it happened, but never in the future.
func (d *Deps) eventTime(event events.Event) time.Time {
	if now := d.Clock.Now(); event.Time.IsZero() || event.Time.After(now) {
		return now
	}
	return event.Time
}
