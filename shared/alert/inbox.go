package alert

import (
	"context"
	"slices"
	"sync"
)

// Inbox is a Publisher that keeps the messages, for a deployment that runs in one process.
type Inbox struct {
	mu       sync.Mutex
	messages []Message
}

// Publish implements Publisher.
func (in *Inbox) Publish(_ context.Context, _ Channel, messages []Message) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.messages = append(in.messages, messages...)
	return nil
}

// Messages returns what has arrived, oldest first.
func (in *Inbox) Messages() []Message {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.messages)
}

// Take returns what has arrived, and empties the inbox.
func (in *Inbox) Take() []Message {
	in.mu.Lock()
	defer in.mu.Unlock()
	taken := in.messages
	in.messages = nil
	return taken
}
