package simulation

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/ledger/memstore"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// bench is an account that needs every kind of step, with a hook ahead of each write to AWS or to the ledger.
type bench struct {
	terminal
	account  *sandbox.Account
	original []string
	// trap is given the ledger's partition, or nothing for a call to AWS.
	trap func(partition string) error
}

func newBench(t *testing.T) *bench {
	t.Helper()
	a := sandbox.New()
	const policy = "arn:aws:iam::aws:policy/ReadOnlyAccess"
	kops := a.Install(sandbox.Kops, "gone.example.com")
	kops.Terminate()
	a.Change(kops.Remaining(snapshot.KindRole)[0], sandbox.Attached(policy), sandbox.Boundary(policy), sandbox.Described("nodes"))
	template := a.TemplateVersion(kops.Remaining(snapshot.KindTemplate)[0], sandbox.Described("second"))
	a.Change(a.TemplateVersion(template, sandbox.Using(kops.Part("masters.gone.example.com"))), sandbox.Edit(func(r *sandbox.Resource) { r.DefaultVersion = 2 }))
	a.Profile("poc1221-9q8l5-bootstrap-profile", sandbox.Using(a.Role(customerRole)))

	node := a.Install(sandbox.OpenShift, liveCluster).Part(liveCluster + "-node")
	a.Ingress(node, "tcp/10250", sandbox.World, sandbox.Described("debugging"))
	for _, group := range kops.Remaining(snapshot.KindGroup) {
		a.Change(group, sandbox.WithoutRules(func(r sandbox.Rule) bool { return r.Egress }))
		a.Egress(group, "tcp/443", node.ID)
		a.Egress(node, "tcp/9100", group.ID, sandbox.Tags{"team": "metrics"})
	}

	b := &bench{account: a, original: dump(a)}
	a.Before(func(c *sandbox.Call) error {
		if !c.Writes() {
			return nil
		}
		return b.spring("")
	})
	var err error
	b.terminal, err = newTerminal(t.Context(), a, trappedStore{memstore.New(), b}, settings.Default())
	require.NoError(t, err)
	return b
}

func (b *bench) spring(partition string) error {
	if b.trap == nil {
		return nil
	}
	return b.trap(partition)
}

type trappedStore struct {
	ledger.Store
	bench *bench
}

func (s trappedStore) Put(ctx context.Context, items ...ledger.Item) error {
	if err := s.bench.spring(items[0].Partition); err != nil {
		return err
	}
	return s.Store.Put(ctx, items...)
}

func (s trappedStore) Swap(ctx context.Context, items ...ledger.Item) error {
	if err := s.bench.spring(items[0].Partition); err != nil {
		return err
	}
	return s.Store.Swap(ctx, items...)
}

// atEveryWrite runs the test with trouble from the first write on, then from the second, until no write is left.
// The test calls arm where the counting is to start, and disarm where the trouble ends.
func atEveryWrite(t *testing.T, test func(t *testing.T, b *bench, arm arming)) {
	t.Helper()
	for n, reached := int64(1), true; reached; n++ {
		b := newBench(t)
		var writes atomic.Int64
		passed := t.Run(fmt.Sprint("write ", n), func(t *testing.T) {
			test(t, b, func(trouble func(string) error) func() {
				b.trap = func(partition string) error {
					if writes.Add(1) < n {
						return nil
					}
					return trouble(partition)
				}
				return func() { b.trap = nil }
			})
		})
		if reached = passed && writes.Load() >= n; passed && !reached {
			require.Greater(t, n, int64(30), "too few writes were tried")
		}
	}
}

type arming func(trouble func(partition string) error) (disarm func())

func kill(string) error { return errDead }

func (b *bench) requireUndoRestores(t *testing.T) {
	t.Helper()
	require.NoError(t, b.undoAll(t.Context()))
	require.NoError(t, sameLines("after the undo", b.original, dump(b.account)))
}

func cleaned(t *testing.T) []string {
	t.Helper()
	b := newBench(t)
	require.NoError(t, b.clean(t.Context()))
	require.Nil(t, b.account.Find(snapshot.KindTemplate, "nodes.gone.example.com"))
	return dump(b.account)
}

func TestTheNextRunCompletesAKilledCleanup(t *testing.T) {
	want := cleaned(t)
	atEveryWrite(t, func(t *testing.T, b *bench, arm arming) {
		disarm := arm(kill)
		t.Log("the killed run:", b.clean(t.Context()))
		disarm()
		b.account.Advance(time.Second)
		require.NoError(t, b.clean(t.Context()))
		require.NoError(t, sameLines("after the second run", want, dump(b.account)))
		b.requireUndoRestores(t)
	})
}

func TestUndoTakesBackAKilledCleanup(t *testing.T) {
	atEveryWrite(t, func(t *testing.T, b *bench, arm arming) {
		disarm := arm(kill)
		t.Log("the killed run:", b.clean(t.Context()))
		disarm()
		b.requireUndoRestores(t)
	})
}

func TestTheNextRunCompletesAKilledUndo(t *testing.T) {
	atEveryWrite(t, func(t *testing.T, b *bench, arm arming) {
		require.NoError(t, b.clean(t.Context()))
		disarm := arm(kill)
		t.Log("the killed run:", b.undoAll(t.Context()))
		disarm()
		b.requireUndoRestores(t)
	})
}

func TestAnInterruptedCleanupFinishesTheStepsInHand(t *testing.T) {
	atEveryWrite(t, func(t *testing.T, b *bench, arm arming) {
		planned, err := b.scan(t.Context())
		require.NoError(t, err)
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		disarm := arm(func(string) error {
			interrupt()
			return nil
		})
		outcome, err := b.Apply(ctx, planned)
		require.NoError(t, err)
		disarm()

		entries, err := b.Ledger.History(t.Context(), b.account.ID, time.Time{})
		require.NoError(t, err)
		journalled := map[string]bool{}
		for _, entry := range entries {
			require.Equal(t, ledger.Done, entry.State, entry.Step.Describe())
			journalled[entry.Step.Key()] = true
		}
		for _, step := range outcome.Steps {
			require.Equal(t, journalled[step.Step.Key()], step.Result == engine.Done, "what is said of: %s", step.Step.Describe())
		}
		require.Equal(t, len(entries) < len(planned.Steps), outcome.Interrupted)
		b.requireUndoRestores(t)
	})
}

func TestNoChangeIsLostWhenTheDiskFillsUp(t *testing.T) {
	atEveryWrite(t, func(t *testing.T, b *bench, arm arming) {
		var refused atomic.Bool
		disarm := arm(func(partition string) error {
			if partition == "" {
				return nil
			}
			refused.Store(true)
			return syscall.ENOSPC
		})
		if err := b.clean(t.Context()); refused.Load() {
			require.ErrorIs(t, err, syscall.ENOSPC)
		}
		disarm()
		b.requireUndoRestores(t)
	})
}

func TestAnUnwritableLedgerMeansNoChange(t *testing.T) {
	for _, table := range []string{"journal", "cap", "protection"} {
		t.Run(table, func(t *testing.T) {
			b := newBench(t)
			run := b.clean
			if table == "protection" {
				require.NoError(t, b.clean(t.Context()))
				run = b.undoAll
			}
			b.account.ForgetCalls()
			b.trap = func(partition string) error {
				if strings.HasPrefix(partition, table+"#") {
					return syscall.EROFS
				}
				return nil
			}
			require.ErrorIs(t, run(t.Context()), syscall.EROFS)
			require.Empty(t, b.account.Writes())
		})
	}
}
