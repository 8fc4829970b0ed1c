package cli

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/report"
	"github.com/clustersweep/clustersweep/shared/sandbox"
)

const (
	leakingCluster = "poc1221-9q8l5"
	leakedProfile  = leakingCluster + "-bootstrap-profile"
	livingCluster  = "prod-x7k2p"
)

// leakyAccount has one living cluster, and the profile that another left around a customer's role.
func leakyAccount(t *testing.T) (*sandbox.Account, *terminal) {
	t.Helper()
	account := sandbox.New()
	account.Install(sandbox.OpenShift, livingCluster)
	account.Profile(leakedProfile, sandbox.Using(account.Role("customer-role")))
	return account, newTerminal(t).useAWS(account.Config(), account)
}

// expect runs a command that must end with the code.
func (u *terminal) expect(code int, args ...string) ran {
	u.t.Helper()
	result := u.run(args...)
	require.Equal(u.t, code, result.code, "%v\n%s%s", args, result.stdout, result.stderr)
	return result
}

// documentOf decodes standard output, which must be one JSON document with no null in it.
func documentOf[T any](t *testing.T, result ran) (document T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(result.stdout), &document), result.stdout)
	assert.True(t, strings.HasPrefix(result.stdout, "{\n  \"version\": 1,"), result.stdout)
	assert.NotContains(t, result.stdout, ": null")
	return document
}

func statusesOf(r report.Report) map[string]finding.Status {
	statuses := map[string]finding.Status{}
	for _, f := range r.Findings {
		statuses[f.Resource.Label()] = f.Status
	}
	return statuses
}

func tempFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestScanNamesTheLeakInEveryFormatAndWritesNothing(t *testing.T) {
	account, u := leakyAccount(t)
	for _, format := range []string{"table", "JSON", "csv", "html"} {
		result := u.expect(exitDone, "scan", "--output", format)
		assert.Contains(t, result.stdout, leakedProfile)
		assert.Contains(t, result.stderr, "Ledger: "+os.Getenv(stateVariable))
	}
	found := documentOf[report.Report](t, u.expect(exitDone, "scan", "-o", "json"))
	assert.Equal(t, map[string]finding.Status{leakedProfile: finding.Removable}, statusesOf(found))
	assert.Empty(t, account.Writes())
}

func TestScanSuggestsACleanupThatIsNoWiderThanItself(t *testing.T) {
	_, u := leakyAccount(t)
	result := u.expect(exitDone, "scan", "--cluster", "poc*", "--grace", "1d", "--profile", "ci")
	assert.Contains(t, result.stdout, "clustersweep clean --cluster 'poc*' --grace 24h0m0s --profile ci")
}

func TestAClusterFlagThatMatchesNothingDrawsAWarning(t *testing.T) {
	_, u := leakyAccount(t)
	assert.Contains(t, u.expect(exitDone, "scan", "--cluster", "poc1221").stderr, "--cluster poc1221 matches nothing")
	assert.NotContains(t, u.expect(exitDone, "scan", "--cluster", "POC*,"+livingCluster).stderr, "matches nothing")
}

func TestFailOn(t *testing.T) {
	account, u := leakyAccount(t)
	u.expect(exitDone, "scan", "--fail-on", "high")
	u.expect(exitFailOn, "scan", "--fail-on", "Medium")

	allow := account.Before(sandbox.On("DescribeSecurityGroupRules", sandbox.Deny))
	u.expect(exitIncomplete, "scan", "--fail-on", "info")
	allow()
	u.expect(exitDone, "clean", "--yes", "--fail-on", "medium")
}

func TestAMissingPermissionIsSaidOnce(t *testing.T) {
	account, u := leakyAccount(t)
	account.Before(sandbox.On("DescribeInstances", sandbox.Deny))
	result := u.expect(exitIncomplete, "scan")
	assert.Equal(t, 1, strings.Count(result.stdout, "  gap "), result.stdout)
	assert.Contains(t, result.stderr, "clustersweep: the result is incomplete: ec2:DescribeInstances is denied; ")
}

func TestExpiredCredentialsEndInOneSentenceAndOneDocument(t *testing.T) {
	account, u := leakyAccount(t)
	account.Before(func(*sandbox.Call) error { return sandbox.Error("ExpiredToken", "expired") })
	for _, command := range []string{"scan", "clean --yes", "explain x", "history", "undo --since 1h --yes", "protect x"} {
		result := u.expect(exitIncomplete, append(strings.Fields(command), "-o", "json")...)
		assert.Equal(t, "clustersweep: the AWS credentials have expired; sign in again (aws sso login), or export fresh ones\n", result.stderr)
		assert.Len(t, documentOf[failure](t, result).Gaps, 1)
	}
}

func TestAnUnknownProfileIsBadUsage(t *testing.T) {
	u := newTerminal(t)
	u.env.LoadAWS = func(_ context.Context, profile string) (aws.Config, error) {
		return aws.Config{}, errors.New("no " + profile)
	}
	assert.Contains(t, u.expect(exitUsage, "scan", "--profile", "typo").stderr, "no typo")
}

func TestBadUsageIsRefusedBeforeAWSIsAsked(t *testing.T) {
	for line, message := range map[string]string{
		"scna":                           "did you mean scan?",
		"help scna":                      "did you mean scan?",
		"check nothing":                  `unknown command "nothing"`,
		"completion tcsh":                `unknown command "tcsh"`,
		"scan --region us-east-1":        "did you mean --regions?",
		"scan --regions us-east1":        "us-east-1",
		"scan --output yaml":             "use table, json, csv or html",
		"scan --fail-on severe":          "use info, low, medium, high or critical",
		"scan --grace 2":                 "is not a duration",
		"scan --grace -1h":               "is not a duration",
		"scan --cluster [":               "not a valid glob",
		"scan --accounts 12":             "account id",
		"scan --role-name r":             "--accounts",
		"scan --state a --stack b":       "stack",
		"scan --config missing.yaml":     "missing.yaml",
		"scan --offline":                 "--from",
		"scan --save -":                  "name of a file",
		"scan extra":                     "takes no argument",
		"clean":                          "--yes",
		"clean --yes --cluster=":         "it is empty",
		"clean --yes --stack=":           "it is empty",
		"clean --yes --profile=":         "it is empty",
		"clean --yes --max-changes -1":   "max-changes",
		"undo":                           "either one run",
		"undo run --since 1h":            "either one run",
		"undo --since 1h":                "--yes",
		"explain":                        "takes one argument",
		"history --output html":          "use table, json or csv",
		"protect prod-*":                 "exclude.clusters",
		"scan --from a.json --deep":      "deep",
		"scan --from missing-snapshot.x": "no such file",
	} {
		result := newTerminal(t).expect(exitUsage, strings.Fields(line)...)
		assert.Contains(t, result.stderr, message, line)
		assert.Empty(t, result.stdout, line)
	}
}

func TestEveryCommandAnswersBadUsageInJSON(t *testing.T) {
	for _, cmd := range allCommands(newRoot()) {
		if cmd.HasSubCommands() || cmd.Parent().Name() == "completion" {
			continue
		}
		assert.NotNil(t, cmd.Flags().Lookup("output"), cmd.CommandPath())
		result := newTerminal(t).expect(exitUsage, append(pathOf(cmd), "--no-such-flag", "--output", "json")...)
		assert.Contains(t, documentOf[failure](t, result).Error, "--no-such-flag")
	}
}

func TestSettingsComeFromTheFolderAndFlagsWin(t *testing.T) {
	_, u := leakyAccount(t)
	t.Chdir(filepath.Dir(tempFile(t, "clustersweep.yaml", "grace: 10d\nexclude: {clusters: [typo-*]}\n")))
	result := u.expect(exitDone, "scan", "-o", "json")
	assert.Equal(t, finding.Waiting, statusesOf(documentOf[report.Report](t, result))[leakedProfile])
	assert.Contains(t, result.stderr, `"typo-*" matches nothing`)

	result = u.expect(exitDone, "scan", "-o", "json", "--grace", "1h")
	assert.Equal(t, finding.Removable, statusesOf(documentOf[report.Report](t, result))[leakedProfile])

	assert.Contains(t, u.expect(exitUsage, "scan", "--config", tempFile(t, "c.yaml", "\ngrase: 1h")).stderr, "c.yaml:2")
}

func TestAccountsReachesTheOrganization(t *testing.T) {
	account, u := leakyAccount(t)
	member := account.Member("210987654321", "ou-ab12-cdef3456")
	leak := member.Profile("ci-bcdfg-worker-profile")

	found := documentOf[report.Report](t, u.expect(exitDone, "scan", "--accounts", "all", "-o", "json"))
	assert.Len(t, found.Accounts, 2)
	assert.Len(t, found.Findings, 2)

	u.expect(exitDone, "clean", "--accounts", "ou-ab12-cdef3456", "--role-name", "Sweeper", "--yes")
	assert.False(t, member.Exists(leak))
	assert.NotNil(t, account.Find(leak.Kind, leakedProfile))

	assert.Contains(t, u.expect(exitDone, "history").stdout, "No changes")
	u.expect(exitDone, "undo", "--since", "1h", "--accounts", "2109-8765-4321", "--yes")
	assert.NotNil(t, member.Find(leak.Kind, leak.Name))
}

func TestTheModeOfAUnitHoldsForTheAccountOfTheCredentials(t *testing.T) {
	member := sandbox.New().Member("210987654321", "ou-ab12-cdef3456")
	leak := member.Profile(leakedProfile)
	config := tempFile(t, "c.yaml", "accounts: {ou-ab12-cdef3456: {mode: report}}")
	u := newTerminal(t).useAWS(member.Config(), member)
	member.Before(sandbox.On("ListRoots", sandbox.Deny))
	assert.Contains(t, u.expect(exitIncomplete, "clean", "--yes", "--config", config).stderr, "organizational unit")
	assert.True(t, member.Exists(leak))
}

func TestADeploymentsRosterPlacesTheAccountAndTellsOfTheOthers(t *testing.T) {
	stack := newOperatedStack(t)
	leak := stack.account.Profile(leakedProfile)
	for _, id := range []string{sandbox.AccountID, "210987654321"} {
		require.NoError(t, stack.book.Members().Put(t.Context(), id, ledger.Member{ID: id, Units: []string{"ou-ab12-cdef3456"}}))
	}
	config := tempFile(t, "c.yaml", "accounts: {ou-ab12-cdef3456: {mode: report}}")
	result := stack.expect(exitDone, "clean", "--yes", "--stack", "clustersweep", "--config", config)
	assert.Contains(t, result.stderr, "Ledger: table ledger of the stack clustersweep")
	assert.Contains(t, result.stderr, "--accounts all")
	assert.True(t, stack.account.Exists(leak))
}

func TestExplain(t *testing.T) {
	_, u := leakyAccount(t)
	for name, says := range map[string]string{
		leakingCluster:                                 "[dead]",
		strings.ToUpper(leakedProfile):                 "goes: ",
		livingCluster + "-worker-profile":              "stays: it belongs to the live cluster",
		"arn:aws:iam::123456789012:role/customer-role": "stays: no cluster owns it",
	} {
		assert.Contains(t, u.expect(exitDone, "explain", name).stdout, says)
		assert.Len(t, documentOf[explainResult](t, u.expect(exitDone, "explain", name, "-o", "json")).Explanations, 1)
	}
	assert.Contains(t, u.expect(exitUsage, "explain", "poc1221").stderr, "did you mean "+leakingCluster)

	u.expect(exitDone, "clean", "--yes")
	assert.Contains(t, u.expect(exitDone, "explain", leakingCluster).stdout, "Nothing of "+leakingCluster+" was found")
}

func TestMisnamedSettingsAreNotPassedOver(t *testing.T) {
	inCheckFolder(t, map[string]string{"clustersweep.yml": "exclude: {clusters: [prod-*]}"})
	assert.Contains(t, newTerminal(t).expect(exitUsage, "clean", "--yes").stderr, "rename it to clustersweep.yaml")
}

func TestExplainAndHistoryWriteSheets(t *testing.T) {
	u, a, leak := afterFailedInstall(t)
	a.Advance(3 * time.Hour)
	assert.Contains(t, u.expect(exitDone, "explain", leak.Name, "-o", "html").stdout, leak.Name)
	assert.Contains(t, u.expect(exitFailOn, "explain", leak.Name, "-o", "csv", "--fail-on", "low").stdout, "\norphan/instance-profile,medium,removable,")

	u.expect(exitDone, "clean", "--yes")
	rows, err := csv.NewReader(strings.NewReader(u.expect(exitDone, "history", "-o", "csv").stdout)).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 2)
	assert.Equal(t, leak.Name, rows[1][slices.Index(rows[0], "resource_name")])
}

func BenchmarkScanOfASnapshot(b *testing.B) {
	account := sandbox.New()
	for i := range 200 {
		account.Install(sandbox.OpenShift, fmt.Sprintf("ci-%03d-bcdfg", i)).Terminate()
	}
	path := filepath.Join(b.TempDir(), "account.json")
	var out sharedBuffer
	env := Environment{Stdout: Stream{Writer: io.Discard}, Stderr: Stream{Writer: &out}, Clock: account}
	env.LoadAWS = func(context.Context, string) (aws.Config, error) { return account.Config(), nil }
	require.Equal(b, exitDone, Run(b.Context(), env, []string{"scan", "--save", path, "--state", b.TempDir()}), out.String())
	for _, format := range []string{"table", "json", "csv", "html"} {
		b.Run(format, func(b *testing.B) {
			for b.Loop() {
				require.Equal(b, exitDone, Run(b.Context(), env, []string{"scan", "--from", path, "--output", format}))
			}
		})
	}
}
