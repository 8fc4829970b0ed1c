package infra

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/assertions"
	"github.com/aws/aws-cdk-go/awscdk/v2/cxapi"
	"github.com/aws/jsii-runtime-go"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/settings"
)

// everything turns on each option of a deployment, but not enforce mode.
const everything = `
alerts: {emails: [team@example.com], chat: true, security_hub: true}
rules:
  - {name: nightly, schedule: "cron(0 3 * * ? *)", time_zone: Europe/Berlin, clusters: ["ci-*"]}
deploy:
  home_region: eu-west-1
  regions: [us-west-2]
  create_trail: true
  access_denied: true
  permissions_boundary: arn:aws:iam::999999999999:policy/guard/boundary
  role_path: /platform/
  tags: {team: platform}
  organization: {id: o-abcdefghij, units: [r-abcd], delegated_admin: true, trail: true}
`

func TestMain(m *testing.M) {
	code := m.Run()
	jsii.Close()
	os.Exit(code)
}

type synthesized struct {
	*Deployment
	assembly cxapi.CloudAssembly
	// templates holds every stack's by its name, and the members' by file name.
	templates map[string]string
}

// Synthesis takes a second or two, so tests that ask for the same settings share one.
var synthesizedBySettings = map[string]synthesized{}

func synth(t *testing.T, yaml string) synthesized {
	t.Helper()
	if known, ok := synthesizedBySettings[yaml]; ok {
		return known
	}
	app := newApp()
	d, err := New(app, propsFor(t, yaml))
	require.NoError(t, err)
	awscdk.Aspects_Of(app).Add(cdknag.NewAwsSolutionsChecks(nil), nil)

	s := synthesized{Deployment: d, assembly: app.Synth(nil), templates: map[string]string{}}
	for _, stack := range *s.assembly.Stacks() {
		s.templates[*stack.StackName()] = toJSON(t, stack.Template())
	}
	for name, body := range d.MemberTemplates {
		s.templates[name] = body
	}
	synthesizedBySettings[yaml] = s
	return s
}

// newApp writes to a temporary folder that CDK removes when it ends.
func newApp() awscdk.App { return awscdk.NewApp(&awscdk.AppProps{AnalyticsReporting: new(false)}) }

func propsFor(t *testing.T, yaml string) Props {
	t.Helper()
	props := Props{FunctionsDir: t.TempDir(), Region: "us-east-1"}
	for _, name := range functionNames(&settings.Settings{Deploy: settings.Deploy{AccessDenied: true}}) {
		require.NoError(t, writeForLambda(filepath.Join(props.FunctionsDir, name), "bootstrap", []byte(name)))
	}
	if yaml != "" {
		props.SettingsFile = filepath.Join(t.TempDir(), settings.FileName)
		require.NoError(t, os.WriteFile(props.SettingsFile, []byte(yaml), 0o600))
	}
	return props
}

func (s synthesized) assert(name string) assertions.Template {
	return assertions.Template_FromString(new(s.templates[name]), nil)
}

// resource has the properties that these tests look at, of whatever type.
type resource struct {
	Type       string
	Condition  string
	Properties struct {
		RoleName, Path, PermissionsBoundary json.RawMessage
		AssumeRolePolicyDocument            json.RawMessage
		Policies                            []struct{ PolicyDocument policyDocument }
		PolicyDocument                      policyDocument
		ManagedPolicyArns, Roles            []json.RawMessage
		Tags                                json.RawMessage

		Name, State  string
		EventBusName json.RawMessage
		Targets      []struct{ Arn json.RawMessage }

		StackSetName, TemplateBody string
		AutoDeployment             struct{ Enabled bool }
		StackInstancesGroup        []struct {
			Regions           []string
			DeploymentTargets struct{ OrganizationalUnitIds, Accounts []string } //nolint:revive // CloudFormation's spelling.
		}
	}
}

type policyDocument struct{ Statement []statement }

type statement struct {
	Sid, Effect         string
	Action              oneOrMore
	Resource, Condition json.RawMessage
}

type oneOrMore []string

func (o *oneOrMore) UnmarshalJSON(data []byte) error {
	if !strings.HasPrefix(string(data), "[") {
		data = []byte("[" + string(data) + "]")
	}
	return json.Unmarshal(data, (*[]string)(o))
}

func resourcesOf(t *testing.T, template, kind string) map[string]resource {
	t.Helper()
	var parsed struct{ Resources map[string]resource }
	require.NoError(t, json.Unmarshal([]byte(template), &parsed))
	for id, r := range parsed.Resources {
		if r.Type != kind {
			delete(parsed.Resources, id)
		}
	}
	return parsed.Resources
}

func toJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

// object reads a pattern for CDK's assertions, which panic when it does not match.
func object(t *testing.T, text string) map[string]any {
	t.Helper()
	var value map[string]any
	require.NoError(t, json.Unmarshal([]byte(text), &value))
	return value
}
