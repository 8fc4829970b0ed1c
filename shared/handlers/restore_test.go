package handlers_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/work"
)

// afterCleanup is a world in which a profile, a role and a group of one cluster were removed.
func afterCleanup(t *testing.T) (w *world, profile, role, group *sandbox.Resource) {
	t.Helper()
	w = newWorld(t, enforce)
	profile, role, group = w.leak(), w.aws.Role(infraID+"-worker-role", sandbox.Owned(infraID)), w.aws.Group(infraID+"-node", sandbox.Owned(infraID))
	w.wait(4 * time.Hour)
	require.Len(t, w.journal(), 3)
	w.Inbox.Take()
	w.aws.ForgetCalls()
	return w, profile, role, group
}

func (w *world) askToRestore(kind snapshot.Kind, name string) {
	w.t.Helper()
	job := work.Job{Kind: work.Restore, Account: w.aws.ID, Region: sandbox.Home, Missing: kind, Subject: name}
	require.NoError(w.t, w.Queue.Send(w.t.Context(), work.Message{Job: job, Attempt: w.aws.Now().String()}))
	w.Drain(w.t.Context())
}

func TestARestoredProfileIsProtectedFromTheNextSweep(t *testing.T) {
	w, profile, _, _ := afterCleanup(t)
	entry, err := w.QueueRestore(t.Context(), w.aws.ID, sandbox.Europe, snapshot.KindProfile, profile.Name)
	require.NoError(t, err)
	require.NotNil(t, entry)
	w.wait(5 * time.Hour)
	w.askToRestore(snapshot.KindProfile, profile.Name)

	restored := w.aws.Find(snapshot.KindProfile, profile.Name)
	require.NotNil(t, restored)
	assert.Equal(t, "customer-role", restored.Used(snapshot.KindRole)[0].Name)
	assert.Equal(t, 1, w.calls("CreateInstanceProfile"))
	assert.Len(t, w.emails(), 1)
}

func TestARestoredGroupsAlertGivesItsNewID(t *testing.T) {
	w, _, _, group := afterCleanup(t)
	w.askToRestore(snapshot.KindGroup, group.ID)
	restored := w.aws.Find(snapshot.KindGroup, group.Name)
	require.NotNil(t, restored)
	emails := w.emails()
	require.Len(t, emails, 1)
	assert.Contains(t, emails[0], restored.ID)
}

func TestOnlyTheJournalsProfilesAndGroupsAreRestored(t *testing.T) {
	w, _, role, _ := afterCleanup(t)
	w.askToRestore(snapshot.KindRole, role.Name)
	w.askToRestore(snapshot.KindProfile, "never-ours")
	assert.Empty(t, w.aws.Writes())
	assert.Zero(t, w.Metric(deployment.MetricFailures))
}

func TestNothingIsRestoredUnlessEnforcedAndRunning(t *testing.T) {
	for name, hold := range map[string]func(*world){
		"report mode": func(w *world) { w.Settings.Mode = settings.Report },
		"a dry run":   func(w *world) { w.DryRun = true },
		"paused": func(w *world) {
			require.NoError(t, w.Ledger.Pauses().Put(t.Context(), ledger.AllAccounts, ledger.Hold{}))
		},
	} {
		w, profile, _, _ := afterCleanup(t)
		hold(w)
		w.askToRestore(snapshot.KindProfile, profile.Name)
		assert.Empty(t, w.aws.Writes(), name)
	}
}

func TestARestoreThatFailsIsAlertedOnceAndTriedAgain(t *testing.T) {
	w, profile, _, _ := afterCleanup(t)
	allow := w.aws.Before(sandbox.On("CreateInstanceProfile", sandbox.Deny))
	w.askToRestore(snapshot.KindProfile, profile.Name)
	w.wait(20 * time.Minute)
	assert.Len(t, w.emails(), 1)

	allow()
	w.wait(20 * time.Minute)
	assert.NotNil(t, w.aws.Find(snapshot.KindProfile, profile.Name))
	assert.Len(t, w.emails(), 1)
}

func TestAProfileWhoseRoleWeRemovedIsLeftToAPerson(t *testing.T) {
	w := newWorld(t, enforce)
	role := w.aws.Role(infraID+"-worker-role", sandbox.Owned(infraID))
	profile := w.aws.Profile(infraID+"-worker-profile", sandbox.Using(role))
	w.wait(2 * time.Hour)
	w.Inbox.Take()
	w.aws.ForgetCalls()

	w.askToRestore(snapshot.KindProfile, profile.Name)
	assert.Empty(t, w.aws.Writes())
	emails := w.emails()
	require.Len(t, emails, 1)
	assert.Contains(t, emails[0], role.Name)
	assert.Contains(t, emails[0], "clustersweep undo "+w.journal()[0].Run)
	holds, err := w.Ledger.Protections(w.aws.ID).All(t.Context())
	require.NoError(t, err)
	assert.Contains(t, holds, infraID)
}
