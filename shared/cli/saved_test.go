package cli

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/report"
	"github.com/clustersweep/clustersweep/shared/sandbox"
)

// Every later release must read this file as it is.
const firstSnapshot = "testdata/snapshot-format-1.json"

func TestASavedSnapshotGivesTheSameFindingsAndHoldsNoSecret(t *testing.T) {
	const secret = "s3cret-value"
	account, u := leakyAccount(t)
	account.Install(sandbox.Kops, "old.example.com").Terminate()
	account.Template("old", sandbox.Owned(leakingCluster), sandbox.UserData("token="+secret))
	account.Role("old", sandbox.Owned(leakingCluster),
		sandbox.Trusting(strings.Replace(sandbox.TrustEC2, `"Action"`, `"Condition":{"StringEquals":{"sts:ExternalId":"`+secret+`"}},"Action"`, 1)))
	path := filepath.Join(t.TempDir(), "account.json")
	live := u.expect(exitDone, "scan", "--save", path, "-o", "json")

	saved, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.NotContains(t, string(saved), secret)
	assert.NotContains(t, string(saved), base64.StdEncoding.EncodeToString([]byte("token="+secret)))

	offline := newTerminal(t).expect(exitDone, "scan", "--from", path, "-o", "json")
	assert.Equal(t, live.stdout, offline.stdout)
	assert.NotContains(t, offline.stderr, "Ledger")
}

func TestASnapshotIsJudgedUnderOtherSettings(t *testing.T) {
	u := newTerminal(t)
	status := func(flags ...string) finding.Status {
		result := u.expect(exitDone, append([]string{"scan", "--from", firstSnapshot, "-o", "json"}, flags...)...)
		return statusesOf(documentOf[report.Report](t, result))[leakedProfile]
	}
	assert.Equal(t, finding.Removable, status())
	assert.Equal(t, finding.Waiting, status("--grace", "30d"))
	assert.Equal(t, finding.Protected, status("--config", tempFile(t, "c.yaml", "exclude: {clusters: [poc*]}")))
	assert.Contains(t, u.expect(exitDone, "explain", leakedProfile, "--from", firstSnapshot, "--offline").stdout, "goes: ")
}

func TestIgnoringARegionClosesItsGapsInASnapshot(t *testing.T) {
	account, u := leakyAccount(t)
	account.Before(sandbox.InRegion(sandbox.Europe, sandbox.DenyByOrganization))
	path := filepath.Join(t.TempDir(), "account.json")
	u.expect(exitIncomplete, "scan", "--save", path)
	u.expect(exitIncomplete, "scan", "--from", path)
	assert.Contains(t, u.expect(exitDone, "scan", "--from", path, "--ignore-regions", sandbox.Europe).stdout, "1 removable")
}

func TestASnapshotSurvivesOtherEncodings(t *testing.T) {
	data, err := os.ReadFile(firstSnapshot)
	require.NoError(t, err)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(string(data))
	require.NoError(t, err)
	want := newTerminal(t).expect(exitDone, "scan", "--from", firstSnapshot).stdout
	for _, text := range []string{wide, "\ufeff" + strings.ReplaceAll(string(data), "\n", "\r\n")} {
		assert.Equal(t, want, newTerminal(t).piping(text).expect(exitDone, "scan", "--from", "-").stdout)
	}
}

func TestWhatIsNoSnapshotIsRefused(t *testing.T) {
	for text, message := range map[string]string{
		``:                                        "is empty",
		`mode: report`:                            "not a snapshot",
		`{"version": 1, "findings": []}`:          "not a snapshot",
		`{"snapshotFormat": 1, "accou`:            "cut short",
		`{"accounts": 7, "snapshotFormat": 2}`:    "upgrade clustersweep",
		`{"snapshotFormat": 1} {}`:                "more follows",
		`{"snapshotFormat": 1, "accounts": [{}]}`: "lacks an account's reading",
		`{"snapshotFormat": 1, "accounts": [{"snapshot": {"taken": "2026-03-02T09:00:00Z", "regions": [null]}}]}`: "lacks an account's reading",
	} {
		assert.Contains(t, newTerminal(t).piping(text).expect(exitUsage, "scan", "--from", "-").stderr, message, text)
	}
}
