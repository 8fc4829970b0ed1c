package infra

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"

	"github.com/clustersweep/clustersweep/infra/permissions"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/settings"
)

const homeAccountParameter = "HomeAccount"

// member builds a template for member accounts: plain CloudFormation, with no assets and no bootstrap.
type member struct {
	stack      awscdk.Stack
	settings   *settings.Settings
	homeRegion string
	// homeAccount is the template's one parameter.
	homeAccount string
	// wanted holds in the accounts that get the template's resources.
	wanted awscdk.ICfnConditionExpression
}

// newMember leaves out the home account, which has its own stacks, and the given ones. The template does so
// itself because a StackSet's account filters do not apply to accounts that join later.
func newMember(app awscdk.App, s *settings.Settings, homeRegion string, except []string) member {
	stack := newStack(app, s.Deploy, s.Deploy.Stack+"-member", &awscdk.StackProps{Synthesizer: withoutBootstrap()})
	homeAccount := awscdk.NewCfnParameter(stack, new(homeAccountParameter), &awscdk.CfnParameterProps{
		Description: new("The account that runs clustersweep's functions"), AllowedPattern: new("[0-9]{12}"),
	}).ValueAsString()
	return member{
		stack: stack, settings: s, homeRegion: homeRegion, homeAccount: *homeAccount,
		wanted: awscdk.Fn_ConditionNot(accountIn(append([]string{*homeAccount}, except...))),
	}
}

// addAccess is for every region. The read role, being global, is made in IAM's region only.
func (m member) addAccess() error {
	m.stack.TemplateOptions().SetDescription(new("clustersweep: lets the home account read this one, and forwards its events"))
	deploy := m.settings.Deploy
	forwarding, err := addForwarding(m.stack, m.settings, busARN(deploy, m.homeRegion, m.homeAccount))
	if err != nil {
		return err
	}
	onlyIf(m.stack, "IsMember", m.wanted, forwarding...)

	// The home account decides who may read: its functions, and people at the command line.
	role := newRole(m.stack, deploy, readRole, awsiam.NewAccountPrincipal(m.homeAccount), permissions.MemberRead(functionNames(m.settings)))
	onlyIf(m.stack, "MakesRoles", m.inIAMRegion(), resourceOf(role))
	return nil
}

func (m member) addChangeRole(enforcing placement) {
	m.stack.TemplateOptions().SetDescription(new("clustersweep: lets the home account's remediate function change this account"))
	deploy := m.settings.Deploy
	// Naming the role in a condition, not as the principal, keeps the trust valid across a reinstall.
	remediate := awsiam.NewAccountPrincipal(m.homeAccount).WithConditions(&map[string]any{
		"ArnEquals": map[string]any{"aws:PrincipalArn": roleARN(deploy, m.homeAccount, deployment.Remediate)},
	})
	role := newRole(m.stack, deploy, changeRole, remediate, changePolicy(m.settings, enforcing))
	onlyIf(m.stack, "MakesRoles", m.inIAMRegion(), resourceOf(role))
}

func (m member) inIAMRegion() awscdk.ICfnConditionExpression {
	return awscdk.Fn_ConditionAnd(m.wanted, awscdk.Fn_ConditionEquals(awscdk.Aws_REGION(), deployment.IAMRegion(m.homeRegion)))
}

// memberTemplate synthesizes in an app of its own, so that the CDK CLI never offers to deploy the stack here.
func (h *home) memberTemplate(except []string, add func(member) error) (body string, err error) {
	folder, err := os.MkdirTemp("", "clustersweep-member")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()

	app := awscdk.NewApp(&awscdk.AppProps{Outdir: &folder, AutoSynth: new(false), AnalyticsReporting: new(false)})
	m := newMember(app, h.Settings, h.props.Region, except)
	if err := add(m); err != nil {
		return "", err
	}
	template, err := json.MarshalIndent(app.Synth(nil).GetStackByName(m.stack.StackName()).Template(), "", " ")
	if err != nil {
		return "", fmt.Errorf("writing the member template: %w", err)
	}
	return string(template), nil
}
