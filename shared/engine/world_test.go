package engine_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/assess"
	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/ledger/memstore"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

const (
	dead  = "gone-7xk2p"
	other = "prod-b4m9z"
	grace = 2 * time.Hour
)

// world is an account, with an engine and a ledger of its own.
type world struct {
	*sandbox.Account
	t        *testing.T
	engine   *engine.Engine
	settings *settings.Settings
	request  engine.Request
}

func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	w := &world{Account: sandbox.New(), t: t, settings: settings.Default()}
	w.engine = &engine.Engine{Reader: w.Cloud(), Clock: w.Account}
	w.useStore(memstore.New())
	w.request.Policy = assess.Policy{Settings: w.settings, Fallback: settings.Enforce}
	return w
}

func (w *world) useStore(store ledger.Store) {
	opened, err := ledger.Open(w.t.Context(), store)
	require.NoError(w.t, err)
	w.engine.Ledger = opened
}

// leak is a plain profile of the cluster: old, tagged and unused.
func (w *world) leak(cluster string, options ...sandbox.Option) *sandbox.Resource {
	return w.Profile(cluster+"-worker-profile", append([]sandbox.Option{sandbox.Owned(cluster)}, options...)...)
}

// liveGroup is a group of a running cluster.
func (w *world) liveGroup(options ...sandbox.Option) *sandbox.Resource {
	group := w.Group(other+"-controlplane", append([]sandbox.Option{sandbox.CAPAOwned(other)}, options...)...)
	w.Instance(sandbox.Owned(other), sandbox.Using(group))
	return group
}

func (w *world) scan() *assess.Assessment {
	w.t.Helper()
	a, err := w.engine.Scan(w.t.Context(), w.request)
	require.NoError(w.t, err)
	return a
}

func (w *world) apply(a *assess.Assessment) *engine.Outcome {
	w.t.Helper()
	outcome, err := w.engine.Apply(w.t.Context(), a)
	require.NoError(w.t, err)
	return outcome
}

func (w *world) clean() *engine.Outcome {
	w.t.Helper()
	return w.apply(w.scan())
}

func (w *world) journal() []ledger.Entry {
	entries, err := w.engine.Ledger.History(context.Background(), w.ID, time.Time{})
	require.NoError(w.t, err)
	return entries
}

func (w *world) undo() []engine.Restoration {
	w.t.Helper()
	restorations, err := w.engine.Undo(w.t.Context(), w.journal())
	require.NoError(w.t, err)
	return restorations
}

func (w *world) reportDestroyed(cluster string, byPerson bool) {
	w.Advance(time.Second)
	report := verdict.Report{At: w.Now(), ByPerson: byPerson, Source: "test"}
	require.NoError(w.t, w.engine.Ledger.RecordReport(w.t.Context(), w.ID, cluster, report))
	w.Advance(time.Second)
}

func (w *world) dump() []string { return w.Dump(owner.RestoredTag) }

// cleansExactly runs a cleanup and checks that these resources went and no other did.
func (w *world) cleansExactly(going ...*sandbox.Resource) *engine.Outcome {
	w.t.Helper()
	before := w.All()
	outcome := w.clean()
	for _, r := range before {
		goes := slices.ContainsFunc(going, func(g *sandbox.Resource) bool { return g.ID == r.ID })
		require.Equal(w.t, goes, !w.Exists(r), "whether %s %s goes; steps: %+v", r.Kind, r.Name, outcome.Steps)
	}
	return outcome
}

// changesNothing runs a cleanup and checks that it did not even try a write.
func (w *world) changesNothing() *engine.Outcome {
	w.t.Helper()
	w.ForgetCalls()
	outcome := w.clean()
	require.Empty(w.t, w.Writes())
	return outcome
}

func (w *world) findingOn(findings []finding.Finding, r *sandbox.Resource) finding.Finding {
	w.t.Helper()
	i := slices.IndexFunc(findings, func(f finding.Finding) bool { return f.Resource.ID == r.ID || f.Resource.Name == r.Name })
	require.GreaterOrEqual(w.t, i, 0, "no finding on %s among %+v", r.Name, findings)
	return findings[i]
}

func (w *world) rules(group *sandbox.Resource) (inbound []string) {
	for _, rule := range w.Current(group).Rules {
		if !rule.Egress {
			inbound = append(inbound, rule.String())
		}
	}
	return inbound
}

func (w *world) iamCalls() (count int) {
	for _, call := range w.Calls() {
		if call.Service == "IAM" {
			count++
		}
	}
	return count
}

func codes(findings []finding.Finding) (all []finding.Code) {
	for _, f := range findings {
		all = append(all, f.Code)
	}
	return all
}
