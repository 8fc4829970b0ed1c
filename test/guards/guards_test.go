package guards

import (
	"flag"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	remove = flag.Bool("remove", false, "remove each guard in turn, and run the tests without it")
	suites = flag.String("suites", "shared/engine shared/ledger shared/cloud shared/handlers test/simulation", "the packages whose tests must notice, the quickest first")
)

// table holds the guards by their file in shared/.
func table() map[string][]guard {
	all := map[string][]guard{}
	for _, part := range []map[string][]guard{verdictGuards, assessGuards, changeGuards, readingGuards} {
		maps.Copy(all, part)
	}
	return all
}

func TestEveryGuardIsStillInTheSource(t *testing.T) {
	ids := map[string]bool{}
	for file, guards := range table() {
		_, err := withSwitches(file, guards)
		assert.NoError(t, err)
		for _, g := range guards {
			assert.False(t, ids[g.id(file)], "two guards are called %s", g.id(file))
			ids[g.id(file)] = true
		}
	}
	t.Log(len(ids), "guards")
}

func TestEachRemovalIsCaught(t *testing.T) {
	if !*remove {
		t.Skip("it takes minutes; pass -remove")
	}
	binaries := compile(t)
	failure, output := firstFailure(t, binaries, "")
	require.Empty(t, failure, "the tests must pass with every guard in place:\n%s", output)

	all := table()
	for _, file := range slices.Sorted(maps.Keys(all)) {
		for _, g := range all[file] {
			t.Run(g.id(file), func(t *testing.T) {
				failure, _ := firstFailure(t, binaries, g.id(file))
				require.NotEmpty(t, failure, "no test noticed its removal from %s", file)
				t.Log("caught by", failure)
			})
		}
	}
}

// compile returns the folder of the test binaries.
func compile(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	build := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-overlay", writeOverlay(t), "-o", folder)
	for suite := range strings.FieldsSeq(*suites) {
		build.Args = append(build.Args, "./"+suite)
	}
	build.Dir = root
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return folder
}

var failedTest = regexp.MustCompile(`--- FAIL: (\S+)`)

// firstFailure names the first test that fails without the guard, or is empty. A crash or a hang is no catch,
// since it says nothing of what the tests assert; after one, the suite's tests are run one by one.
func firstFailure(t *testing.T, binaries, removed string) (test, output string) {
	t.Helper()
	for suite := range strings.FieldsSeq(*suites) {
		run := func(argument string) (output string, passed bool) {
			tests := exec.CommandContext(t.Context(), filepath.Join(binaries, filepath.Base(suite)+".test"), "-test.failfast", "-test.timeout=10m", argument)
			tests.Dir, tests.Env = filepath.Join(root, suite), append(os.Environ(), variable+"="+removed)
			printed, err := tests.CombinedOutput()
			return string(printed), err == nil
		}
		output, passed := run("-test.run=^Test")
		if !passed && assertingTest(output) == "" {
			require.NotEmpty(t, removed, "the tests of %s crash with every guard in place:\n%s", suite, output)
			names, _ := run("-test.list=^Test")
			for name := range strings.FieldsSeq(names) {
				if output, _ = run("-test.run=^" + name + "$"); assertingTest(output) != "" {
					break
				}
			}
		}
		if test := assertingTest(output); test != "" {
			return suite + " " + test, output
		}
	}
	return "", ""
}

func assertingTest(output string) string {
	if match := failedTest.FindStringSubmatch(output); match != nil && !strings.Contains(output, "\npanic: ") {
		return match[1]
	}
	return ""
}
