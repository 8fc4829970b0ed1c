package simulation

import (
	"flag"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"testing"
)

var (
	firstSeed    = flag.Uint64("seed", 1, "the first seed")
	runs         = flag.Uint64("runs", 300, "how many seeds to run")
	mostFailures = flag.Uint64("failures", 3, "stop after this many seeds have failed")
)

// forEachSeed runs the seeds on every processor.
func forEachSeed(t *testing.T, run func(seed uint64) error) {
	t.Helper()
	// The SDK allocates much and keeps little, so at the usual setting most of the time goes to collection.
	defer debug.SetGCPercent(debug.SetGCPercent(800))
	var taken, failures atomic.Uint64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for n := taken.Add(1); n <= *runs && failures.Load() < *mostFailures; n = taken.Add(1) {
				seed := *firstSeed + n - 1
				if err := run(seed); err != nil {
					failures.Add(1)
					t.Errorf("seed %d: %v\nrepeat with: go test ./test/simulation -v -run %s -seed %d -runs 1", seed, err, t.Name(), seed)
				}
			}
		})
	}
	workers.Wait()
}

type dice struct{ *rand.Rand }

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 0))} }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

// pick returns the zero value if there is nothing to pick.
func pick[T any](d dice, choices ...T) (choice T) {
	if len(choices) == 0 {
		return choice
	}
	return choices[d.IntN(len(choices))]
}
