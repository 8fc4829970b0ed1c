package sandbox

import (
	"sync/atomic"
	"time"
)

// start is a Monday, 2 March 2026, at 09:00 UTC.
const start = 1772442000

// Clock stands still until it is moved.
type Clock struct{ elapsed atomic.Int64 }

// Now is the sandbox's time.
func (c *Clock) Now() time.Time { return time.Unix(start, c.elapsed.Load()).UTC() }

// Advance moves the clock.
func (c *Clock) Advance(d time.Duration) { c.elapsed.Add(int64(d)) }

// Sleep moves the clock and returns at once.
func (c *Clock) Sleep(d time.Duration) { c.Advance(d) }
