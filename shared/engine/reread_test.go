package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

func TestLifeIsReadOnceMoreAfterASlowReading(t *testing.T) {
	w := newWorld(t)
	revived, orphan := w.leak(other), w.leak(dead)
	planned := w.scan()
	w.beforeCheck("ListStacks", func() {
		w.Instance(sandbox.Owned(other))
		w.Advance(5 * time.Minute)
	})
	w.apply(planned)
	require.True(t, w.Exists(revived))
	require.False(t, w.Exists(orphan))
}

func TestNothingChangesWhenLifeItselfIsTooSlowToRead(t *testing.T) {
	w := newWorld(t)
	w.leak(dead)
	w.After(sandbox.On("DescribeInstances", func(*sandbox.Call) error {
		w.Advance(time.Minute)
		return nil
	}))
	require.Contains(t, w.changesNothing().Steps[0].Reason, "takes longer")
}

func TestACheckOfAReusableNameListsIAMBeforeAChange(t *testing.T) {
	w := newWorld(t)
	w.Role("nodes.staging", sandbox.Owned("staging"))
	w.Role("of-the-reinstall", sandbox.Owned("staging"), sandbox.Age(0))
	w.request.Scope.Cluster = "staging"
	require.Len(t, w.changesNothing().Steps, 1)
}

func TestAGroupCheckSparesARuleOfAStack(t *testing.T) {
	w := newWorld(t)
	group := w.liveGroup()
	rule := w.Ingress(group, "tcp/2379", sandbox.World)
	w.Stack("rules", sandbox.Using(&sandbox.Resource{Kind: snapshot.KindGroup, ID: rule.ID, Region: group.Region}))
	w.request.Scope = snapshot.Scope{Region: group.Region, Group: group.ID}
	require.Len(t, w.changesNothing().Steps, 1)
}
