package cli

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	trailtypes "github.com/aws/aws-sdk-go-v2/service/cloudtrail/types"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	bustypes "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/events/patterns"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/doctor"
	"github.com/clustersweep/clustersweep/shared/handlers/local"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/org"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/settings"
)

// patient is a sound deployment, until a test changes one of these fields.
type patient struct {
	*operatedStack
	trails                             []trailtypes.Trail
	logging                            bool
	selectors                          cloudtrail.GetEventSelectorsOutput
	missingRule, disabledRule          string
	deafRegion, barredAction, audience string
}

func newPatient(t *testing.T) *patient {
	p := &patient{operatedStack: newOperatedStack(t), logging: true, audience: "SubscriptionsConfirmed", trails: []trailtypes.Trail{
		{Name: new("audit"), TrailARN: new("arn"), HomeRegion: new(sandbox.Home), IncludeGlobalServiceEvents: new(true)},
	}}
	p.account.Role("clustersweep-remediate", sandbox.Inline("clustersweep", `{"Statement": [
		{"Effect": "Allow", "Action": ["ec2:DescribeInstances", "iam:DeleteRole"], "Resource": "*"},
		{"Effect": "Allow", "Action": "iam:PassRole", "Resource": "*", "Condition": {}},
		{"Effect": "Deny", "Action": "iam:CreateRole", "Resource": "*"}]}`))
	sandbox.Handle(p.account, func(*sandbox.Call, *cloudtrail.DescribeTrailsInput) (*cloudtrail.DescribeTrailsOutput, error) {
		return &cloudtrail.DescribeTrailsOutput{TrailList: p.trails}, nil
	})
	sandbox.Handle(p.account, func(*sandbox.Call, *cloudtrail.GetTrailStatusInput) (*cloudtrail.GetTrailStatusOutput, error) {
		return &cloudtrail.GetTrailStatusOutput{IsLogging: &p.logging}, nil
	})
	sandbox.Handle(p.account, func(*sandbox.Call, *cloudtrail.GetEventSelectorsInput) (*cloudtrail.GetEventSelectorsOutput, error) {
		return new(p.selectors), nil
	})
	sandbox.Handle(p.account, func(*sandbox.Call, *sns.GetTopicAttributesInput) (*sns.GetTopicAttributesOutput, error) {
		attributes := map[string]string{"SubscriptionsConfirmed": "0", "SubscriptionsPending": "0"}
		attributes[p.audience] = "10"
		return &sns.GetTopicAttributesOutput{Attributes: attributes}, nil
	})
	sandbox.Handle(p.account, p.listRules)
	sandbox.Handle(p.account, p.putEvents)
	sandbox.Handle(p.account, p.simulate)
	return p
}

func (p *patient) listRules(call *sandbox.Call, in *eventbridge.ListRulesInput) (*eventbridge.ListRulesOutput, error) {
	out := &eventbridge.ListRulesOutput{}
	if in.NextToken == nil {
		return &eventbridge.ListRulesOutput{NextToken: new("next")}, nil
	}
	for _, rule := range patterns.Rules() {
		name, state := *in.NamePrefix+"-"+rule.Name, bustypes.RuleStateEnabled
		if call.Region+" "+name == p.disabledRule {
			state = bustypes.RuleStateDisabled
		}
		if call.Region+" "+name != p.missingRule && rule.Function != deployment.AccessDenied {
			out.Rules = append(out.Rules, bustypes.Rule{Name: &name, State: state})
		}
	}
	return out, nil
}

// putEvents takes the event through the real rule patterns and handler.
func (p *patient) putEvents(call *sandbox.Call, in *eventbridge.PutEventsInput) (*eventbridge.PutEventsOutput, error) {
	if call.Region != p.deafRegion {
		functions := local.New(settings.Default(), &org.Access{Home: p.account.Cloud(), Ledger: p.book, Clock: p.account})
		entry := in.Entries[0]
		_, err := functions.PutEvent(events.Event{
			ID: "1", Account: p.account.ID, Region: call.Region, Time: call.Time,
			Source: *entry.Source, DetailType: *entry.DetailType, Detail: json.RawMessage(*entry.Detail),
		})
		assert.NoError(p.t, err)
		functions.Drain(call.Context)
	}
	return &eventbridge.PutEventsOutput{}, nil
}

func (p *patient) simulate(_ *sandbox.Call, in *iam.SimulatePrincipalPolicyInput) (*iam.SimulatePrincipalPolicyOutput, error) {
	out := &iam.SimulatePrincipalPolicyOutput{}
	for _, action := range in.ActionNames {
		result := iamtypes.EvaluationResult{EvalActionName: aws.String(action), EvalDecision: "allowed"}
		if slices.Contains([]string{p.barredAction, "iam:PassRole", "iam:CreateRole"}, action) {
			result.EvalDecision, result.PermissionsBoundaryDecisionDetail = "implicitDeny", &iamtypes.PermissionsBoundaryDecisionDetail{}
		}
		out.EvaluationResults = append(out.EvaluationResults, result)
	}
	return out, nil
}

func TestDoctorPassesASoundDeployment(t *testing.T) {
	result := newPatient(t).run("doctor")
	require.Zero(t, result.code, result.stdout+result.stderr)
	assert.Contains(t, result.stdout, "ok       test event in eu-west-1: reached the schedule function\n")
	assert.NotRegexp(t, `(?m)^[^o]`, result.stdout)
}

func TestDoctorNamesEachFault(t *testing.T) {
	readsOnly := []trailtypes.AdvancedEventSelector{{FieldSelectors: []trailtypes.AdvancedFieldSelector{
		{Field: new("eventCategory"), Equals: []string{"Management"}}, {Field: new("readOnly"), Equals: []string{"true"}},
	}}}
	for _, c := range []struct {
		check, detail string
		code          int
		spoil         func(*patient)
	}{
		{"trail", "no trail covers", exitFailed, func(p *patient) { p.trails = nil }},
		{"trail", "is not logging", exitFailed, func(p *patient) { p.logging = false }},
		{"trail", "leaves out global services", exitFailed, func(p *patient) { p.trails[0].IncludeGlobalServiceEvents = nil }},
		{"trail", "management write", exitFailed, func(p *patient) { p.selectors.AdvancedEventSelectors = readsOnly }},
		{"trail", "management write", exitFailed, func(p *patient) {
			p.selectors.EventSelectors = []trailtypes.EventSelector{{IncludeManagementEvents: new(false)}}
		}},
		{"trail", "GetTrailStatus is denied", exitIncomplete, func(p *patient) { p.account.Before(sandbox.On("GetTrailStatus", sandbox.Deny)) }},
		{"forwarding", "lacks clustersweep-forward-teardown", exitFailed, func(p *patient) { p.missingRule = "eu-west-1 clustersweep-forward-teardown" }},
		{"routing", "disabled", exitFailed, func(p *patient) { p.disabledRule = "us-east-1 clustersweep-teardown" }},
		{"test event", "did not reach", exitFailed, func(p *patient) { p.deafRegion = sandbox.Europe }},
		{"permissions", "iam:DeleteRole (permissions boundary)", exitFailed, func(p *patient) { p.barredAction = "iam:DeleteRole" }},
		{"alerts", "not confirmed", exitDone, func(p *patient) { p.audience = "SubscriptionsPending" }},
		{"alerts", "nobody subscribes", exitDone, func(p *patient) { p.audience = "" }},
		{"alerts", "could not be published", exitFailed, func(p *patient) {
			require.NoError(p.t, p.book.Outbox().Put(p.ctx, "1", ledger.Letter{Written: p.account.Now().Add(-time.Hour)}))
		}},
		{"dead letters", "1 message", exitFailed, func(p *patient) { p.enqueue(workDeadLetters, "junk") }},
		{"sweeps", "do not finish in 222222222222", exitFailed, func(p *patient) {
			require.NoError(p.t, p.book.Sweeps().Put(p.ctx, "222222222222", ledger.Sweeps{FirstAsked: p.account.Now().Add(-3 * time.Hour)}))
		}},
		{"sweeps", "could not read enough", exitFailed, func(p *patient) {
			require.NoError(p.t, p.book.Sweeps().Put(p.ctx, "222222222222", ledger.Sweeps{}))
			require.NoError(p.t, p.book.Accounts().Put(p.ctx, "222222222222", ledger.AccountState{BlindScans: 1}))
		}},
	} {
		t.Run(c.detail, func(t *testing.T) {
			p := newPatient(t)
			c.spoil(p)
			result := p.run("doctor", "-o", "json")
			assert.Equal(t, c.code, result.code)
			var examined struct{ Checks []doctor.Check }
			p.decode(result, &examined)
			faults := slices.DeleteFunc(examined.Checks, func(check doctor.Check) bool { return check.Result == doctor.OK })
			require.NotEmpty(t, faults)
			for _, fault := range faults {
				assert.Equal(t, c.check, fault.Name)
				assert.Contains(t, fault.Detail, c.detail)
				assert.NotEmpty(t, fault.Fix)
			}
		})
	}
}

func TestDoctorNamesAMissingStack(t *testing.T) {
	result := newOperatedStack(t).run("doctor", "--stack", "other")
	assert.Equal(t, exitUsage, result.code)
	assert.Contains(t, result.stderr, "has no stack other")
}
