package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

const readmeFile = "../../README.md"

var shellBlock = regexp.MustCompile("(?ms)^ *```(?:sh|bash)\n(.*?)^ *```")

func readPage(t *testing.T, path string) string {
	t.Helper()
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(page)
}

func scriptsIn(page string) (scripts []string) {
	for _, block := range shellBlock.FindAllStringSubmatch(page, -1) {
		scripts = append(scripts, block[1])
	}
	return scripts
}

// furnishForReadme builds the account that the README shows.
func furnishForReadme(account *sandbox.Account) {
	account.Install(sandbox.OpenShift, livingCluster)
	account.Ingress(account.Find(snapshot.KindGroup, livingCluster+"-controlplane"), "tcp/2379", sandbox.World)
	account.Install(sandbox.OpenShift, "staging-m4t8w").Hibernate()
	account.Profile("ci-op-7hx2v-master-profile", sandbox.Age(10*time.Minute))
	account.Profile(leakedProfile, sandbox.Using(account.Role("customer-role")))
	account.Role(leakingCluster+"-worker-role", sandbox.Owned(leakingCluster))
}

func TestDocsShowRealOutputInTheReadme(t *testing.T) {
	account := sandbox.New()
	furnishForReadme(account)
	u := newTerminal(t).useAWS(account.Config(), account)
	u.env.Stdout.Style.Width = 80
	output := u.expect(exitDone, "scan").stdout

	const prompt, fence = "$ clustersweep scan\n", "```"
	before, rest, found := strings.Cut(readPage(t, readmeFile), prompt)
	require.True(t, found)
	shown, after, _ := strings.Cut(rest, fence)
	if *update {
		require.NoError(t, os.WriteFile(readmeFile, []byte(before+prompt+output+fence+after), 0o600))
		return
	}
	assert.Equal(t, output, shown, "run: go test ./shared/cli -run Docs -update")
}

func TestTheReadmesCommandsRunInOrder(t *testing.T) {
	scripts := scriptsIn(readPage(t, readmeFile))
	stack := newOperatedStack(t)
	furnishForReadme(stack.account)
	t.Chdir(t.TempDir())
	for _, args := range invocations(t, strings.Join(scripts, "")) {
		assert.NotEmpty(t, stack.answering("y").expect(exitDone, args...).stdout, args)
	}
	assert.Contains(t, stack.account.Writes(), "DeleteInstanceProfile")
	assert.True(t, leaks(stack.account), "the undo put it back")
}

func TestTheManualsCommandsAreAccepted(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	for _, page := range pages {
		t.Run(filepath.Base(page), func(t *testing.T) {
			for _, args := range invocations(t, strings.Join(scriptsIn(readPage(t, page)), "")) {
				requireAccepted(t, args)
			}
		})
	}
}
