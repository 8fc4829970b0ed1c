package infra

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/settings"
)

const (
	organization = "deploy: {organization: {id: o-abcdefghij, units: [r-abcd]}}"
	ci           = "ou-abcd-cicicici"
	production   = "ou-abcd-prodprod"
)

// harmless is an allow list, so that a wildcard or a new service counts as a change.
var harmless = regexp.MustCompile(`^(\w+:(Describe|Get|List|Lookup)\w*|(logs|sqs|sns|kms|dynamodb|events|securityhub):\w+|sts:AssumeRole)$`)

// changers gives the actions that could change IAM or EC2, by the role or policy that allows them.
func changers(t *testing.T, template string) map[string][]string {
	t.Helper()
	found := map[string][]string{}
	note := func(id string, document policyDocument) {
		for _, s := range document.Statement {
			for _, action := range s.Action {
				assumesOther := action == "sts:AssumeRole" && !strings.Contains(string(s.Resource), `clustersweep-read"`)
				if s.Effect == "Allow" && (assumesOther || !harmless.MatchString(action)) {
					found[id] = append(found[id], action)
				}
			}
		}
	}
	for id, role := range resourcesOf(t, template, "AWS::IAM::Role") {
		require.Empty(t, role.Properties.ManagedPolicyArns, id)
		for _, policy := range role.Properties.Policies {
			note(id, policy.PolicyDocument)
		}
	}
	for _, kind := range []string{"AWS::IAM::Policy", "AWS::IAM::ManagedPolicy", "AWS::IAM::RolePolicy"} {
		for id, policy := range resourcesOf(t, template, kind) {
			note(id, policy.Properties.PolicyDocument)
		}
	}
	return found
}

func only[V any](t *testing.T, values map[string]V) V {
	t.Helper()
	require.Len(t, values, 1)
	return slices.Collect(maps.Values(values))[0]
}

func TestInReportModeNoRoleCanChangeIAMOrEC2(t *testing.T) {
	for _, yaml := range []string{"", everything} {
		s := synth(t, yaml)
		for name, template := range s.templates {
			assert.Empty(t, changers(t, template), name)
		}
		assert.NotContains(t, s.MemberTemplates, ChangeRoleTemplate)
		for id, set := range resourcesOf(t, s.templates[homeStack], "AWS::CloudFormation::StackSet") {
			assert.Empty(t, changers(t, set.Properties.TemplateBody), id)
		}
	}
}

func TestInEnforceModeOnlyRemediateCanChangeAnything(t *testing.T) {
	s := synth(t, "mode: enforce"+everything)
	home := s.templates[homeStack]
	grant := only(t, resourcesOf(t, home, "AWS::IAM::Policy"))
	require.Len(t, grant.Properties.Roles, 1)
	assert.Contains(t, string(grant.Properties.Roles[0]), "remediaterole")
	assert.Empty(t, grant.Condition)
	for id := range changers(t, home) {
		assert.Regexp(t, `^(Changes|remediaterole)`, id)
	}
	assert.Empty(t, changers(t, s.templates[MemberTemplate]))

	role := only(t, resourcesOf(t, s.templates[ChangeRoleTemplate], "AWS::IAM::Role"))
	assert.Regexp(t, `(?s)aws:PrincipalArn.*:role/platform/clustersweep-remediate"`, string(role.Properties.AssumeRolePolicyDocument))
}

func TestRemediateHasNoAdministratorPower(t *testing.T) {
	actions := only(t, changers(t, synth(t, "mode: enforce\ndeploy: {home_region: us-gov-east-1}").templates[homeStack]))
	require.Contains(t, actions, "iam:DeleteInstanceProfile")
	for _, action := range actions {
		assert.NotRegexp(t, `\*|^iam:(CreateRole|Attach|Put|Update|Untag|TagRole)|^ec2:(DeleteTags|CreateLaunchTemplate|\w+Instances)`, action)
	}
}

func TestIAMItselfDeniesChangesToKeptResourcesAndOurOwnRoles(t *testing.T) {
	home := synth(t, "mode: enforce"+everything).templates[homeStack]
	statements := map[string]statement{}
	var removals []string
	for _, s := range only(t, resourcesOf(t, home, "AWS::IAM::Policy")).Properties.PolicyDocument.Statement {
		statements[s.Sid] = s
		if strings.HasPrefix(s.Sid, "Remove") || strings.HasPrefix(s.Sid, "Repair") {
			removals = append(removals, s.Action...)
		}
	}
	keep, own := statements["Keep"], statements["OwnStack"]
	assert.Equal(t, []string{"Deny", "Deny"}, []string{keep.Effect, own.Effect})
	assert.JSONEq(t, `{"Null": {"aws:ResourceTag/clustersweep:keep": ["false"]}}`, string(keep.Condition))
	require.NotEmpty(t, removals)
	assert.Subset(t, []string(keep.Action), removals)

	assert.Subset(t, []string(own.Action), []string{"iam:DeleteRole", "iam:PassRole"})
	for id, role := range resourcesOf(t, home, "AWS::IAM::Role") {
		name := regexp.MustCompile(`clustersweep-[a-z-]+`).FindString(string(role.Properties.RoleName))
		assert.Contains(t, string(own.Resource), ":role/platform/"+name, id)
	}
	assert.Contains(t, string(statements["PassRolesToEC2"].Condition), "iam:PassedToService")
}

func TestOnlyTheEnforcedCodesActionsAreGranted(t *testing.T) {
	s := synth(t, "codes: {orphan/instance-profile: enforce}")
	assert.Contains(t, describeMode(s.Settings), "enforce for some")
	actions := only(t, changers(t, s.templates[homeStack]))
	assert.Contains(t, actions, "iam:DeleteInstanceProfile")
	assert.NotRegexp(t, `ec2:|iam:DeleteRole`, strings.Join(actions, " "))
}

func TestAccountsInReportModeGetNoChangeRole(t *testing.T) {
	s := synth(t, organization+`
accounts:
  `+ci+`: {mode: enforce}
  `+production+`: {mode: report}
  "111111111111": {mode: enforce}
  "222222222222": {mode: report}
`)
	home := s.templates[homeStack]
	sets := map[string]resource{}
	for _, set := range resourcesOf(t, home, "AWS::CloudFormation::StackSet") {
		sets[set.Properties.StackSetName] = set
	}
	require.Len(t, sets, 3)
	assert.Equal(t, []string{"r-abcd"}, sets["clustersweep-members"].Properties.StackInstancesGroup[0].DeploymentTargets.OrganizationalUnitIds)

	byUnit, byAccount := sets["clustersweep-change-roles"].Properties, sets["clustersweep-change-roles-by-account"].Properties
	assert.Equal(t, []string{ci}, byUnit.StackInstancesGroup[0].DeploymentTargets.OrganizationalUnitIds)
	assert.True(t, byUnit.AutoDeployment.Enabled)
	assert.Regexp(t, `(?s)"Fn::Not".*222222222222.*111111111111.*"Parameters"`, byUnit.TemplateBody)
	assert.Contains(t, byUnit.TemplateBody, `"*/`+production+`/*"`, "production may lie inside ci")
	assert.Equal(t, []string{"111111111111"}, byAccount.StackInstancesGroup[0].DeploymentTargets.Accounts)
	assert.False(t, byAccount.AutoDeployment.Enabled)

	assert.Equal(t, "Enforces", only(t, resourcesOf(t, home, "AWS::IAM::Policy")).Condition)
	s.assert(homeStack).HasCondition(new("Enforces"), object(t, `{"Fn::Equals": [{"Ref": "AWS::AccountId"}, "111111111111"]}`))
}

func TestTheBusAcceptsOnlyTheOrganization(t *testing.T) {
	synth(t, "").assert(homeStack).ResourceCountIs(new("AWS::Events::EventBusPolicy"), new(0.0))
	synth(t, everything).assert(homeStack).AllResourcesProperties(new("AWS::Events::EventBusPolicy"), object(t, `{"Statement": {
		"Action": "events:PutEvents", "Condition": {"StringEquals": {"aws:PrincipalOrgID": "o-abcdefghij"}}}}`))
}

func TestPlacement(t *testing.T) {
	const one = "111111111111"
	for yaml, want := range map[string]placement{
		"":                                    {},
		"mode: enforce":                       {byDefault: true},
		"accounts: {r-abcd: {mode: enforce}}": {byDefault: true},
		"mode: enforce\naccounts: {'" + one + "': {max_changes: 5}}":                          {byDefault: true},
		"mode: enforce\naccounts: {'" + one + "': {mode: off}}":                               {byDefault: true, notAccounts: []string{one}},
		"mode: enforce\naccounts: {" + production + ": {mode: report}}":                       {byDefault: true, notUnits: []string{production}},
		"accounts: {" + ci + ": {mode: enforce}, " + production + ": {max_changes: 5}}":       {units: []string{ci}},
		"accounts: {" + ci + ": {mode: enforce}, '" + one + "': {max_changes: 5}}":            {units: []string{ci}},
		"rules: [{name: n, schedule: rate(1 day), mode: enforce, accounts: ['" + one + "']}]": {accounts: []string{one}},
	} {
		s, err := settings.Parse("test", []byte(yaml))
		require.NoError(t, err, yaml)
		assert.Equal(t, want, place(s, s.MayEnforce), yaml)
	}
}
