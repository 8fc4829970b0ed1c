package handlers_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/handlers/local"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

func TestALeakedProfileGoesWhenTheGracePeriodEnds(t *testing.T) {
	w := newWorld(t, enforce).withoutSweeps()
	leak := w.leak()
	w.deliver(w.profileCreated(leak.Name))
	w.wait(119 * time.Minute)
	assert.Empty(t, w.aws.Calls(), "nothing is even read before then")

	w.wait(2 * time.Minute)
	assert.False(t, w.aws.Exists(leak))
	assert.NotNil(t, w.aws.Find(snapshot.KindRole, "customer-role"))
	assert.Empty(t, w.checks())
	assert.Equal(t, 1, w.Metric(deployment.MetricChanges))
	require.Len(t, w.journal(), 1)

	w.Inbox.Take()
	w.tick(deployment.Digest)
	emails := w.emails()
	require.Len(t, emails, 1)
	assert.Contains(t, emails[0], leak.Name)
}

func TestReportModeOnlyJournalsWhatItWouldDo(t *testing.T) {
	w := newWorld(t, "").withoutSweeps()
	w.deliver(w.profileCreated(w.leak().Name))
	w.wait(3 * time.Hour)
	assert.Empty(t, w.aws.Writes())
	would, err := w.Ledger.WouldHistory(t.Context(), w.aws.ID, time.Time{})
	require.NoError(t, err)
	assert.Len(t, would, 1)
}

func TestAHealthyInstallIsCheckedOnceAndLeftAlone(t *testing.T) {
	w := newWorld(t, enforce).withoutSweeps()
	cluster := w.aws.Begin(sandbox.Terraform, infraID, sandbox.Age(0))
	for _, profile := range cluster.Remaining(snapshot.KindProfile) {
		w.deliver(w.profileCreated(profile.Name))
	}
	w.wait(10 * time.Minute)
	cluster.Launch()
	w.wait(6 * time.Hour)
	assert.Len(t, w.runs, 1)
	assert.Empty(t, w.aws.Writes())
	assert.Empty(t, w.emails())
}

func TestAnEventCannotShortenTheGracePeriodNorPostponeTheCheck(t *testing.T) {
	for _, skew := range []time.Duration{-1000 * time.Hour, 1000 * time.Hour} {
		w := newWorld(t, enforce).withoutSweeps()
		leak := w.leak()
		event := w.profileCreated(leak.Name)
		event.Time = event.Time.Add(skew)
		w.deliver(event)
		w.wait(119 * time.Minute)
		assert.True(t, w.aws.Exists(leak))
		w.wait(2 * time.Minute)
		assert.False(t, w.aws.Exists(leak))
	}
}

func TestAProfileIsFoundByTheTagsInItsEvent(t *testing.T) {
	w := newWorld(t, enforce).withoutSweeps()
	profile := w.aws.Profile("oddly-named", sandbox.Owned("dev"), sandbox.Age(0))
	w.deliver(w.call("iam:CreateInstanceProfile", "terraform",
		`{"instanceProfileName":"oddly-named","tags":[{"key":"kubernetes.io/cluster/dev","value":"owned"}]}`))
	w.wait(121 * time.Minute)
	assert.False(t, w.aws.Exists(profile))
}

func TestNoCheckForAProfileOfNoClusterOrAnAccountThatIsNotOurs(t *testing.T) {
	w := newWorld(t, enforce)
	foreign := w.profileCreated(infraID + "-master-profile")
	foreign.Account = "999999999999"
	w.deliver(w.profileCreated("web-server"), foreign, w.reportedDestroyed(foreign.Account, infraID))
	assert.Empty(t, w.checks())
	assert.Empty(t, w.aws.Calls())
	assert.Zero(t, w.Waiting())
}

func TestACheckSurvivesTheLossOfItsMessage(t *testing.T) {
	w := newWorld(t, enforce).withoutSweeps()
	leak, usual, lost := w.leak(), w.Fate, 0
	w.Fate = func(function string, body []byte) local.Fate {
		if function == deployment.Remediate && lost < 2 {
			lost++
			return local.Lost
		}
		return usual(function, body)
	}
	w.deliver(w.profileCreated(leak.Name))
	w.wait(4 * time.Hour)
	assert.Equal(t, 2, lost)
	assert.False(t, w.aws.Exists(leak))
	assert.Empty(t, w.checks())
}

func TestACheckSurvivesTheDeathOfItsFunction(t *testing.T) {
	for _, operation := range []string{"DescribeRegions", "RemoveRoleFromInstanceProfile", "DeleteInstanceProfile"} {
		w := newWorld(t, enforce).withoutSweeps()
		leak := w.leak()
		w.endInvocationAt(operation)
		w.deliver(w.profileCreated(leak.Name))
		w.wait(3 * time.Hour)
		assert.False(t, w.aws.Exists(leak), operation)
		assert.Empty(t, w.checks(), operation)
		assert.Empty(t, w.Dead(), operation)
	}
}
