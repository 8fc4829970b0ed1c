package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/prose"
	"github.com/clustersweep/clustersweep/shared/report"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

func leaks(account *sandbox.Account) bool {
	return account.Find(snapshot.KindProfile, leakedProfile) != nil
}

func TestCleanThenUndoThenUnprotect(t *testing.T) {
	account, u := leakyAccount(t)
	before := account.Dump()

	cleaned := u.answering("Yes").expect(exitDone, "clean")
	assert.Contains(t, cleaned.stdout, "  - instance-profile "+leakedProfile+"\n")
	assert.Contains(t, cleaned.stderr, "[y/N]")
	require.False(t, leaks(account))

	entries := documentOf[historyResult](t, u.expect(exitDone, "history", "-o", "json")).Entries
	require.Len(t, entries, 1)
	run := entries[0].Run
	assert.Contains(t, cleaned.stdout, "clustersweep undo "+run)
	assert.Contains(t, u.expect(exitUsage, "undo", run+"x", "--yes").stderr, "has no run")
	assert.Contains(t, u.expect(exitDone, "undo", run, "--yes", "--cluster", "other").stdout, "Nothing to undo")

	u.answering("n").expect(exitDone, "undo", run)
	require.False(t, leaks(account))
	assert.Contains(t, u.answering("y").expect(exitDone, "undo", run).stdout, "  + instance-profile "+leakedProfile+"\n")
	assert.Equal(t, before, account.Dump(owner.RestoredTag))
	assert.Contains(t, u.expect(exitDone, "undo", run, "--yes").stdout, "Nothing to undo")

	account.Advance(sandbox.Old)
	assert.Contains(t, u.expect(exitDone, "clean", "--yes").stdout, "  protected ")
	require.True(t, leaks(account))
	u.expect(exitDone, "unprotect", leakingCluster)
	u.expect(exitDone, "clean", "--yes")
	assert.False(t, leaks(account))
}

func TestOnlyYesIsConsent(t *testing.T) {
	account, u := leakyAccount(t)
	for _, answer := range []string{"", "n", "no", "yes please", "q"} {
		assert.Contains(t, u.answering(answer).expect(exitDone, "clean").stdout, "nothing was changed")
	}
	u.piping("y\n").expect(exitUsage, "clean")
	planned := documentOf[report.Report](t, u.expect(exitDone, "clean", "--yes", "--dry-run", "-o", "json"))
	require.Len(t, planned.Changes, 1)
	assert.Equal(t, "planned", planned.Changes[0].Result)
	assert.Empty(t, account.Writes())
}

func TestCleanAsJSONShowsThePlanOnStandardError(t *testing.T) {
	_, u := leakyAccount(t)
	result := u.answering("y").expect(exitDone, "clean", "-o", "json")
	assert.Contains(t, result.stderr, "- instance-profile "+leakedProfile)
	done := documentOf[report.Report](t, result)
	assert.Equal(t, finding.Removed, statusesOf(done)[leakedProfile])
	require.Len(t, done.Changes, 1)
	assert.Equal(t, "done", done.Changes[0].Result)
}

func TestCleanDoesWhatAGapDoesNotHoldBack(t *testing.T) {
	account, u := leakyAccount(t)
	account.Before(sandbox.On("DescribeSecurityGroupRules", sandbox.Deny))
	u.expect(exitIncomplete, "clean", "--yes")
	assert.False(t, leaks(account))
}

func TestAFailedStepOutranksAGap(t *testing.T) {
	account, u := leakyAccount(t)
	account.Before(sandbox.On("DescribeSecurityGroupRules", sandbox.Deny))
	account.Before(sandbox.On("DeleteInstanceProfile", sandbox.Deny))
	assert.Contains(t, u.expect(exitFailed, "clean", "--yes").stdout, "iam:DeleteInstanceProfile is denied")
}

func TestCappedAndPausedWorkIsNoError(t *testing.T) {
	account, u := leakyAccount(t)
	account.Profile(leakingCluster + "-worker-profile")
	u.expect(exitDone, "pause", "--reason", "release day")
	assert.Contains(t, u.expect(exitDone, "clean", "--yes").stdout, "release day")
	assert.Empty(t, account.Writes())
	u.expect(exitDone, "resume")

	capped := u.expect(exitDone, "clean", "--yes", "--max-changes", "1")
	assert.Contains(t, capped.stdout, "1 resource removed, 1 step deferred")
	assert.Contains(t, capped.stdout, "--max-changes")
}

func TestInterruptionFinishesTheStepInHandAndSaysSo(t *testing.T) {
	account, u := leakyAccount(t)
	const extra = 60
	for i := range extra {
		account.Profile(fmt.Sprintf("ci-%d-bcdfg-worker-profile", i))
	}
	profiles := len(account.All(snapshot.KindProfile))
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	u.ctx = ctx
	account.Before(sandbox.On("DeleteInstanceProfile", func(*sandbox.Call) error { interrupt(); return nil }))

	result := u.expect(exitFailed, "clean", "--yes")
	removed := profiles - len(account.All(snapshot.KindProfile))
	require.Positive(t, removed)
	require.Less(t, removed, extra)
	assert.Contains(t, result.stdout, "Result: "+prose.Count(removed, "resource")+" removed")
	_, done, _ := strings.Cut(result.stdout, "\ndone\n")
	assert.Equal(t, removed, strings.Count(done, "  remove "))
	assert.Contains(t, result.stderr, "interrupted")
}

func TestInterruptionEndsAQuestion(t *testing.T) {
	account, u := leakyAccount(t)
	ctx, interrupt := context.WithCancel(t.Context())
	keyboard, typist := io.Pipe()
	defer typist.Close()
	u.ctx, u.env.Stdin, u.env.Interactive = ctx, keyboard, true
	go func() {
		_, err := io.WriteString(typist, "y") // returns once the question is being read
		assert.NoError(t, err)
		interrupt()
	}()
	u.expect(exitFailed, "clean")
	assert.Empty(t, account.Writes())
}

func TestAnUnusableLedgerMeansNoChange(t *testing.T) {
	account, u := leakyAccount(t)
	u.expect(exitFailed, "clean", "--yes", "--state", tempFile(t, "not-a-folder", ""))
	assert.Empty(t, account.Writes())
}

func TestUndoLeavesANamesakeAloneAndFails(t *testing.T) {
	account, u := leakyAccount(t)
	u.expect(exitDone, "clean", "--yes")
	account.Advance(time.Minute)
	account.Profile(leakedProfile, sandbox.Age(0), sandbox.Using(account.Role("somebody-else")))
	before := account.Dump()

	undone := documentOf[undoResult](t, u.expect(exitFailed, "undo", "--since", "1h", "--yes", "-o", "json"))
	require.Len(t, undone.Restorations, 1)
	assert.NotEmpty(t, undone.Restorations[0].Problem)
	assert.Equal(t, before, account.Dump())
}

func TestUndoSinceLeavesOlderChanges(t *testing.T) {
	account, u := leakyAccount(t)
	u.expect(exitDone, "clean", "--yes")
	account.Advance(2 * time.Hour)
	u.expect(exitDone, "undo", "--since", "1h", "--yes")
	assert.False(t, leaks(account))
}

func TestHistoryWouldMarksAClusterThatShowedLifeLater(t *testing.T) {
	account, u := leakyAccount(t)
	reporting := tempFile(t, "c.yaml", "mode: report")
	assert.Contains(t, u.expect(exitDone, "clean", "--yes", "--config", reporting).stdout, leakedProfile)
	require.Empty(t, account.Writes())
	assert.NotContains(t, u.expect(exitDone, "history", "--would").stdout, "showed life later")

	account.Advance(time.Hour)
	account.Instance(sandbox.Owned(leakingCluster), sandbox.Age(0))
	u.expect(exitDone, "scan")
	assert.Contains(t, u.expect(exitDone, "history", "--would").stdout, "! "+leakingCluster+" showed life later")
	assert.Contains(t, u.expect(exitDone, "history").stdout, "No changes")
}

func TestProtectHoldsAClusterAndWarnsOfAPartialID(t *testing.T) {
	account, u := leakyAccount(t)
	u.expect(exitDone, "scan")
	assert.Contains(t, u.expect(exitDone, "protect", "poc1221").stderr, "did you mean "+leakingCluster)
	assert.NotContains(t, u.expect(exitDone, "protect", "POC1221-9q8l5", "--reason", "post-mortem").stderr, "no scan has seen")
	assert.Contains(t, u.expect(exitDone, "clean", "--yes").stdout, "post-mortem")
	assert.Empty(t, account.Writes())

	assert.Len(t, documentOf[protectionResult](t, u.expect(exitDone, "unprotect", leakingCluster, "-o", "json")).Accounts, 1)
	assert.Contains(t, u.expect(exitDone, "unprotect", leakingCluster).stdout, "was not protected")
}

func TestEnforceApprovesWhatIsReportedAndLeavesWhatIsOff(t *testing.T) {
	account, u := leakyAccount(t)
	role := account.Role("old", sandbox.Owned(leakingCluster))
	config := tempFile(t, "c.yaml", "mode: report\ncodes: {orphan/role: off}\naccounts: {'"+sandbox.AccountID+"': {codes: {orphan/instance-profile: report}}}")
	assert.Contains(t, u.expect(exitDone, "clean", "--yes", "--config", config).stdout, "--enforce")
	require.True(t, leaks(account))
	u.expect(exitDone, "clean", "--yes", "--config", config, "--enforce")
	assert.False(t, leaks(account))
	assert.True(t, account.Exists(role))
}

func TestARunIsFoundThoughTheClockWasSetBackDuringIt(t *testing.T) {
	account, u := leakyAccount(t)
	var once sync.Once
	account.Before(sandbox.On("GetInstanceProfile", func(*sandbox.Call) error {
		once.Do(func() { account.Advance(-time.Hour) })
		return nil
	}))
	u.expect(exitDone, "clean", "--yes")
	entries := documentOf[historyResult](t, u.expect(exitDone, "history", "-o", "json")).Entries
	require.Len(t, entries, 1)
	begun, dated := engine.RunBegun(entries[0].Run)
	require.True(t, dated)
	require.True(t, entries[0].At.Before(begun))

	assert.Equal(t, entries, documentOf[historyResult](t, u.expect(exitDone, "history", entries[0].Run, "-o", "json")).Entries)
	assert.Contains(t, u.expect(exitUsage, "history", "yesterday").stderr, "has no run")
}
