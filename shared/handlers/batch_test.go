package handlers_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	lambdaevents "github.com/aws/aws-lambda-go/events"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/handlers"
)

// serve takes messages as GROUP:BODY, where the body says how its handling ends.
func serve(ctx context.Context, d *handlers.Deps, messages ...string) (handled, again []string) {
	var batch lambdaevents.SQSEvent
	for _, message := range messages {
		group, _, _ := strings.Cut(message, ":")
		batch.Records = append(batch.Records,
			lambdaevents.SQSMessage{MessageId: message, Body: message, Attributes: map[string]string{"MessageGroupId": group}})
	}
	response := d.Serve(ctx, batch, func(_ *handlers.Deps, _ context.Context, body []byte) error {
		handled = append(handled, string(body))
		switch _, ending, _ := strings.Cut(string(body), ":"); ending {
		case "fails":
			return errors.New("throttled")
		case "garbled":
			return handlers.Undecodable(errors.New("garbled"))
		case "panics":
			panic("bug")
		}
		return nil
	})
	for _, failure := range response.BatchItemFailures {
		again = append(again, failure.ItemIdentifier)
	}
	return handled, again
}

func TestOnlyFailedMessagesComeAgain(t *testing.T) {
	_, again := serve(t.Context(), newWorld(t, "").Deps, ":fails", ":fine", ":panics", ":good")
	assert.Equal(t, []string{":fails", ":panics"}, again)
}

func TestAFailureStopsItsFIFOGroupAndNoOther(t *testing.T) {
	handled, again := serve(t.Context(), newWorld(t, "").Deps, "a:fails", "b:first", "a:second", "b:second")
	assert.Equal(t, []string{"a:fails", "b:first", "b:second"}, handled)
	assert.Equal(t, []string{"a:fails", "a:second"}, again)
}

func TestAnUndecodableMessageDoesNotHoldUpItsGroup(t *testing.T) {
	w := newWorld(t, "")
	handled, again := serve(t.Context(), w.Deps, "a:garbled", "a:second")
	assert.Len(t, handled, 2)
	assert.Empty(t, again)
	require.Len(t, w.Dead(), 1)
	assert.Equal(t, "a:garbled", w.Dead()[0].Body)
}

type refusingDeadLetters struct{}

func (refusingDeadLetters) Bury(context.Context, lambdaevents.SQSMessage, string) error {
	return errors.New("denied")
}

func TestAMessageThatCannotBeBuriedIsNotLost(t *testing.T) {
	w := newWorld(t, "")
	w.DeadLetters = refusingDeadLetters{}
	_, again := serve(t.Context(), w.Deps, ":garbled")
	assert.Equal(t, []string{":garbled"}, again)
}

func TestNoFurtherMessageIsBegunJustBeforeTheDeadline(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	handled, again := serve(ctx, newWorld(t, "").Deps, ":first", ":second")
	assert.Equal(t, []string{":first"}, handled)
	assert.Equal(t, []string{":second"}, again)
}

func TestEveryFunctionBuriesWhatItCannotDecode(t *testing.T) {
	for _, function := range []string{
		deployment.ProfileCreated, deployment.ClusterDestroyed, deployment.GroupChanged, deployment.Schedule, deployment.Remediate,
	} {
		w := newWorld(t, enforce)
		bodies := []string{"not json", "{}", "null", "[]", `{"task":"nap"}`, `{"eventName":`}
		for _, body := range bodies {
			w.Enqueue(function, []byte(body))
		}
		w.Drain(t.Context())
		assert.Len(t, w.Dead(), len(bodies), function)
		assert.Zero(t, w.Waiting(), function)
		assert.Empty(t, w.aws.Calls(), function)
	}
}
