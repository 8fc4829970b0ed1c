package deadletter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"golang.org/x/sync/errgroup"

	"github.com/clustersweep/clustersweep/shared/deployment"
)

const (
	// SQS has no listing: letters are received, which hides them, and then shown again.
	hideSeconds = 600
	// MaxListed is the most letters that are held at once.
	MaxListed = 1000
	batchSize = 10
	// callsAtOnce bounds the calls in flight that each deal with one letter.
	callsAtOnce = 32
)

// Queues are a deployment's two dead-letter queues: the events', and remediate's.
type Queues struct {
	client              *sqs.Client
	stack, events, work string
}

// New finds the queues among a stack's outputs.
func New(client *sqs.Client, stack string, outputs map[string]string) *Queues {
	return &Queues{client, stack, outputs[deployment.OutputEventDeadLetters], outputs[deployment.OutputWorkDeadLetters]}
}

// Count is SQS's estimate of the number of letters.
func (q *Queues) Count(ctx context.Context) (int, error) {
	events, err := q.count(ctx, q.events)
	if err != nil {
		return 0, err
	}
	work, err := q.count(ctx, q.work)
	return events + work, err
}

func (q *Queues) count(ctx context.Context, queue string) (total int, err error) {
	names := []types.QueueAttributeName{
		types.QueueAttributeNameApproximateNumberOfMessages, types.QueueAttributeNameApproximateNumberOfMessagesNotVisible,
	}
	out, err := q.client.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: &queue, AttributeNames: names})
	if err != nil {
		return 0, err
	}
	for _, name := range names {
		count, err := strconv.Atoi(out.Attributes[string(name)])
		if err != nil {
			return 0, fmt.Errorf("reading the length of %s: %w", queue, err)
		}
		total += count
	}
	return total, nil
}

// List returns up to MaxListed letters of each queue, oldest first. The FIFO queue shows only the first ten of a group.
func (q *Queues) List(ctx context.Context) ([]Letter, error) {
	var all []Letter
	for _, queue := range []string{q.events, q.work} {
		letters, err := q.hold(ctx, queue, MaxListed)
		if err := errors.Join(err, q.release(ctx, letters)); err != nil {
			return nil, err
		}
		all = append(all, letters...)
	}
	slices.SortStableFunc(all, func(a, b Letter) int { return a.Sent.Compare(b.Sent) })
	return all, nil
}

// Outcome is what became of the letters that were chosen.
type Outcome struct {
	Taken []Letter
	// Unaddressed letters stay, since they do not say which function they were for.
	Unaddressed []Letter
}

// Redrive sends letters back to their queues: those with the given ids, or else all.
// A letter that does not name its function goes to the fallback, if there is one.
func (q *Queues) Redrive(ctx context.Context, ids []string, fallback string) (outcome Outcome, err error) {
	var mu sync.Mutex
	outcome.Taken, err = q.take(ctx, ids, func(letter *Letter) (bool, error) {
		if letter.Function == "" {
			letter.Function = fallback
		}
		if letter.Function == "" {
			mu.Lock()
			defer mu.Unlock()
			outcome.Unaddressed = append(outcome.Unaddressed, *letter)
			return false, nil
		}
		return true, q.resend(ctx, *letter)
	})
	slices.SortFunc(outcome.Unaddressed, func(a, b Letter) int { return strings.Compare(a.ID, b.ID) })
	return outcome, err
}

// Discard deletes the letters with the given ids, or else all.
func (q *Queues) Discard(ctx context.Context, ids []string) (Outcome, error) {
	taken, err := q.take(ctx, ids, func(*Letter) (bool, error) { return true, nil })
	return Outcome{Taken: taken}, err
}

func (q *Queues) resend(ctx context.Context, letter Letter) error {
	// A stack's queues differ only in the last part of their URLs.
	url := letter.queue[:strings.LastIndex(letter.queue, "/")+1] + deployment.QueueName(q.stack, letter.Function)
	input := &sqs.SendMessageInput{QueueUrl: &url, MessageBody: &letter.Body}
	if letter.queue == q.work {
		input.MessageGroupId, input.MessageDeduplicationId = &letter.group, &letter.ID
	}
	_, err := q.client.SendMessage(ctx, input)
	return err
}

// A handler deals with a letter, and reports whether it may then be deleted. Several run at once.
type handler func(*Letter) (bool, error)

func (q *Queues) take(ctx context.Context, ids []string, handle handler) (taken []Letter, err error) {
	chosen := func(letter *Letter) (bool, error) {
		if len(ids) > 0 && !slices.Contains(ids, letter.ID) {
			return false, nil
		}
		return handle(letter)
	}
	for _, queue := range []string{q.events, q.work} {
		letters, err := q.takeFrom(ctx, queue, chosen)
		if taken = append(taken, letters...); err != nil {
			return taken, err
		}
	}
	return taken, nil
}

// takeFrom handles no more letters than there were at the start, since one that is sent back may return at once.
func (q *Queues) takeFrom(ctx context.Context, queue string, handle handler) (taken []Letter, err error) {
	waiting, err := q.count(ctx, queue)
	if err != nil {
		return nil, err
	}
	var kept []Letter
	defer func() { err = errors.Join(err, q.release(ctx, kept)) }()
	for limit := MaxListed; limit > 0; limit = min(waiting, MaxListed) {
		letters, err := q.hold(ctx, queue, limit)
		done := make([]bool, len(letters))
		if err == nil {
			err = q.takeEach(ctx, letters, done, handle)
		}
		for i, letter := range letters {
			if done[i] {
				taken = append(taken, letter)
			} else {
				kept = append(kept, letter)
			}
		}
		if waiting -= len(letters); err != nil || len(letters) == 0 {
			return taken, err
		}
	}
	return taken, nil
}

// takeEach marks the letters that it took. After a failure it begins no other, but finishes those in hand.
func (q *Queues) takeEach(ctx context.Context, letters []Letter, done []bool, handle handler) error {
	calls, unfailed := errgroup.WithContext(context.WithoutCancel(ctx))
	calls.SetLimit(callsAtOnce)
	for i := range letters {
		calls.Go(func() (err error) {
			if unfailed.Err() != nil || ctx.Err() != nil {
				return ctx.Err()
			}
			done[i], err = q.takeOne(ctx, &letters[i], handle)
			return err
		})
	}
	return calls.Wait()
}

func (q *Queues) takeOne(ctx context.Context, letter *Letter, handle handler) (bool, error) {
	if done, err := handle(letter); !done || err != nil {
		return false, err
	}
	_, err := q.client.DeleteMessage(context.WithoutCancel(ctx), &sqs.DeleteMessageInput{QueueUrl: &letter.queue, ReceiptHandle: &letter.receipt})
	return err == nil, err
}

// hold receives letters until none is left in sight.
func (q *Queues) hold(ctx context.Context, queue string, limit int) (letters []Letter, err error) {
	for len(letters) < limit {
		out, err := q.client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
			QueueUrl: &queue, MaxNumberOfMessages: int32(min(limit-len(letters), batchSize)), VisibilityTimeout: hideSeconds, //nolint:gosec // At most ten.
			WaitTimeSeconds:             1, // without a wait, SQS asks only some of its servers
			MessageAttributeNames:       []string{"All"},
			MessageSystemAttributeNames: []types.MessageSystemAttributeName{types.MessageSystemAttributeNameAll},
		})
		if err != nil || len(out.Messages) == 0 {
			return letters, err
		}
		for _, message := range out.Messages {
			letters = append(letters, q.read(queue, message))
		}
	}
	return letters, nil
}

// release shows letters again, even after Ctrl-C.
func (q *Queues) release(ctx context.Context, letters []Letter) error {
	var calls errgroup.Group
	calls.SetLimit(callsAtOnce)
	for _, letter := range letters {
		calls.Go(func() error {
			_, err := q.client.ChangeMessageVisibility(context.WithoutCancel(ctx), &sqs.ChangeMessageVisibilityInput{
				QueueUrl: &letter.queue, ReceiptHandle: &letter.receipt, VisibilityTimeout: 0,
			})
			return err
		})
	}
	return calls.Wait()
}
