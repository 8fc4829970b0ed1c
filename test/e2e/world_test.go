//go:build e2e

// Package e2e deploys clustersweep to moto with the Makefile's own targets, and runs the built functions
// under the Lambda runtime emulator. Nothing in it leaves the loopback interface.
package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/ledger/dynamostore"
)

const (
	repository  = "../.."
	homeAccount = "123456789012" // moto's own
	homeRegion  = "eu-west-1"
	iamRegion   = "us-east-1"
	// clusterRegion holds the clusters, so that their events have to be forwarded.
	clusterRegion = "us-west-2"
)

var regions = []string{homeRegion, iamRegion, clusterRegion}

// The home account enforces by its id and one member by its unit. The other member only reports.
const settingsFile = `
grace: 0s
accounts:
  "%s": {mode: enforce}
  %s: {mode: enforce}
rules:
  - {name: nightly, schedule: "cron(0 3 * * ? *)", clusters: ["nightly-*"]}
alerts: {chat: true, security_hub: true}
deploy:
  home_region: eu-west-1
  regions: [us-west-2]
  access_denied: true
  role_path: /platform/
  organization: {id: %s, units: [%s]}
`

// world is an organization with clustersweep synthesized for it.
type world struct {
	t        testing.TB
	folder   string
	assembly string
	settings string
	motoURL  string
	gateway  *gateway
	// direct is the home account's administrator.
	direct aws.Config
	// sent hears that a message was put on a queue.
	sent chan struct{}

	organization                string
	owner, enforcing, reporting *account

	home    *stack
	roles   *roles
	rules   []rule
	lambdas []*lambda
}

func newWorld(t testing.TB) *world {
	w := &world{t: t, folder: t.TempDir(), sent: make(chan struct{}, 1)}
	w.assembly, w.settings = filepath.Join(w.folder, "cdk.out"), filepath.Join(w.folder, "clustersweep.yaml")
	w.gateway = newGateway(w, w.startMoto())
	w.owner = w.newAccount(homeAccount)
	w.direct = w.owner.config

	root, unit := w.foundOrganization()
	require.NoError(t, os.WriteFile(w.settings, fmt.Appendf(nil, settingsFile, homeAccount, unit, w.organization, root), 0o600))
	w.make(t, "bootstrap")

	stacks := readStacks(t, w.assembly)
	w.home = stacks[0]
	stacks = slices.Concat(stacks,
		memberStacks(t, w.home, w.enforcing.ID, []string{unit, root}), memberStacks(t, w.home, w.reporting.ID, []string{root}))
	w.roles, w.rules, w.lambdas = readRoles(t, stacks), readRules(t, stacks), readLambdas(t, w.home)
	return w
}

func (w *world) startMoto() *url.URL {
	command := exec.Command(tool(w.t, "E2E_PYTHON"), "-B", "testdata/serve_moto.py")
	command.Env = []string{"MOTO_IAM_LOAD_MANAGED_POLICIES=true", "MOTO_EC2_LOAD_DEFAULT_AMIS=false", "AWS_EC2_METADATA_DISABLED=true"}
	output, err := command.StdoutPipe()
	require.NoError(w.t, err)
	moto := startProcess(w.t, command, filepath.Join(w.folder, "moto.log"))
	w.t.Cleanup(func() {
		if log, err := os.ReadFile(moto.log); err == nil && w.t.Failed() && bytes.Contains(log, []byte("Traceback")) {
			w.t.Logf("moto's log ends:\n%s", log[max(0, len(log)-2000):])
		}
	})
	port, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(w.t, err, "moto did not start")
	address := &url.URL{Scheme: "http", Host: "127.0.0.1:" + strings.TrimSpace(port)}
	w.motoURL = address.String()
	return address
}

func configFor(endpoint, key string) aws.Config {
	return aws.Config{Region: homeRegion, BaseEndpoint: &endpoint, Credentials: credentials.NewStaticCredentialsProvider(key, "testing", "")}
}

// environment keeps a process on the gateway, and away from any credentials that the machine has.
func (w *world) environment(key string) []string {
	return []string{
		"AWS_ENDPOINT_URL=" + w.gateway.url, "AWS_REGION=" + homeRegion, "AWS_ACCESS_KEY_ID=" + key, "AWS_SECRET_ACCESS_KEY=testing",
		"AWS_ENDPOINT_URL_S3_FOR_CLOUDFORMATION=" + strings.Replace(w.gateway.url, "127.0.0.1", "localhost", 1),
		"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}

// run is a person's command in the repository, with the functions working meanwhile.
func (w *world) run(t testing.TB, name string, arguments ...string) string {
	t.Helper()
	var output bytes.Buffer
	command := exec.CommandContext(t.Context(), name, arguments...)
	command.Dir, command.Stdout, command.Stderr = repository, &output, &output
	command.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "AWS_") })
	command.Env = append(command.Env, append(w.environment(w.owner.key), "CDK_HOME="+w.folder, "CLUSTERSWEEP_TEST_DYNAMODB="+w.motoURL)...)
	ended := make(chan error, 1)
	go func() { ended <- command.Run() }()
	for {
		select {
		case <-w.sent:
			w.drain(t)
		case err := <-ended:
			require.NoError(t, err, "%s %s:\n%s", name, arguments, output.Bytes()[max(0, output.Len()-4000):])
			return output.String()
		}
	}
}

func (w *world) make(t testing.TB, target string, variables ...string) string {
	t.Helper()
	return w.run(t, "make", append([]string{target, "ARCH=" + runtime.GOARCH, "OUT=" + w.assembly, "CONFIG=" + w.settings}, variables...)...)
}

func (w *world) clustersweep(t testing.TB, arguments ...string) string {
	t.Helper()
	return w.run(t, "bin/clustersweep", append(arguments, "--stack", "clustersweep", "--config", w.settings)...)
}

func (w *world) ledger(t testing.TB) *ledger.Ledger {
	t.Helper()
	tables := resources[struct{ TableName string }](t, w.home, "AWS::DynamoDB::Table")
	require.Len(t, tables, 1)
	var store *dynamostore.Store
	for _, table := range tables {
		store = dynamostore.New(dynamodb.NewFromConfig(w.direct), table.TableName)
	}
	opened, err := ledger.Open(t.Context(), store)
	require.NoError(t, err)
	return opened
}

func (w *world) keyOfTopic(arn string) string {
	type topic struct {
		Key string `json:"KmsMasterKeyId"`
	}
	for id, t := range resources[topic](w.t, w.home, "AWS::SNS::Topic") {
		if w.home.arn(id) == arn {
			return t.Key
		}
	}
	return ""
}
