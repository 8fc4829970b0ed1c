package permissions_test

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/infra/permissions"
)

var (
	call = regexp.MustCompile(`&(\w+)\.(\w+)Input\{`)
	// IAM's names, where they are not the SDK's.
	services = map[string]string{"elb": "elasticloadbalancing", "elbv2": "elasticloadbalancing", "eventbridge": "events"}
	renamed  = map[string]string{"s3:ListBuckets": "s3:ListAllMyBuckets"}
)

// callsOf lists the AWS operations that packages under shared/ name.
func callsOf(t *testing.T, packages ...string) (actions []string) {
	t.Helper()
	for _, name := range packages {
		files, err := filepath.Glob(filepath.Join("../../shared", name, "*.go"))
		require.NoError(t, err)
		before := len(actions)
		for _, file := range slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, "_test.go") }) {
			source, err := os.ReadFile(file)
			require.NoError(t, err)
			for _, match := range call.FindAllStringSubmatch(string(source), -1) {
				action := cmp.Or(services[match[1]], match[1]) + ":" + match[2]
				actions = append(actions, cmp.Or(renamed[action], action))
			}
		}
		require.Greater(t, len(actions), before, "no call found in %s", name)
	}
	return actions
}

// The end-to-end test proves the functions' roles by running them. These policies have only the source to go by.
func TestPeoplesPoliciesCoverTheCallsInTheSource(t *testing.T) {
	assert.Subset(t, permissions.Scan().Allowed(), callsOf(t, "inventory", "launch/evidence", "credentials/iamcheck"))
	assert.Subset(t, append(permissions.Clean("aws"), permissions.Undo()...).Allowed(), callsOf(t, "remedy"))
	assert.Subset(t, permissions.Operate("aws", "stack").Allowed(), callsOf(t, "doctor", "deadletter", "ledger/dynamostore", "cli"))
	assert.Subset(t, permissions.Accounts("aws", "role").Allowed(), callsOf(t, "org"))
}

func TestScanOnlyReads(t *testing.T) {
	for _, action := range permissions.Scan().Allowed() {
		assert.Regexp(t, `:(Describe|Get|List|Lookup|Simulate)`, action)
	}
}
