package handlers_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/handlers"
	"github.com/clustersweep/clustersweep/shared/handlers/local"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

func orphans(a *sandbox.Account, count int) {
	for i := range count {
		a.Profile(fmt.Sprintf("ci%d-b2c4d-worker-profile", i))
	}
}

func TestASweepSendsOneDigestAndDoesNotRepeatIt(t *testing.T) {
	w := newWorld(t, "")
	orphans(w.aws, 12)
	w.deliver(events.Event{Account: "000000000000", Source: "aws.events", DetailType: handlers.ScheduledEvent})
	w.wait(3 * time.Hour)
	assert.Len(t, w.emails(), 1)
	assert.Equal(t, 4, w.Metric(deployment.MetricSweepsFinished))
}

func TestSweepsAloneRemoveALeakSoonAfterItsGracePeriod(t *testing.T) {
	w := newWorld(t, enforce)
	w.wait(20 * time.Minute)
	leak := w.leak()
	w.wait(119 * time.Minute)
	require.True(t, w.aws.Exists(leak))
	w.wait(2 * time.Minute)
	assert.False(t, w.aws.Exists(leak))
}

// nearDeadline is a context whose deadline is always close, but that does not end by itself.
type nearDeadline struct {
	context.Context //nolint:containedctx // It wraps one.
	left            time.Duration
}

func (c nearDeadline) Deadline() (time.Time, bool) { return time.Now().Add(c.left), true }

func TestASweepStopsBeforeItsDeadlineAndContinues(t *testing.T) {
	w := newWorld(t, enforce)
	orphans(w.aws, 40)
	const left = 400 * time.Millisecond
	w.Invoke = func(ctx context.Context, _ string, run func(context.Context)) { run(nearDeadline{ctx, left}) }
	slow := w.aws.Before(sandbox.On("DeleteInstanceProfile", func(*sandbox.Call) error {
		time.Sleep(left)
		return nil
	}))
	w.tick(deployment.Sweep)
	require.NotEmpty(t, w.aws.All(snapshot.KindProfile))
	assert.Zero(t, w.Metric(deployment.MetricSweepsFinished))
	assert.Zero(t, w.Waiting(), "stopping is no failure")

	slow()
	w.Invoke = nil
	w.wait(6 * time.Minute)
	assert.Empty(t, w.aws.All(snapshot.KindProfile))
	assert.Equal(t, 1, w.Metric(deployment.MetricSweepsFinished))
}

func TestReachingTheCapThreeHoursRunningPausesAndSaysSoOnce(t *testing.T) {
	w := newWorld(t, enforce+"max_changes: 2")
	orphans(w.aws, 20)
	w.wait(6 * time.Hour)
	assert.Len(t, w.aws.All(snapshot.KindProfile), 14)
	assert.Equal(t, 3, w.Metric(deployment.MetricCapReached))
	assert.Equal(t, 1, strings.Count(strings.Join(w.emails(), ""), "clustersweep resume"))
}

func TestAGroupThatEC2StillSeesInUseIsTriedAgainLater(t *testing.T) {
	w := newWorld(t, enforce).withoutSweeps()
	cluster := w.aws.Begin(sandbox.OpenShift, infraID)
	inUse := w.aws.Before(sandbox.On("DeleteSecurityGroup", func(*sandbox.Call) error { return sandbox.Error("DependencyViolation", "in use") }))
	w.deliver(w.roleDeleted(destroyer))
	w.wait(6 * time.Minute)
	require.Positive(t, w.calls("DeleteSecurityGroup"))
	inUse()
	w.wait(time.Hour)
	assert.Empty(t, cluster.Remaining())
}

func TestARuleEnforcesOnlyWhatItSelectsAndOnlyWhenItRuns(t *testing.T) {
	w := newWorld(t, "rules: [{name: nightly, schedule: rate(1 day), clusters: ['ci*'], mode: enforce}]")
	orphans(w.aws, 2)
	other, young := w.aws.Profile("prod-b2c4d-worker-profile"), w.aws.Profile("ci-x7k2p-worker-profile", sandbox.Age(110*time.Minute))
	require.NoError(t, w.Tick(t.Context(), deployment.Tick{Task: deployment.RunRule, Rule: "nightly"}))
	w.wait(3 * time.Hour)
	assert.Equal(t, []*sandbox.Resource{other, young}, w.aws.All(snapshot.KindProfile))

	require.NoError(t, w.Tick(t.Context(), deployment.Tick{Task: deployment.RunRule, Rule: "weekly"}))
	require.Len(t, w.Dead(), 1)
	assert.Contains(t, w.Dead()[0].Reason, `no rule named "weekly"`)
}

func TestAProbeIsNotedInTheLedger(t *testing.T) {
	w := newWorld(t, "")
	w.deliver(events.Event{Source: deployment.EventSource, DetailType: deployment.ProbeType, Detail: json.RawMessage(`{"id":"p1"}`)})
	probes, err := w.Ledger.Probes().All(t.Context())
	require.NoError(t, err)
	assert.Equal(t, map[string]ledger.Probe{"p1": {Arrived: w.aws.Now()}}, probes)
}

const (
	ciUnit       = "ou-root-cicicici"
	organization = "deploy: {organization: {id: o-abcdefghij, units: [r-root], exclude: ['400000000000']}}\n"
)

func TestEachMemberIsSweptInItsOwnModeAndRole(t *testing.T) {
	w := newWorld(t, organization+"accounts: {"+ciUnit+": {mode: enforce}}")
	ci, prod, excluded := w.aws.Member("200000000000", ciUnit), w.aws.Member("300000000000"), w.aws.Member("400000000000", ciUnit)
	for _, member := range []*sandbox.Account{ci, prod, excluded} {
		orphans(member, 1)
	}
	w.tick(deployment.Sweep)

	assert.Empty(t, ci.All(snapshot.KindProfile))
	for _, call := range ci.Calls() {
		assert.True(t, !call.Writes() || strings.Contains(call.Caller, "/changer/"), call.Operation)
	}
	require.NotEmpty(t, prod.Calls())
	for _, call := range prod.Calls() {
		assert.Contains(t, call.Caller, "/reader/")
	}
	assert.Empty(t, prod.Writes())
	assert.Empty(t, excluded.Calls())
}

func TestAFailingAccountDelaysNoOtherAndBecomesOverdue(t *testing.T) {
	w := newWorld(t, enforce+organization)
	failing, denied, healthy := w.aws.Member("200000000000"), w.aws.Member("250000000000"), w.aws.Member("300000000000")
	orphans(healthy, 1)
	denied.Before(sandbox.Deny)
	w.Fate = func(_ string, body []byte) local.Fate {
		if strings.Contains(string(body), failing.ID) {
			return local.Failed
		}
		return local.Handled
	}
	w.tick(deployment.Sweep)
	assert.Empty(t, healthy.All(snapshot.KindProfile))

	w.wait(3 * time.Hour)
	assert.Equal(t, 1, w.Metric(deployment.MetricSweepsOverdue))
	assert.Positive(t, w.Metric(deployment.MetricBlindAccounts))
	assert.NotEmpty(t, w.Dead())
}

func TestKnownAccountsAreSweptWhileOrganizationsFails(t *testing.T) {
	w := newWorld(t, enforce+organization)
	member := w.aws.Member("200000000000")
	w.tick(deployment.Dispatch)
	orphans(member, 1)
	w.aws.Before(sandbox.On("ListRoots", sandbox.Deny))
	w.tick(deployment.Sweep)
	assert.Empty(t, member.All(snapshot.KindProfile))
	assert.Equal(t, 1, w.Waiting(), "the failure is not hidden")
}
