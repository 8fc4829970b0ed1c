package infra

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/constructs-go/constructs/v10"

	"github.com/clustersweep/clustersweep/infra/permissions"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/settings"
)

func newForwarder(scope constructs.Construct, d *Deployment, props Props, region string) (awscdk.Stack, error) {
	deploy := d.Settings.Deploy
	stack := newStack(scope, deploy, deployment.ForwardingRulePrefix(deploy.Stack)+"-"+region, &awscdk.StackProps{
		Description: new("clustersweep: forwards this region's events to " + props.Region),
		Env:         props.environment(region),
		Synthesizer: withoutBootstrap(),
	})
	stack.AddStackDependency(d.Home, new("It forwards to the home bus"))
	_, err := addForwarding(stack, d.Settings, busARN(deploy, props.Region, *awscdk.Aws_ACCOUNT_ID()))
	return stack, err
}

// withoutBootstrap deploys with the caller's own credentials. BootstraplessSynthesizer would still
// name the bootstrap's roles, which a forwarding region does not have.
func withoutBootstrap() awscdk.IStackSynthesizer { return awscdk.NewLegacyStackSynthesizer() }

// addForwarding sends events from the default bus straight to the home bus: EventBridge allows one such hop only.
func addForwarding(stack awscdk.Stack, s *settings.Settings, bus string) ([]awscdk.CfnResource, error) {
	scope := constructs.NewConstruct(stack, new("Forward"))
	role := newRoleNamed(scope, s.Deploy, "Role", forwardingRole+*awscdk.Aws_REGION(),
		awsiam.NewServicePrincipal(new("events.amazonaws.com"), nil), permissions.Forwarder(bus))
	resources := []awscdk.CfnResource{resourceOf(role)}
	for _, pattern := range rulesOf(s) {
		if !pattern.Forwarded {
			continue
		}
		rule, err := newRule(scope, deployment.ForwardingRulePrefix(s.Deploy.Stack), pattern,
			&awsevents.CfnRule_TargetProperty{Id: new("home"), Arn: &bus, RoleArn: role.RoleArn()})
		if err != nil {
			return nil, err
		}
		resources = append(resources, rule)
	}
	return resources, nil
}

func busARN(deploy settings.Deploy, region, account string) string {
	return "arn:" + *awscdk.Aws_PARTITION() + ":events:" + region + ":" + account + ":event-bus/" + deployment.BusName(deploy.Stack)
}
