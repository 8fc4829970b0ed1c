package infra

import (
	"fmt"
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"

	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/settings"
)

// The keys of Deployment.MemberTemplates. The second is there only if some member enforces.
const (
	MemberTemplate     = "member.template.json"
	ChangeRoleTemplate = "member-change-role.template.json"
)

// rollout is one template and the accounts and regions that get it.
type rollout struct {
	name, file string
	to         placement
	regions    []string
	add        func(member) error
}

func (h *home) addMembers() error {
	organization := h.Settings.Deploy.Organization
	if len(organization.Units) == 0 {
		awscdk.Annotations_Of(h.Home).AddWarningV2(new("clustersweep:noStackSet"), new("deploy.organization.units is empty, "+
			"so there is no StackSet: name the root or some units there, or deploy "+MemberTemplate+" to the members yourself"), nil)
	}
	covered := func(a settings.Account) bool {
		return !a.In(organization.Exclude) && (len(organization.Include) == 0 || a.In(organization.Include))
	}
	enforcing := place(h.Settings, func(a settings.Account) bool { return covered(a) && h.Settings.MayEnforce(a) })
	if err := checkSeparable(enforcing, organization); err != nil {
		return err
	}

	h.MemberTemplates = map[string]string{}
	if err := h.roll(rollout{
		name: "members", file: MemberTemplate, to: place(h.Settings, covered), regions: h.regions, add: member.addAccess,
	}); err != nil {
		return err
	}
	return h.roll(rollout{
		name: "change-roles", file: ChangeRoleTemplate, to: enforcing, regions: []string{deployment.IAMRegion(h.props.Region)},
		add: func(m member) error { m.addChangeRole(enforcing); return nil },
	})
}

// checkSeparable refuses settings under which a whole reporting unit would get the change role.
func checkSeparable(enforcing placement, organization *settings.Organization) error {
	if !enforcing.byDefault || len(organization.Units) == 0 {
		return nil
	}
	for _, unit := range enforcing.notUnits {
		if !slices.Contains(organization.Units, unit) || slices.ContainsFunc(organization.Units, isRoot) {
			return fmt.Errorf("%s does not enforce, but a StackSet cannot leave a unit out, so its accounts would get the change role; "+
				"set mode: report at the top, and mode: enforce under accounts for the units that enforce", unit)
		}
	}
	return nil
}

// roll makes up to two StackSets. The one for named accounts must not deploy to new accounts by itself,
// since it would then ignore its list.
func (h *home) roll(r rollout) error {
	organization := h.Settings.Deploy.Organization
	if !r.to.byDefault && len(r.to.units) == 0 && len(r.to.accounts) == 0 {
		return nil
	}
	plain, err := h.memberTemplate(r.to.notAccounts, r.add)
	if err != nil {
		return err
	}
	h.MemberTemplates[r.file] = plain
	if len(organization.Units) == 0 {
		return nil
	}

	var byUnit awscdk.CfnStackSet
	if units := r.to.targets(organization.Units); len(units) > 0 {
		body, err := h.memberTemplate(slices.Concat(r.to.notAccounts, r.to.accounts), r.add)
		if err != nil {
			return err
		}
		byUnit = h.newStackSet(r.name, body, r.regions, &awscdk.CfnStackSet_DeploymentTargetsProperty{
			OrganizationalUnitIds: jsii.Strings(units...),
		})
		byUnit.SetAutoDeployment(&awscdk.CfnStackSet_AutoDeploymentProperty{Enabled: true, RetainStacksOnAccountRemoval: false})
	}
	if len(r.to.accounts) > 0 {
		byAccount := h.newStackSet(r.name+"-by-account", plain, r.regions, &awscdk.CfnStackSet_DeploymentTargetsProperty{
			OrganizationalUnitIds: jsii.Strings(organization.Units...),
			AccountFilterType:     new("INTERSECTION"),
			Accounts:              jsii.Strings(r.to.accounts...),
		})
		if byUnit != nil {
			byAccount.Node().AddDependency(byUnit) // A newly named account must give up its unit's roles first.
		}
	}
	return nil
}

func (h *home) newStackSet(name, body string, regions []string, targets *awscdk.CfnStackSet_DeploymentTargetsProperty) awscdk.CfnStackSet {
	callAs := "SELF"
	if h.Settings.Deploy.Organization.DelegatedAdmin {
		callAs = "DELEGATED_ADMIN"
	}
	set := awscdk.NewCfnStackSet(h.Home, &name, &awscdk.CfnStackSetProps{
		StackSetName:    new(h.name + "-" + name),
		PermissionModel: new("SERVICE_MANAGED"),
		CallAs:          &callAs,
		Capabilities:    jsii.Strings("CAPABILITY_NAMED_IAM"),
		TemplateBody:    &body,
		Parameters: []*awscdk.CfnStackSet_ParameterProperty{
			{ParameterKey: new(homeAccountParameter), ParameterValue: awscdk.Aws_ACCOUNT_ID()},
		},
		StackInstancesGroup: []*awscdk.CfnStackSet_StackInstancesProperty{{DeploymentTargets: targets, Regions: jsii.Strings(regions...)}},
		AutoDeployment:      &awscdk.CfnStackSet_AutoDeploymentProperty{Enabled: false},
		// One account's failure must not hold up the others. The sweep reports an account that it cannot read.
		OperationPreferences: &awscdk.CfnStackSet_OperationPreferencesProperty{
			RegionConcurrencyType: new("PARALLEL"), MaxConcurrentPercentage: new(100.0), FailureTolerancePercentage: new(100.0),
		},
	})
	set.Node().AddDependency(h.Bus)
	return set
}
