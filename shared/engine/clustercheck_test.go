package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

func (w *world) callsOf(operation string) (count int) {
	for _, c := range w.Calls() {
		if c.Operation == operation {
			count++
		}
	}
	return count
}

func checkingTheDeadCluster(t *testing.T) *world {
	w := newWorld(t)
	seen := w.leak(dead)
	w.scan()
	w.Remove(seen)
	w.request.Scope.Cluster = dead
	w.Stack("orders", sandbox.Using(w.Role("orders")))
	w.Add(snapshot.KindBucket, "invoices")
	return w
}

func TestACheckThatFindsNothingLeftAsksAboutNoStackOrForeignBucket(t *testing.T) {
	w := checkingTheDeadCluster(t)
	require.Empty(t, w.changesNothing().Findings)
	require.Zero(t, w.callsOf("ListStacks")+w.callsOf("GetBucketTagging"))
}

func TestABucketThatBearsTheClustersNameLeadsACheckToItsOthers(t *testing.T) {
	w := checkingTheDeadCluster(t)
	named := w.Add(snapshot.KindBucket, dead+"-image-registry-us-east-1", sandbox.Owned(dead))
	other := w.Add(snapshot.KindBucket, "state", sandbox.Owned(dead))
	findings := w.scan().Findings
	require.Len(t, findings, 2)
	require.Equal(t, finding.Reported, w.findingOn(findings, named).Status)
	require.Equal(t, finding.Reported, w.findingOn(findings, other).Status)
}

func TestALoneBucketOfAnyNameIsFound(t *testing.T) {
	t.Run("by the check of a cluster that no sweep would suspect", func(t *testing.T) {
		w := newWorld(t)
		w.request.Scope.Cluster = dead
		bucket := w.Add(snapshot.KindBucket, "state", sandbox.Owned(dead))
		require.Equal(t, finding.Reported, w.findingOn(w.scan().Findings, bucket).Status)
	})
	t.Run("by the sweep after the check of a known one", func(t *testing.T) {
		w := checkingTheDeadCluster(t)
		bucket := w.Add(snapshot.KindBucket, "state", sandbox.Owned(dead))
		w.scan()
		w.request.Scope.Cluster = ""
		require.Equal(t, finding.Reported, w.findingOn(w.scan().Findings, bucket).Status)
	})
}

func TestACheckThatFindsSomethingLeftReadsEveryStackAndBucket(t *testing.T) {
	t.Run("a stack protects", func(t *testing.T) {
		w := checkingTheDeadCluster(t)
		profile := w.leak(dead)
		w.Stack("nodes", sandbox.Using(profile))
		require.Equal(t, finding.Protected, w.findingOn(w.scan().Findings, profile).Status)
	})
	t.Run("a new bucket of any name restarts the grace period", func(t *testing.T) {
		w := checkingTheDeadCluster(t)
		profile := w.leak(dead)
		w.Add(snapshot.KindBucket, "state", sandbox.Owned(dead), sandbox.Age(0))
		require.Equal(t, finding.Waiting, w.findingOn(w.changesNothing().Findings, profile).Status)
	})
}

func TestAFrozenReadingLeavesNoTraceInTheLedger(t *testing.T) {
	w := newWorld(t)
	w.leak(dead)
	w.engine.Reader = w.engine.Reader.Frozen()
	require.NotEmpty(t, w.scan().Findings)
	memory, err := w.engine.Ledger.Memory(t.Context(), w.ID)
	require.NoError(t, err)
	require.Empty(t, memory.Sightings)
	require.Zero(t, memory.LastCompleteScan)
}
