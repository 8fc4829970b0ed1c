package infra

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/clustersweep/clustersweep/events/patterns"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/settings"
)

// addBus makes the home bus, with a rule from it to each function's queue.
func (h *home) addBus() error {
	h.Bus = awsevents.NewEventBus(h.Home, new("Bus"), &awsevents.EventBusProps{EventBusName: h.busName()})
	if organization := h.Settings.Deploy.Organization; organization != nil {
		h.acceptOnly(organization.ID)
	}

	routes := constructs.NewConstruct(h.Home, new("Route"))
	senders := map[string][]*string{}
	for _, pattern := range rulesOf(h.Settings) {
		rule, err := newRule(routes, h.name, pattern, &awsevents.CfnRule_TargetProperty{
			Id:               new("queue"),
			Arn:              h.queues[pattern.Function].QueueArn(),
			DeadLetterConfig: &awsevents.CfnRule_DeadLetterConfigProperty{Arn: h.eventDeadLetters.QueueArn()},
		})
		if err != nil {
			return err
		}
		rule.SetEventBusName(h.busName())
		rule.Node().AddDependency(h.Bus)
		senders[pattern.Function] = append(senders[pattern.Function], rule.AttrArn())
	}
	var everyRule []*string
	for _, f := range h.deployed {
		if rules := senders[f.name]; len(rules) > 0 {
			h.queues[f.name].AddToResourcePolicy(allowRules(h.queues[f.name].QueueArn(), rules))
			everyRule = append(everyRule, rules...)
		}
	}
	h.eventDeadLetters.AddToResourcePolicy(allowRules(h.eventDeadLetters.QueueArn(), everyRule))

	_, err := addForwarding(h.Home, h.Settings, *h.Bus.EventBusArn())
	return err
}

func (h *home) busName() *string { return new(deployment.BusName(h.name)) }

// acceptOnly writes the resource by hand, since CDK's class for it prints a deprecation warning however it is used.
func (h *home) acceptOnly(organization string) {
	statement := awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{
		Principals: &[]awsiam.IPrincipal{awsiam.NewOrganizationPrincipal(&organization)},
		Actions:    jsii.Strings("events:PutEvents"),
		Resources:  &[]*string{h.Bus.EventBusArn()},
	})
	awscdk.NewCfnResource(h.Home, new("BusPolicy"), &awscdk.CfnResourceProps{
		Type:       new("AWS::Events::EventBusPolicy"),
		Properties: &map[string]any{"EventBusName": h.busName(), "StatementId": "Organization", "Statement": statement.ToStatementJson()},
	})
}

func allowRules(queue *string, rules []*string) awsiam.PolicyStatement {
	return awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{
		Principals: &[]awsiam.IPrincipal{awsiam.NewServicePrincipal(new("events.amazonaws.com"), nil)},
		Actions:    jsii.Strings("sqs:SendMessage"),
		Resources:  &[]*string{queue},
		Conditions: &map[string]any{"ArnEquals": map[string]any{"aws:SourceArn": rules}},
	})
}

// rulesOf leaves out the rules of functions that are not deployed.
func rulesOf(s *settings.Settings) []patterns.Rule {
	deployed := functionNames(s)
	return slices.DeleteFunc(patterns.Rules(), func(rule patterns.Rule) bool { return !slices.Contains(deployed, rule.Function) })
}

// newRule is on the default bus, until it is given another.
func newRule(scope constructs.Construct, prefix string, rule patterns.Rule, target *awsevents.CfnRule_TargetProperty) (awsevents.CfnRule, error) {
	var pattern map[string]any
	text, err := rule.JSON()
	if err == nil {
		err = json.Unmarshal([]byte(text), &pattern)
	}
	if err != nil {
		return nil, fmt.Errorf("the pattern of rule %s: %w", rule.Name, err)
	}
	state := "ENABLED"
	if rule.Reads {
		state = "ENABLED_WITH_ALL_CLOUDTRAIL_MANAGEMENT_EVENTS"
	}
	return awsevents.NewCfnRule(scope, &rule.Name, &awsevents.CfnRuleProps{
		Name:         new(prefix + "-" + rule.Name),
		Description:  &rule.Description,
		EventPattern: pattern,
		State:        &state,
		Targets:      []*awsevents.CfnRule_TargetProperty{target},
	}), nil
}
