package infra

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/assertions"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/settings"
)

const homeStack = "clustersweep"

func TestFunctionsRunOnArmBehindQueuesWithoutReservedConcurrency(t *testing.T) {
	s := synth(t, "")
	template := s.assert(homeStack)

	template.ResourceCountIs(new("AWS::Lambda::Function"), new(6.0))
	template.AllResourcesProperties(new("AWS::Lambda::Function"), object(t, `{
		"Runtime": "provided.al2023", "Architectures": ["arm64"], "Handler": "bootstrap",
		"Environment": {"Variables": {"CLUSTERSWEEP_SETTINGS": "/opt/clustersweep.yaml"}}}`))
	template.ResourcePropertiesCountIs(new("AWS::Lambda::EventSourceMapping"),
		object(t, `{"FunctionResponseTypes": ["ReportBatchItemFailures"]}`), new(6.0))
	template.ResourcePropertiesCountIs(new("AWS::SQS::Queue"), object(t, `{"RedrivePolicy": {"maxReceiveCount": 5}}`), new(6.0))
	assert.NotContains(t, s.templates[homeStack], "ReservedConcurrentExecutions")
	for _, f := range functionsOf(s.Settings) {
		assert.Greater(t, f.retryAfter, f.timeout, "%s: a message must stay hidden while it is handled", f.name)
	}
}

func TestTheFunctionsGetTheSettingsFileItself(t *testing.T) {
	staged, err := filepath.Glob(filepath.Join(*synth(t, everything).assembly.Directory(), "asset.*", settings.FileName))
	require.NoError(t, err)
	require.Len(t, staged, 1)
	content, err := os.ReadFile(staged[0])
	require.NoError(t, err)
	assert.Equal(t, everything, string(content))
}

func TestQueuesAndTopicsAreEncrypted(t *testing.T) {
	s := synth(t, everything)
	template := s.assert(homeStack)
	template.AllResourcesProperties(new("AWS::SQS::Queue"), object(t, `{"SqsManagedSseEnabled": true}`))
	template.ResourcePropertiesCountIs(new("AWS::SNS::Topic"), object(t, `{"KmsMasterKeyId": {}}`), new(2.0))
}

func TestTheLedgerOutlivesTheStackAndCanBeAdoptedAgain(t *testing.T) {
	synth(t, "").assert(homeStack).HasResource(new("AWS::DynamoDB::Table"), object(t, `{
		"DeletionPolicy": "Retain", "UpdateReplacePolicy": "Retain",
		"Properties": {
			"TableName": "clustersweep-ledger",
			"PointInTimeRecoverySpecification": {"PointInTimeRecoveryEnabled": true},
			"TimeToLiveSpecification": {"AttributeName": "expires", "Enabled": true}}}`))
}

func TestSchedulesSendTicks(t *testing.T) {
	template := synth(t, everything).assert(homeStack)
	template.ResourceCountIs(new("AWS::Scheduler::Schedule"), new(4.0))
	for _, properties := range []string{
		`{"ScheduleExpression": "rate(1 minute)", "Target": {"Input": "{\"task\":\"dispatch\"}"}}`,
		`{"ScheduleExpression": "rate(1 hour)", "Target": {"Input": "{\"task\":\"sweep\"}"}}`,
		`{"Target": {"Input": "{\"task\":\"digest\"}"}}`,
		`{"ScheduleExpression": "cron(0 3 * * ? *)", "ScheduleExpressionTimezone": "Europe/Berlin",
		  "Target": {"Input": "{\"task\":\"rule\",\"rule\":\"nightly\"}"}}`,
	} {
		template.HasResourceProperties(new("AWS::Scheduler::Schedule"), object(t, properties))
	}
}

func TestAlarmsReachTheTopicAndOneFiresOnSilence(t *testing.T) {
	s := synth(t, "")
	topic := toJSON(t, s.Home.Resolve(s.Topic.TopicArn()))
	template := s.assert(homeStack)
	for _, name := range []string{"dead-letters", "errors", "change-cap", "blind-account", "sweep-overdue", "no-sweeps"} {
		template.HasResourceProperties(new("AWS::CloudWatch::Alarm"), object(t, `{"AlarmName": "clustersweep-`+name+`", "AlarmActions": [`+topic+`]}`))
	}
	template.HasResourceProperties(new("AWS::CloudWatch::Alarm"), object(t, `{"MetricName": "SweepsFinished", "TreatMissingData": "breaching"}`))
	template.ResourceCountIs(new("AWS::CloudWatch::Dashboard"), new(1.0))
}

func TestATrailIsMadeOnlyWhenAskedFor(t *testing.T) {
	synth(t, "").assert(homeStack).ResourceCountIs(new("AWS::CloudTrail::Trail"), new(0.0))
	synth(t, everything).assert(homeStack).HasResourceProperties(new("AWS::CloudTrail::Trail"), object(t, `{
		"IsMultiRegionTrail": true, "IncludeGlobalServiceEvents": true, "IsOrganizationTrail": true,
		"EventSelectors": [{"ReadWriteType": "All"}]}`))
}

func TestIAMsRegionAlwaysForwards(t *testing.T) {
	for home, want := range map[string][]string{
		"us-east-1":      {"us-east-1"},
		"eu-west-1":      {"eu-west-1", "us-east-1"},
		"us-gov-east-1":  {"us-gov-east-1", "us-gov-west-1"},
		"cn-northwest-1": {"cn-north-1", "cn-northwest-1"},
	} {
		got, err := forwardingRegions(home, []string{home})
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	s := synth(t, everything)
	assert.Equal(t, []string{"us-east-1", "us-west-2"}, slices.Sorted(maps.Keys(s.Forwarders)))
	s.assert(homeStack).HasOutput(new(deployment.OutputForwardingRegions), object(t, `{"Value": "eu-west-1,us-east-1,us-west-2"}`))
}

func TestEventsCrossFromBusToBusOnlyOnce(t *testing.T) {
	s := synth(t, everything)
	homeBus := toJSON(t, s.Home.Resolve(s.Bus.EventBusArn()))
	for name, template := range s.templates {
		for id, rule := range resourcesOf(t, template, "AWS::Events::Rule") {
			require.Len(t, rule.Properties.Targets, 1)
			target := string(rule.Properties.Targets[0].Arn)
			if rule.Properties.EventBusName != nil {
				assert.Contains(t, target, "queue", "%s: %s", name, id)
			} else if target != homeBus {
				assert.Regexp(t, `(?s):events:eu-west-1:.*:event-bus/clustersweep"`, target, "%s: %s", name, id)
			}
		}
	}
}

func TestDeniedReadsAreAskedForOnBothSidesAndOnlyWhenWanted(t *testing.T) {
	assert.NotContains(t, synth(t, "").templates[homeStack], deployment.AccessDenied)

	s := synth(t, everything)
	allEvents := object(t, `{"State": "ENABLED_WITH_ALL_CLOUDTRAIL_MANAGEMENT_EVENTS"}`)
	for name, count := range map[string]float64{homeStack: 2, "clustersweep-forward-us-west-2": 1, MemberTemplate: 1} {
		s.assert(name).ResourcePropertiesCountIs(new("AWS::Events::Rule"), allEvents, &count)
	}
}

func TestOnlyTheHomeStackNeedsABootstrap(t *testing.T) {
	s := synth(t, "mode: enforce"+everything)
	for _, forwarder := range s.Forwarders {
		artifact := s.assembly.GetStackByName(forwarder.StackName())
		assert.Empty(t, *artifact.Assets())
		assert.Nil(t, artifact.AssumeRoleArn())
		assert.Nil(t, artifact.CloudFormationExecutionRoleArn())
		assert.Nil(t, artifact.StackTemplateAssetObjectUrl())
	}
	const largestTemplateBody = 51_200
	for name, template := range s.templates {
		if name != homeStack {
			assert.NotRegexp(t, `BootstrapVersion|cdk-hnb659fds|"Transform"`, template, name)
			assert.Less(t, len(template), largestTemplateBody, name)
		}
	}
}

func TestNoARNAssumesTheAWSPartition(t *testing.T) {
	for _, yaml := range []string{"mode: enforce" + everything, "mode: enforce\ndeploy: {home_region: us-gov-east-1}"} {
		for name, template := range synth(t, yaml).templates {
			assert.NotContains(t, template, "arn:aws", name)
			assert.Contains(t, template, "AWS::Partition", name)
		}
	}
}

func TestEveryRoleHasTheBoundaryPathAndTags(t *testing.T) {
	for name, template := range synth(t, "mode: enforce"+everything).templates {
		roles := resourcesOf(t, template, "AWS::IAM::Role")
		require.NotEmpty(t, roles, name)
		for id, role := range roles {
			assert.JSONEq(t, `"/platform/"`, string(role.Properties.Path), id)
			assert.JSONEq(t, `{"Fn::Join": ["", ["arn:", {"Ref": "AWS::Partition"}, ":iam::", {"Ref": "AWS::AccountId"}, ":policy/guard/boundary"]]}`,
				string(role.Properties.PermissionsBoundary), id)
			assert.JSONEq(t, `[{"Key": "clustersweep:keep", "Value": "clustersweep"}, {"Key": "team", "Value": "platform"}]`,
				string(role.Properties.Tags), id)
		}
	}
}

func TestCDKNagPasses(t *testing.T) {
	enforcing := synth(t, "mode: enforce"+everything)
	stacks := []awscdk.Stack{synth(t, "").Home, enforcing.Home, enforcing.Forwarders["us-west-2"]}

	access, changes := newMember(newApp(), enforcing.Settings, "eu-west-1", nil), newMember(newApp(), enforcing.Settings, "eu-west-1", nil)
	require.NoError(t, access.addAccess())
	changes.addChangeRole(placement{})
	for _, m := range []member{access, changes} {
		awscdk.Aspects_Of(m.stack).Add(cdknag.NewAwsSolutionsChecks(nil), nil)
		stacks = append(stacks, m.stack)
	}
	for _, stack := range stacks {
		annotations := assertions.Annotations_FromStack(stack)
		annotations.HasNoError(new("*"), assertions.Match_AnyValue())
		annotations.HasNoWarning(new("*"), assertions.Match_AnyValue())
	}
}

func TestBadInputIsRefusedWithItsCause(t *testing.T) {
	for want, change := range map[string]func(*Props){
		"run make functions":   func(p *Props) { p.FunctionsDir = t.TempDir() },
		"deploy.home_region":   func(p *Props) { p.Region = "" },
		"reading the settings": func(p *Props) { p.SettingsFile = "missing.yaml" },
		"clustersweep.yaml:1":  func(p *Props) { *p = propsFor(t, "mode: enfroce") },
		"another partition":    func(p *Props) { *p = propsFor(t, "deploy: {regions: [us-gov-west-1]}") },
		"cannot leave a unit out": func(p *Props) {
			*p = propsFor(t, strings.Join([]string{"mode: enforce", "accounts: {" + production + ": {mode: report}}", organization}, "\n"))
		},
	} {
		props := propsFor(t, "")
		change(&props)
		_, err := New(newApp(), props)
		assert.ErrorContains(t, err, want)
	}
}
