package infra

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"

	"github.com/clustersweep/clustersweep/infra/permissions"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/settings"
)

// grantChanges lets remediate change the home account, if that account enforces. Synthesis does not know
// which account that is, so where the settings name accounts, CloudFormation decides by a condition.
func (h *home) grantChanges() {
	enforcing := place(h.Settings, h.Settings.MayEnforce)
	if !enforcing.byDefault && len(enforcing.accounts) == 0 {
		return
	}
	policy := changePolicy(h.Settings, enforcing)
	grant := awsiam.NewPolicy(h.Home, new("Changes"), &awsiam.PolicyProps{
		PolicyName: new("changes"),
		Document:   document(policy),
		Roles:      &[]awsiam.IRole{h.Functions[deployment.Remediate].Role()},
	})
	explainWildcards(grant, policy)
	switch {
	case !enforcing.byDefault:
		onlyIf(h.Home, "Enforces", accountIn(enforcing.accounts), resourceOf(grant))
	case len(enforcing.notAccounts) > 0:
		onlyIf(h.Home, "Enforces", awscdk.Fn_ConditionNot(accountIn(enforcing.notAccounts)), resourceOf(grant))
	}
}

// changePolicy is the same for remediate in the home account and for the change role in a member.
func changePolicy(s *settings.Settings, enforcing placement) permissions.Policy {
	own := append(functionNames(s), readRole, changeRole, schedulerRole, forwardingRole+"*")
	for i, name := range own {
		own[i] = roleARN(s.Deploy, *awscdk.Aws_ACCOUNT_ID(), name)
	}
	policy := permissions.Change(permissions.Changes{
		Partition: *awscdk.Aws_PARTITION(), Account: *awscdk.Aws_ACCOUNT_ID(), Codes: enforcedAnywhere(s), OwnRoles: own,
	})
	if len(enforcing.notUnits) > 0 {
		policy = append(policy, policy.DenyInUnits(enforcing.notUnits, enforcing.units, enforcing.accounts))
	}
	return policy
}

// accountIn holds when the stack is in one of the accounts, of which there is at least one.
func accountIn(accounts []string) awscdk.ICfnRuleConditionExpression {
	var matches []awscdk.ICfnConditionExpression
	for _, account := range accounts {
		matches = append(matches, awscdk.Fn_ConditionEquals(awscdk.Aws_ACCOUNT_ID(), account))
	}
	return awscdk.Fn_ConditionOr(matches...)
}

func onlyIf(stack awscdk.Stack, name string, expression awscdk.ICfnConditionExpression, resources ...awscdk.CfnResource) {
	condition := awscdk.NewCfnCondition(stack, &name, &awscdk.CfnConditionProps{Expression: expression})
	for _, resource := range resources {
		resource.CfnOptions().SetCondition(condition)
	}
}
