//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// stack is a synthesized template as CloudFormation would create it in one account and region.
// Everything that the test knows of the wiring comes from here.
type stack struct {
	account, region string
	parameters      map[string]string

	Conditions map[string]any
	Resources  map[string]struct {
		Type, Condition string
		Properties      map[string]any
	}
}

func parseStack(t testing.TB, template []byte, account, region string, parameters map[string]string) *stack {
	t.Helper()
	s := &stack{account: account, region: region, parameters: parameters}
	require.NoError(t, json.Unmarshal(template, s))
	return s
}

// readStacks gives the stacks of a cloud assembly, the one in the home region first.
func readStacks(t testing.TB, assembly string) (stacks []*stack) {
	t.Helper()
	var manifest struct {
		Artifacts map[string]struct {
			Type, Environment string
			Properties        struct{ TemplateFile string }
		}
	}
	text, err := os.ReadFile(filepath.Join(assembly, "manifest.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &manifest))
	for _, artifact := range manifest.Artifacts {
		if artifact.Type != "aws:cloudformation:stack" {
			continue
		}
		template, err := os.ReadFile(filepath.Join(assembly, artifact.Properties.TemplateFile))
		require.NoError(t, err)
		s := parseStack(t, template, homeAccount, filepath.Base(artifact.Environment), nil)
		if s.region == homeRegion {
			stacks = slices.Insert(stacks, 0, s)
		} else {
			stacks = append(stacks, s)
		}
	}
	return stacks
}

// memberStacks does what the home stack's StackSets would, which moto skips.
func memberStacks(t testing.TB, home *stack, account string, units []string) (stacks []*stack) {
	t.Helper()
	type stackSet struct {
		TemplateBody        string
		Parameters          []struct{ ParameterKey, ParameterValue string }
		StackInstancesGroup []struct {
			Regions           []string
			DeploymentTargets struct {
				Units    []string `json:"OrganizationalUnitIds"`
				Accounts []string
			}
		}
	}
	for _, set := range resources[stackSet](t, home, "AWS::CloudFormation::StackSet") {
		parameters := map[string]string{}
		for _, p := range set.Parameters {
			parameters[p.ParameterKey] = p.ParameterValue
		}
		for _, group := range set.StackInstancesGroup {
			targets := group.DeploymentTargets
			inUnit := slices.ContainsFunc(units, func(unit string) bool { return slices.Contains(targets.Units, unit) })
			if !inUnit || targets.Accounts != nil && !slices.Contains(targets.Accounts, account) {
				continue
			}
			for _, region := range group.Regions {
				stacks = append(stacks, parseStack(t, []byte(set.TemplateBody), account, region, parameters))
			}
		}
	}
	return stacks
}

// resources gives the resolved properties of the resources of a type whose conditions hold, by logical id.
func resources[Properties any](t testing.TB, s *stack, kind string) map[string]Properties {
	t.Helper()
	found := map[string]Properties{}
	for id, r := range s.Resources {
		if r.Type != kind || r.Condition != "" && s.resolve(s.Conditions[r.Condition]) == false {
			continue
		}
		text, err := json.Marshal(s.resolve(r.Properties))
		require.NoError(t, err)
		var properties Properties
		require.NoError(t, json.Unmarshal(text, &properties), id)
		found[id] = properties
	}
	return found
}

// resolve replaces the intrinsic functions in a value.
func (s *stack) resolve(value any) any {
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = s.resolve(item)
		}
		return list
	case map[string]any:
		object := map[string]any{}
		for key, item := range value {
			if key == "Ref" || strings.HasPrefix(key, "Fn::") {
				return s.call(key, s.resolve(item))
			}
			object[key] = s.resolve(item)
		}
		return object
	}
	return value
}

func (s *stack) call(function string, argument any) any {
	list, _ := argument.([]any)
	switch function {
	case "Ref":
		return s.ref(argument.(string))
	case "Fn::GetAtt":
		return s.arn(list[0].(string))
	case "Fn::Join":
		var parts []string
		for _, part := range list[1].([]any) {
			parts = append(parts, part.(string))
		}
		return strings.Join(parts, list[0].(string))
	case "Fn::Sub":
		return os.Expand(argument.(string), s.ref)
	case "Fn::Equals":
		return list[0] == list[1]
	case "Fn::Not":
		return list[0] == false
	case "Fn::And":
		return !slices.Contains(list, false)
	case "Fn::Or":
		return slices.Contains(list, true)
	}
	panic("the test does not know " + function)
}

func (s *stack) ref(id string) string {
	pseudo := map[string]string{"AWS::AccountId": s.account, "AWS::Region": s.region, "AWS::Partition": "aws"}
	if value := pseudo[id] + s.parameters[id]; value != "" {
		return value
	}
	switch s.Resources[id].Type {
	case "AWS::SQS::Queue":
		return queueURL(s.arn(id))
	case "AWS::SNS::Topic":
		return s.arn(id)
	case "AWS::Lambda::LayerVersion":
		return id
	}
	return s.name(id)
}

func (s *stack) name(id string) string {
	for _, key := range []string{"Name", "QueueName", "TopicName", "TableName", "RoleName", "FunctionName", "LogGroupName"} {
		if name, named := s.Resources[id].Properties[key]; named {
			return s.resolve(name).(string)
		}
	}
	return id
}

func (s *stack) arn(id string) string {
	kind := s.Resources[id].Type
	if kind == "AWS::IAM::Role" {
		return fmt.Sprintf("arn:aws:iam::%s:role%s%s", s.account, s.Resources[id].Properties["Path"], s.name(id))
	}
	form, known := map[string]string{
		"AWS::SQS::Queue": "%s", "AWS::SNS::Topic": "%s", "AWS::DynamoDB::Table": "table/%s", "AWS::KMS::Key": "key/%s",
		"AWS::Events::EventBus": "event-bus/%s", "AWS::Events::Rule": "rule/%s", "AWS::Logs::LogGroup": "log-group:%s:*",
	}[kind]
	if !known {
		panic("the test does not know the ARN of " + kind)
	}
	return regionalARN(strings.ToLower(strings.Split(kind, "::")[1]), s.region, s.account, fmt.Sprintf(form, s.name(id)))
}

func regionalARN(service, region, account, resource string) string {
	return strings.Join([]string{"arn:aws", service, region, account, resource}, ":")
}

// queueURL names a queue in a request. The request itself goes to the loopback endpoint.
func queueURL(arn string) string {
	parts := strings.Split(arn, ":")
	return fmt.Sprintf("https://sqs.%s.amazonaws.com/%s/%s", parts[3], parts[4], parts[5])
}
