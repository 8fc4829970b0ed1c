package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/ledger/memstore"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

func TestLifeAndReferencesAreReadAgainBeforeAChange(t *testing.T) {
	for name, meanwhile := range map[string]func(w *world, profile *sandbox.Resource){
		"life":      func(w *world, _ *sandbox.Resource) { w.Instance(sandbox.Owned(dead), sandbox.In(sandbox.Europe)) },
		"reference": func(w *world, profile *sandbox.Resource) { w.Template("t", sandbox.Using(profile)) },
		"gap":       func(w *world, _ *sandbox.Resource) { w.Before(sandbox.On("DescribeInstances", sandbox.Deny)) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			profile := w.leak(dead)
			planned := w.scan()
			meanwhile(w, profile)
			require.Equal(t, engine.Skipped, w.apply(planned).Steps[0].Result)
			require.Empty(t, w.Writes())
		})
	}
}

func TestAReadingThirtySecondsOldIsTakenAnew(t *testing.T) {
	w := newWorld(t)
	w.leak(dead)
	w.After(sandbox.On("GetInstanceProfile", sandbox.Times(1, func(*sandbox.Call) error {
		w.Instance(sandbox.Owned(dead))
		w.Advance(30 * time.Second)
		return nil
	})))
	w.changesNothing()
}

// beforeCheck runs once, between the second reading and the check of the target.
func (w *world) beforeCheck(operation string, meanwhile func()) {
	w.Before(sandbox.On(operation, sandbox.Times(1, func(*sandbox.Call) error {
		meanwhile()
		return nil
	})))
}

func TestTheTargetIsCheckedJustBeforeTheChange(t *testing.T) {
	keep := sandbox.Tags{"clustersweep:keep": ""}
	for name, arrange := range map[string]func(w *world){
		"profile tagged": func(w *world) {
			profile := w.leak(dead)
			w.beforeCheck("GetInstanceProfile", func() { w.Change(profile, keep) })
		},
		"profile replaced by a namesake": func(w *world) {
			profile := w.leak(dead)
			w.beforeCheck("GetInstanceProfile", func() { w.Remove(profile); w.leak(dead) })
		},
		"role tagged": func(w *world) {
			role := w.Role("r", sandbox.Owned(dead))
			w.beforeCheck("GetRole", func() { w.Change(role, keep) })
		},
		"role used": func(w *world) {
			role := w.Role("r", sandbox.Owned(dead))
			w.beforeCheck("GetRole", func() { w.Change(role, sandbox.LastUsed(0)) })
		},
		"role opened to another account": func(w *world) {
			role := w.Role("r", sandbox.Owned(dead))
			w.beforeCheck("GetRole", func() { w.Change(role, sandbox.Trusting(sandbox.TrustOf("AWS", "111122223333"))) })
		},
		"cluster protected": func(w *world) {
			w.leak(dead)
			w.beforeCheck("GetInstanceProfile", func() {
				assert.NoError(w.t, w.engine.Ledger.Protect(w.t.Context(), w.ID, dead, ledger.Hold{}))
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			arrange(w)
			require.Equal(t, engine.Skipped, w.changesNothing().Steps[0].Result)
		})
	}
}

// hookedStore lets a test act on, or fail, each write to one table.
type hookedStore struct {
	ledger.Store
	table string
	hook  func() error
}

func (s hookedStore) Put(ctx context.Context, items ...ledger.Item) error {
	return s.write(items, func() error { return s.Store.Put(ctx, items...) })
}

func (s hookedStore) Swap(ctx context.Context, items ...ledger.Item) error {
	return s.write(items, func() error { return s.Store.Swap(ctx, items...) })
}

func (s hookedStore) write(items []ledger.Item, write func() error) error {
	if strings.HasPrefix(items[0].Partition, s.table) {
		if err := s.hook(); err != nil {
			return err
		}
	}
	return write()
}

func TestGroupsAndTemplatesAreCheckedJustBeforeTheChange(t *testing.T) {
	keep := sandbox.Tags{"clustersweep:keep": ""}
	for name, arrange := range map[string]func(w *world) (meanwhile func()){
		"group tagged": func(w *world) func() {
			group := w.Group("g", sandbox.Owned(dead))
			return func() { w.Change(group, keep) }
		},
		"neighbour tagged": func(w *world) func() {
			neighbour := w.Group("database")
			w.Ingress(neighbour, "tcp/5432", w.Group("g", sandbox.Owned(dead)).ID)
			return func() { w.Change(neighbour, keep) }
		},
		"rule modified under its id": func(w *world) func() {
			neighbour := w.Group("database")
			w.Ingress(neighbour, "tcp/5432", w.Group("g", sandbox.Owned(dead)).ID)
			return func() {
				w.Change(neighbour, sandbox.Edit(func(r *sandbox.Resource) { r.Rules[len(r.Rules)-1].Peer = "10.0.0.0/8" }))
			}
		},
		"template tagged": func(w *world) func() {
			template := w.Template("t", sandbox.Owned(dead))
			return func() { w.Change(template, keep) }
		},
		"template given user data": func(w *world) func() {
			template := w.Template("t", sandbox.Owned(dead))
			return func() { w.TemplateVersion(template, sandbox.UserData("token")) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Add(snapshot.KindVolume, "dates-the-cluster", sandbox.Owned(dead))
			meanwhile := arrange(w)
			w.useStore(hookedStore{memstore.New(), "cap#", func() error { meanwhile(); return nil }})
			require.Equal(t, engine.Skipped, w.changesNothing().Steps[0].Result)
		})
	}
}

func TestTheJournalIsWrittenBeforeTheChange(t *testing.T) {
	w := newWorld(t)
	profile := w.leak(dead, sandbox.Using(w.Role("customer")))
	var seen []ledger.Entry
	w.beforeCheck("RemoveRoleFromInstanceProfile", func() { seen = w.journal() })
	w.cleansExactly(profile)
	require.Len(t, seen, 1)
	require.Equal(t, ledger.Started, seen[0].State)
	require.Equal(t, []string{"customer"}, seen[0].Backup.ProfileRoles)
	require.Equal(t, ledger.Done, w.journal()[0].State)
}

func TestNothingChangesWithoutTheLedger(t *testing.T) {
	for _, table := range []string{"journal#", "cap#"} {
		t.Run(table, func(t *testing.T) {
			w := newWorld(t)
			w.leak(dead)
			full := errors.New("no space left on device")
			w.useStore(hookedStore{memstore.New(), table, func() error { return full }})
			_, err := w.engine.Apply(t.Context(), w.scan())
			require.ErrorIs(t, err, full)
			require.Empty(t, w.Writes())
		})
	}
}

func (w *world) leaks(count int) {
	for i := range count {
		w.leak(fmt.Sprintf("ci%d-7xk2p", i))
	}
}

func TestTheCapHoldsAcrossRunsForAnHour(t *testing.T) {
	w := newWorld(t)
	w.settings.MaxChanges = 3
	w.leaks(5)
	require.Contains(t, codes(w.clean().Findings), finding.AccountChangeCapReached)
	require.Len(t, w.All(snapshot.KindProfile), 2)
	w.Advance(59 * time.Minute)
	w.changesNothing()
	w.Advance(time.Minute)
	w.clean()
	require.Empty(t, w.All(snapshot.KindProfile))
}

func TestTheCapIsReservedForAWholeStep(t *testing.T) {
	w := newWorld(t)
	w.settings.MaxChanges = 3
	w.cleansExactly(w.leak(dead))
	a, b := w.Group("a", sandbox.Owned(dead)), w.Group("b", sandbox.Owned(dead))
	w.Ingress(a, "tcp/1", b.ID)
	w.Ingress(w.Group("neighbour"), "tcp/1", a.ID)
	w.settings.Grace = 0
	require.True(t, w.changesNothing().CapReached)

	w.settings.MaxChanges = 2
	neverFits := w.changesNothing()
	require.False(t, neverFits.CapReached, "waiting would not help, and it must not lead to a pause")
	require.Contains(t, neverFits.Steps[0].Reason, "it changes 3 resources at once")
}

func TestTheCapIsSpentFirstOnWhatIsNearQuota(t *testing.T) {
	w := newWorld(t)
	w.settings.MaxChanges = 1
	w.leak(dead)
	for i := range 800 {
		w.Role(fmt.Sprintf("service-%d", i))
	}
	require.Contains(t, codes(w.cleansExactly(w.Role("r", sandbox.Owned(dead))).Findings), finding.AccountNearQuota)
}

func TestThreeCappedHoursPauseADeployment(t *testing.T) {
	w := newWorld(t)
	w.settings.MaxChanges, w.settings.Mode, w.request.Policy.Fallback = 1, settings.Enforce, settings.Report
	w.leaks(5)
	for hour := range 3 {
		require.Equal(t, hour == 2, w.clean().Paused != nil)
		w.Advance(time.Hour)
	}
	w.changesNothing()
	_, err := w.engine.Ledger.Resume(t.Context(), w.ID)
	require.NoError(t, err)
	require.Nil(t, w.clean().Paused)
	require.Len(t, w.All(snapshot.KindProfile), 1)
}

func TestARoleKeepsItsPoliciesWhenItsProfileCannotGo(t *testing.T) {
	w := newWorld(t)
	w.leak(dead, sandbox.Using(w.Role("r", sandbox.Owned(dead), sandbox.Inline("p", "{}"))))
	before := w.dump()
	w.Before(sandbox.On("DeleteInstanceProfile", sandbox.Deny))
	steps := w.clean().Steps
	require.Equal(t, engine.Failed, steps[0].Result)
	require.Contains(t, steps[0].Reason, "iam:DeleteInstanceProfile is denied")
	require.NotContains(t, w.Writes(), "DeleteRolePolicy")
	require.Equal(t, before, w.dump())
	require.Equal(t, ledger.Failed, w.journal()[0].State)
}

func TestADependencyViolationPutsRulesBackAndWaits(t *testing.T) {
	w := newWorld(t)
	w.Add(snapshot.KindVolume, "dates-the-cluster", sandbox.Owned(dead))
	group := w.Group("g", sandbox.Owned(dead))
	w.Ingress(w.Group("database"), "tcp/5432", group.ID)
	before := w.dump()
	relent := w.Before(sandbox.On("DeleteSecurityGroup", func(*sandbox.Call) error { return sandbox.Error("DependencyViolation", "in use") }))
	require.Equal(t, engine.Deferred, w.clean().Steps[0].Result)
	require.Equal(t, before, w.dump())
	require.Equal(t, ledger.RolledBack, w.journal()[0].State)
	relent()
	w.changesNothing()
	w.Advance(w.scan().NextCheck().Sub(w.Now()))
	w.cleansExactly(group)
}

func TestADeleteWhoseAnswerIsLostCountsAsDone(t *testing.T) {
	w := newWorld(t)
	w.After(sandbox.On("DeleteInstanceProfile", sandbox.Times(1, sandbox.TimeOut)))
	require.Equal(t, engine.Done, w.cleansExactly(w.leak(dead)).Steps[0].Result)
}

func TestAnInterruptionFinishesTheStepsInHand(t *testing.T) {
	w := newWorld(t)
	const count = 60
	for i := range count {
		w.leak(fmt.Sprintf("ci%d-7xk2p", i), sandbox.Using(w.Role(fmt.Sprint("customer-", i))))
	}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var begun atomic.Int32
	w.Before(sandbox.On("RemoveRoleFromInstanceProfile", func(*sandbox.Call) error { begun.Add(1); interrupt(); return nil }))
	outcome, err := w.engine.Apply(ctx, w.scan())
	require.NoError(t, err)
	require.True(t, outcome.Interrupted)
	require.Len(t, w.All(snapshot.KindProfile), count-int(begun.Load()))
	require.Less(t, int(begun.Load()), count)
}
