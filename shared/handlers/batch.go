package handlers

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	lambdaevents "github.com/aws/aws-lambda-go/events"

	"github.com/clustersweep/clustersweep/shared/safetext"
)

// No message is begun with less time than this left, so that a timeout does not fail those that are done.
const leastTimeToBegin = 5 * time.Second

// Handler is a function's work on one message, such as (*Deps).ProfileCreated.
// After an error the message comes again, unless the error is Undecodable.
type Handler func(d *Deps, ctx context.Context, body []byte) error

type undecodableError struct{ error }

func (e undecodableError) Unwrap() error { return e.error }

// Undecodable marks an error as the message's own fault. The message goes straight to the dead-letter queue.
func Undecodable(err error) error { return undecodableError{err} }

// Serve handles a batch in order, and names the messages that must come again.
// A failure on a FIFO queue also returns the later messages of its group, and no others.
func (d *Deps) Serve(ctx context.Context, batch lambdaevents.SQSEvent, handle Handler) lambdaevents.SQSEventResponse {
	response := lambdaevents.SQSEventResponse{BatchItemFailures: []lambdaevents.SQSBatchItemFailure{}}
	stopped := map[string]bool{}
	for i, message := range batch.Records {
		group := message.Attributes["MessageGroupId"]
		if stopped[group] || i > 0 && outOfTime(ctx) || !d.serveOne(ctx, message, handle) {
			stopped[group] = group != ""
			response.BatchItemFailures = append(response.BatchItemFailures, lambdaevents.SQSBatchItemFailure{ItemIdentifier: message.MessageId})
		}
	}
	return response
}

func outOfTime(ctx context.Context) bool {
	deadline, limited := ctx.Deadline()
	return ctx.Err() != nil || limited && time.Until(deadline) < leastTimeToBegin
}

// serveOne reports whether the message may leave its queue.
func (d *Deps) serveOne(ctx context.Context, message lambdaevents.SQSMessage, handle Handler) bool {
	err := d.survive(ctx, message, handle)
	if _, undecodable := errors.AsType[undecodableError](err); undecodable {
		d.Log.ErrorContext(ctx, "moving an undecodable message to the dead-letter queue", "message", message.MessageId, "error", err)
		err = d.DeadLetters.Bury(ctx, message, fmt.Sprintf("%.500s", safetext.Line(err.Error())))
	}
	if err != nil {
		d.Log.ErrorContext(ctx, "a message failed and will be tried again", "message", message.MessageId, "error", err)
	}
	return err == nil
}

// survive keeps one message's panic from failing the rest of its batch.
func (d *Deps) survive(ctx context.Context, message lambdaevents.SQSMessage, handle Handler) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return handle(d, ctx, []byte(message.Body))
}
