package alert

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/clustersweep/clustersweep/shared/ledger"
)

const (
	// retryAfter outlasts an attempt to publish, so that two senders rarely hold one letter.
	retryAfter = 2 * time.Minute
	// maxRetries bounds one flush, so that a broken topic cannot use up the scheduler's time.
	maxRetries = 20
)

// Publisher delivers messages. After an error, any of them may have been delivered.
type Publisher interface {
	Publish(ctx context.Context, channel Channel, messages []Message) error
}

// send writes an alert to the outbox, lets noteTold record that it was told, and then publishes it.
// A crash in between can repeat the alert, but not lose it. If noteTold finds that somebody else
// has told it, and returns ledger.ErrConflict, the alert is withdrawn.
func (n *Notifier) send(ctx context.Context, a Alert, noteTold func() error) error {
	a.ID = strings.ToLower(rand.Text())
	data, err := json.Marshal(a)
	if err != nil {
		return err
	}
	letter := ledger.Letter{Alert: data, Channels: []string{string(Text), string(Events)}, Written: a.At, Due: a.At.Add(retryAfter)}
	if n.Settings.Chat {
		letter.Channels = append(letter.Channels, string(Chat))
	}
	if err := n.Ledger.Outbox().Put(ctx, a.ID, letter); err != nil {
		return err
	}
	if err := noteTold(); errors.Is(err, ledger.ErrConflict) {
		return errors.Join(err, n.Ledger.Outbox().Delete(ctx, a.ID, 0))
	} else if err != nil {
		return err
	}
	return n.deliver(ctx, a, letter)
}

// deliver leaves in the outbox only the channels that failed.
func (n *Notifier) deliver(ctx context.Context, a Alert, letter ledger.Letter) error {
	var failed []string
	for _, channel := range letter.Channels {
		if err := n.publish(ctx, a, Channel(channel)); err != nil {
			failed = append(failed, channel)
			n.undelivered(fmt.Errorf("publishing alert %s as %s: %w", a.ID, channel, err))
		}
	}
	if letter.Channels = failed; len(failed) > 0 {
		return n.Ledger.Outbox().Put(ctx, a.ID, letter)
	}
	return n.Ledger.Outbox().Delete(ctx, a.ID, 0)
}

func (n *Notifier) publish(ctx context.Context, a Alert, channel Channel) error {
	if channel == Chat && !n.Settings.Chat {
		return nil // switched off since the letter was written
	}
	messages, err := n.Origin.Render(a, channel)
	if err != nil || len(messages) == 0 {
		return err
	}
	return n.Publisher.Publish(ctx, channel, messages)
}

func (n *Notifier) retryOutbox(ctx context.Context, now time.Time) error {
	rows, err := n.Ledger.Outbox().List(ctx, "", "")
	if err != nil {
		return err
	}
	rows = slices.DeleteFunc(rows, func(row ledger.Row[ledger.Letter]) bool { return now.Before(row.Value.Due) })
	slices.SortFunc(rows, func(a, b ledger.Row[ledger.Letter]) int { return a.Value.Due.Compare(b.Value.Due) })
	for _, row := range rows[:min(len(rows), maxRetries)] {
		err = errors.Join(err, unlessConflict(n.retry(ctx, row, now)))
	}
	return err
}

func (n *Notifier) retry(ctx context.Context, row ledger.Row[ledger.Letter], now time.Time) error {
	row.Value.Due = now.Add(retryAfter)
	if err := n.Ledger.Outbox().Swap(ctx, row); err != nil {
		return err
	}
	var a Alert
	if err := json.Unmarshal(row.Value.Alert, &a); err != nil {
		return fmt.Errorf("alert %s in the outbox is damaged: %w", row.Key, err)
	}
	return n.deliver(ctx, a, row.Value)
}

func (n *Notifier) undelivered(err error) {
	if n.Undelivered != nil {
		n.Undelivered(err)
	}
}

// unlessConflict is for work that whoever won the conflict has done too.
func unlessConflict(err error) error {
	if errors.Is(err, ledger.ErrConflict) {
		return nil
	}
	return err
}
