// Package engine joins the parts: inventory, assessment, ledger and remedy.
// The functions and the command line are thin callers of it.
package engine

import (
	"time"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/ledger"
)

// Engine works on one account.
type Engine struct {
	// Reader reads the account; Changer changes it, and is Reader when nil.
	Reader  *cloud.Account
	Changer *cloud.Account
	// Units are the account's organizational units, nearest first.
	Units  []string
	Ledger *ledger.Ledger
	Clock  Clock
	// Actor is written into journal entries.
	Actor string
	// Progress, if set, hears what long work is doing. It may be called concurrently.
	Progress func(message string)
}

// Clock is time, which the sandbox moves.
type Clock interface {
	Now() time.Time
	Sleep(time.Duration)
}

// RealClock is the machine's clock.
type RealClock struct{}

// Now implements Clock.
func (RealClock) Now() time.Time { return time.Now().UTC() }

// Sleep implements Clock.
func (RealClock) Sleep(d time.Duration) { time.Sleep(d) }

func (e *Engine) progress(message string) {
	if e.Progress != nil {
		e.Progress(message)
	}
}
