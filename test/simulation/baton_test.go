package simulation

import (
	"context"
	"sync"
)

// baton lets two processes take turns, changing over at writes as the seed decides.
type baton struct {
	mu sync.Mutex
	// turn is the voice that may make calls, 1 or 2; it is 0 outside a duet.
	turn     int
	finished bool
	changed  *sync.Cond
}

type voiceKey struct{}

func withVoice(ctx context.Context, voice int) context.Context {
	return context.WithValue(ctx, voiceKey{}, voice)
}

func otherVoice(voice int) int { return 3 - voice }

func (b *baton) duet(first, second func(voice int)) {
	b.turn, b.finished, b.changed = 1, false, sync.NewCond(&b.mu)
	var both sync.WaitGroup
	for i, part := range []func(int){first, second} {
		both.Go(func() {
			b.waitFor(i + 1)
			part(i + 1)
			b.mu.Lock()
			defer b.mu.Unlock()
			b.turn, b.finished = otherVoice(i+1), true
			b.changed.Broadcast()
		})
	}
	both.Wait()
	b.turn = 0
}

func (b *baton) shared() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.turn != 0
}

func (b *baton) waitFor(voice int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.turn != voice && !b.finished {
		b.changed.Wait()
	}
}

// await holds a call back until its process has the turn.
func (b *baton) await(ctx context.Context) {
	if voice, inDuet := ctx.Value(voiceKey{}).(int); inDuet {
		b.waitFor(voice)
	}
}

// offer may hand the turn over.
func (b *baton) offer(ctx context.Context, luck dice) {
	if voice, inDuet := ctx.Value(voiceKey{}).(int); inDuet && luck.oneIn(2) {
		b.mu.Lock()
		b.turn = otherVoice(voice)
		b.changed.Broadcast()
		b.mu.Unlock()
		b.waitFor(voice)
	}
}
