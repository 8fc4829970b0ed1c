package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/report"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

const profileCreatedSample = "../../events/samples/profile-created.json"

func TestReplayChangesThingsOnlyWithYes(t *testing.T) {
	u, a, leak := afterFailedInstall(t)
	config := filepath.Join(t.TempDir(), "clustersweep.yaml")
	require.NoError(t, os.WriteFile(config, []byte("mode: enforce"), 0o600))
	assert.Contains(t, u.run("replay", profileCreatedSample, "--yes").stdout, "waiting")

	a.Advance(3 * time.Hour)
	shown := u.run("replay", profileCreatedSample, "--config", config)
	require.Equal(t, exitDone, shown.code, shown.stderr)
	assert.Contains(t, shown.stdout, "--yes would take 1 step")
	require.Empty(t, a.Writes())

	assert.Contains(t, u.run("replay", profileCreatedSample, "--yes").stdout, "1 resource removed")
	assert.False(t, a.Exists(leak))
	assert.Contains(t, u.run("history").stdout, leak.Name)
}

func TestReplayKeepsToMaxChanges(t *testing.T) {
	u, a, leak := afterFailedInstall(t)
	other := a.Profile(failedInstall + "-worker-profile")
	a.Advance(3 * time.Hour)
	u.run("replay", profileCreatedSample, "--yes", "--max-changes", "1")
	assert.NotEqual(t, a.Exists(leak), a.Exists(other), "one of the two stays")
}

func TestReplayGoesOnAfterABrokenRecordAndSaysWhatItLeftOut(t *testing.T) {
	u, a, leak := afterFailedInstall(t)
	a.Advance(3 * time.Hour)
	const created = `"eventSource":"iam.amazonaws.com","eventName":"CreateInstanceProfile","awsRegion":"us-east-1"`
	result := u.piping(strings.Join([]string{
		`{"eventName": broken`,
		`{"eventSource":"s3.amazonaws.com","eventName":"CreateBucket"}`,
		`{` + created + `,"recipientAccountId":"999999999999"}`,
		`{` + created + `,"requestParameters":{"instanceProfileName":"` + leak.Name + `"}}`,
	}, "\n")).run("replay", "-", "--yes")

	assert.Equal(t, exitUsage, result.code)
	assert.Contains(t, result.stderr, "line 1")
	assert.Contains(t, result.stdout, "no rule matches")
	assert.Contains(t, result.stdout, "of account 999999999999")
	assert.False(t, a.Exists(leak))
}

func TestReplayGivesTheFindingsOfFunctionsThatOnlyAlert(t *testing.T) {
	u, _, _ := afterFailedInstall(t)
	for range 2 { // A replay does not remember what it has alerted.
		result := u.run("replay", "../../events/samples/launch-empty-group-id.json", "--output", "json")
		var document report.Report
		require.NoError(t, json.Unmarshal([]byte(result.stdout), &document), result.stderr)
		require.Len(t, document.Findings, 1)
		assert.Equal(t, finding.LaunchEmptyGroupID, document.Findings[0].Code)
	}
}

func TestReplayRestoresOnlyWithYesAndSaysSo(t *testing.T) {
	const sample, name = "../../events/samples/launch-profile-not-found.json", "shop-7xk2p-worker-profile"
	u, a, _ := afterFailedInstall(t)
	a.Profile(name)
	u.run("clean", "--yes")
	u.run("replay", sample)
	require.Nil(t, a.Find(snapshot.KindProfile, name))

	assert.Contains(t, u.run("replay", sample, "--yes").stdout, "Self-repair took back 1 step")
	assert.NotNil(t, a.Find(snapshot.KindProfile, name))
}

func TestReplaysChecksShareOneReadingUnlessTheyMayChangeThings(t *testing.T) {
	u, a, leak := afterFailedInstall(t)
	other := a.Profile("second-x7k2p-worker-profile", sandbox.Owned("second-x7k2p"))
	a.Advance(3 * time.Hour)
	var records string
	for _, profile := range []string{leak.Name, other.Name} {
		records += `{"eventSource":"iam.amazonaws.com","eventName":"CreateInstanceProfile","awsRegion":"us-east-1",` +
			`"requestParameters":{"instanceProfileName":"` + profile + `"}}` + "\n"
	}
	readings := func() int {
		defer a.ForgetCalls()
		return len(slices.DeleteFunc(a.Calls(), func(c *sandbox.Call) bool { return c.Operation != "DescribeRegions" }))
	}

	assert.Contains(t, u.piping(records).run("replay", "-").stdout, "--yes would take 2 steps")
	assert.Equal(t, 1, readings())
	assert.Contains(t, u.piping(records).run("replay", "-", "--yes").stdout, "2 resources removed")
	assert.Equal(t, 4, readings(), "each check reads to plan, and again before it acts")
}
