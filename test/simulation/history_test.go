package simulation

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/clustersweep/clustersweep/shared/handlers"
	"github.com/clustersweep/clustersweep/shared/handlers/local"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/ledger/memstore"
	"github.com/clustersweep/clustersweep/shared/org"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/settings"
)

const (
	// tightCap is just enough for the largest step that a history can need.
	tightCap    = 6
	longestCalm = 24 * time.Hour
	// With fewer runs than this, the rarer happenings may all be missed by chance.
	runsForFullTally = 300
)

func TestHistories(t *testing.T) {
	var mu sync.Mutex
	total := map[string]int{}
	forEachSeed(t, func(seed uint64) error {
		h, err := newHistory(t.Context(), seed)
		if err != nil {
			return err
		}
		if err = h.play(t.Context()); *runs == 1 {
			t.Log("\n" + strings.Join(h.story, "\n"))
		}
		mu.Lock()
		defer mu.Unlock()
		for happening, count := range h.tally {
			total[happening] += count
		}
		return err
	})
	for _, happening := range slices.Sorted(maps.Keys(total)) {
		t.Logf("%9d %s", total[happening], happening)
	}
	if *runs >= runsForFullTally && !t.Failed() {
		assert.Subset(t, slices.Collect(maps.Keys(total)), []string{
			"DeleteInstanceProfile", "DeleteRole", "DeleteSecurityGroup", "DeleteLaunchTemplate", "CreateSecurityGroup",
			"AuthorizeSecurityGroupIngress", "death", "stall", "duet", "name reused", "CloudTrail lookup", "cap reached",
		}, "the histories no longer reach what they are meant to test")
	}
}

// history is one account's life under a deployment: a stormy part, then a calm one, then an undo.
type history struct {
	dice
	seed       uint64
	account    *sandbox.Account
	settings   *settings.Settings
	store      faultyStore
	ledger     *ledger.Ledger
	deployment *local.Deployment
	weather    weather
	baton      baton
	trail      sync.Map

	// mu guards the rest, and the dice, while a process runs.
	mu        sync.Mutex
	truth     truth
	audit     audit
	agenda    []appointment
	processes uint64
	stalls    int
	story     []string
	tally     map[string]int
	faults    []error
}

type appointment struct {
	at time.Time
	do func(context.Context)
}

func newHistory(ctx context.Context, seed uint64) (h *history, err error) {
	d := newDice(seed)
	// Each region adds half to the cost of a history.
	a := sandbox.New(pick(d, []string{sandbox.Home}, []string{sandbox.Home}, []string{sandbox.Home, sandbox.Europe})...)
	h = &history{
		dice: d, seed: seed, account: a, settings: settings.Default(), store: faultyStore{memstore.New()},
		truth: newTruth(a), audit: newAudit(), tally: map[string]int{},
	}
	h.settings.Mode, h.settings.Grace = settings.Enforce, pick(h.dice, time.Hour, time.Hour, 2*time.Hour)
	if h.oneIn(5) {
		h.settings.MaxChanges = tightCap
	}
	if h.oneIn(24) {
		a.SetPaging(sandbox.Paging{Size: 2, Empty: h.oneIn(2)})
	}
	h.weather = h.randomWeather()
	if h.ledger, err = ledger.Open(ctx, h.store); err != nil {
		return nil, err
	}
	h.deployment = local.New(h.settings, &org.Access{Home: a.Cloud(), Ledger: h.ledger, Clock: a})
	h.deployment.Fate, h.deployment.Invoke = h.fate, h.invoke
	h.deployment.Watch = h.watch
	a.Before(h.beforeCall)
	a.After(h.afterCall)
	sandbox.Handle(a, h.lookUpEvents)
	return h, nil
}

func (h *history) play(ctx context.Context) error {
	h.tell("grace %s, cap %d, weather %+v", h.settings.Grace, h.settings.MaxChanges, h.weather)
	for _, part := range []func(context.Context){h.storm, h.calm, h.undo} {
		if part(ctx); len(h.faults) > 0 {
			break
		}
	}
	return errors.Join(h.faults...)
}

func (h *history) storm(ctx context.Context) {
	h.furnish()
	h.account.Advance(h.upTo(time.Hour))
	for range 4 + h.IntN(8) {
		h.after(h.upTo(100*time.Minute), h.anyAction)
	}
	for len(h.agenda) > 0 && len(h.faults) == 0 {
		next := slices.MinFunc(h.agenda, func(a, b appointment) int { return a.at.Compare(b.at) })
		h.advance(ctx, next.at.Sub(h.account.Now()))
		i := slices.IndexFunc(h.agenda, func(a appointment) bool { return a.at.Equal(next.at) })
		h.agenda = slices.Delete(h.agenda, i, i+1)
		next.do(ctx)
	}
}

// calm gives the deployment the grace period and two sweeps. Under a tight cap it has longer, as long as it makes progress.
func (h *history) calm(ctx context.Context) {
	h.weather = weather{}
	h.tell("the faults stop")
	began := h.account.Now()
	// The first stretch runs even if nothing is due, to give a wrong removal its chance.
	h.advance(ctx, h.settings.Grace+time.Hour)
	for due := h.truth.due(); len(due) > 0 && len(h.faults) == 0; due = h.truth.due() {
		waited := h.account.Now().Sub(began)
		if !h.heldUpByCap(ctx) && waited >= h.settings.Grace+2*time.Hour || waited > longestCalm {
			h.fail("still there after the grace period and two sweeps: %s", strings.Join(due, "; "))
		}
		h.advance(ctx, time.Hour)
	}
}

// heldUpByCap also lifts the pause that follows when the cap is reached for hours, as a person would.
func (h *history) heldUpByCap(ctx context.Context) bool {
	if h.settings.MaxChanges != tightCap {
		return false
	}
	paused, err := h.ledger.Resume(ctx, h.account.ID)
	h.must(err)
	return paused || h.account.Now().Sub(h.audit.lastChange) <= 2*time.Hour+time.Minute
}

// undo takes back the whole journal, at first in bad weather. What it restores must then outlast a cleanup.
func (h *history) undo(ctx context.Context) {
	if h.audit.lastChange.IsZero() {
		return
	}
	h.audit.beginUndo(h.account)
	for _, h.weather = range []weather{h.randomWeather(), {}} {
		h.account.Advance(time.Minute)
		h.command(ctx, "undo", func(ctx context.Context, person terminal) error { return person.undoAll(ctx) })
	}
	if wrong := h.audit.notRestored(dump(h.account)); len(wrong) > 0 {
		h.fail("after the undo:\n\t%s", strings.Join(wrong, "\n\t"))
	}
	if h.truth.undone = h.oneIn(3); !h.truth.undone {
		return
	}
	h.command(ctx, "scan", func(ctx context.Context, person terminal) error {
		_, err := person.scan(ctx)
		return err
	})
	h.account.Advance(h.settings.Grace)
	h.command(ctx, "clean", func(ctx context.Context, person terminal) error { return person.clean(ctx) })
}

func (h *history) advance(ctx context.Context, by time.Duration) {
	h.must(h.deployment.Advance(ctx, max(by, 0)))
	h.account.ForgetCalls()
}

func (h *history) after(wait time.Duration, do func(context.Context)) {
	h.agenda = append(h.agenda, appointment{h.account.Now().Add(wait), do})
}

func (h *history) upTo(longest time.Duration) time.Duration {
	return time.Duration(1+h.Int64N(int64(longest/time.Second))) * time.Second
}

func (h *history) tell(format string, args ...any) {
	if *runs == 1 {
		h.story = append(h.story, h.account.Now().Format(time.TimeOnly)+" "+fmt.Sprintf(format, args...))
	}
}

func (h *history) watch(run handlers.Run) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if run.Outcome.CapReached {
		h.count("cap reached")
		h.tell("the cap is reached")
	}
}

func (h *history) count(happening string) { h.tally[happening]++ }

func (h *history) fail(format string, args ...any) {
	h.must(fmt.Errorf(format, args...))
}

func (h *history) must(err error) {
	if err != nil {
		h.tell("VIOLATION: %v", err)
		h.faults = append(h.faults, err)
	}
}
