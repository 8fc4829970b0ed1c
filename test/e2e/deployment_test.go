//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// synthesized tells make that the assembly, which the test has read, is up to date.
const synthesized = "--old-file=synth"

// TestDeployment follows one deployment from bootstrap to destroy. Its steps build on each other.
func TestDeployment(t *testing.T) {
	w := newWorld(t)
	t.Run("cfn-lint accepts every template", w.testTemplates)
	t.Run("rule patterns", w.testPatterns)
	t.Run("the ledger's contract holds on moto's DynamoDB", func(t *testing.T) {
		w.run(t, "go", "test", "-count", "1", "./shared/ledger/dynamostore")
	})
	require.True(t, t.Run("make deploy", w.testDeploy))

	w.fire(t, "dispatch") // The first tick discovers the accounts.
	t.Run("home account", story{w, w.owner}.run)
	t.Run("enforcing member", story{w, w.enforcing}.run)
	t.Run("reporting member", story{w, w.reporting}.testOnlyReports)
	t.Run("undecodable messages become dead letters", w.testDeadLetters)

	t.Run("every call is allowed", func(t *testing.T) { assert.Empty(t, strings.Join(w.roles.refusals(), "\n")) })
	t.Run("every granted action is used", func(t *testing.T) { assert.Empty(t, strings.Join(w.roles.unused(), "\n")) })
	t.Run("make destroy", w.testDestroy)
}

func (w *world) testTemplates(t *testing.T) {
	// These are the options that the deployed settings leave out.
	other, assembly := filepath.Join(w.folder, "other.yaml"), filepath.Join(w.folder, "other.out")
	require.NoError(t, os.WriteFile(other, []byte(`
mode: enforce
accounts: {"111111111111": {mode: report}, "222222222222": {mode: report}}
alerts: {emails: [team@example.com]}
deploy:
  home_region: us-gov-east-1
  create_trail: true
  permissions_boundary: boundary
  tags: {team: platform}
  organization: {id: o-abcdefghij, units: [r-abcd], delegated_admin: true, trail: true}
`), 0o600))
	w.make(t, "synth", "CONFIG="+other, "OUT="+assembly)

	for region, folder := range map[string]string{homeRegion: w.assembly, "us-gov-east-1": assembly} {
		templates := must(filepath.Glob(filepath.Join(folder, "*.template.json")))
		require.GreaterOrEqual(t, len(templates), 4, "home, a forwarder, and the members' two")
		w.run(t, tool(t, "E2E_PYTHON"), append([]string{"-B", "test/e2e/testdata/lint_templates.py", region}, templates...)...)
	}
}

func (w *world) deploy(t testing.TB) string {
	return w.make(t, "deploy", synthesized, "CDK_FLAGS=--require-approval never")
}

func (w *world) testDeploy(t *testing.T) {
	output := w.deploy(t)
	for _, region := range regions {
		assert.Contains(t, output, "test event in "+region+": reached the schedule function")
	}
	assert.ElementsMatch(t, []string{"CDKToolkit", "clustersweep"}, w.stacksIn(homeRegion))
	assert.Equal(t, []string{"clustersweep-forward-" + iamRegion}, w.stacksIn(iamRegion), "only the home region is bootstrapped")
	// moto cannot import, so this is as far as a reinstall can be followed.
	changeSets := w.gateway.callsOf("cloudformation:CreateChangeSet")
	assert.Equal(t, "true", changeSets[len(changeSets)-1].form.Get("ImportExistingResources"))
}

func (w *world) testDeadLetters(t *testing.T) {
	for _, f := range w.lambdas {
		w.send(f.queue, "not JSON")
	}
	w.drain(t)
	listed := w.clustersweep(t, "dead-letters", "list")
	for _, f := range w.lambdas {
		assert.Contains(t, listed, strings.TrimPrefix(f.FunctionName, "clustersweep-"))
	}
}

func (w *world) testDestroy(t *testing.T) {
	journal := story{w, w.owner}.journal(t)
	output := w.make(t, "destroy", synthesized, "CDK_FLAGS=--force")

	assert.Contains(t, output, "clustersweep-ledger")
	assert.Equal(t, []string{"CDKToolkit"}, w.stacksIn(homeRegion))
	assert.Empty(t, w.stacksIn(iamRegion))
	assert.Empty(t, must(sqs.NewFromConfig(w.direct).ListQueues(t.Context(), nil)).QueueUrls)
	require.NotEmpty(t, journal)
	assert.Equal(t, journal, story{w, w.owner}.journal(t))
}

func (w *world) stacksIn(region string) (names []string) {
	client := cloudformation.NewFromConfig(w.direct, func(o *cloudformation.Options) { o.Region = region })
	for _, stack := range must(client.DescribeStacks(w.t.Context(), nil)).Stacks {
		names = append(names, *stack.StackName)
	}
	return names
}
