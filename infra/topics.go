package infra

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awskms"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssnssubscriptions"
	"github.com/aws/jsii-runtime-go"
)

// addTopics encrypts with a key of its own, since CloudWatch cannot publish alarms under the AWS-managed one.
func (h *home) addTopics() {
	h.key = awskms.NewKey(h.Home, new("AlertKey"), &awskms.KeyProps{
		Description:       new("Encrypts the alerts of " + h.name),
		EnableKeyRotation: new(true),
		RemovalPolicy:     awscdk.RemovalPolicy_DESTROY,
		PendingWindow:     awscdk.Duration_Days(new(7.0)),
	})
	h.key.AddToResourcePolicy(allowAlarms("*", "kms:Decrypt", "kms:GenerateDataKey*"), nil)

	h.Topic = h.newTopic("Alerts", h.name+"-alerts")
	for _, address := range h.Settings.Alerts.Emails {
		h.Topic.AddSubscription(awssnssubscriptions.NewEmailSubscription(&address, nil))
	}
	if h.Settings.Alerts.Chat {
		h.ChatTopic = h.newTopic("Chat", h.name+"-chat")
	}
}

func (h *home) newTopic(id, name string) awssns.Topic {
	topic := awssns.NewTopic(h.Home, &id, &awssns.TopicProps{TopicName: &name, MasterKey: h.key, EnforceSSL: new(true)})
	topic.AddToResourcePolicy(allowAlarms(*topic.TopicArn(), "sns:Publish"))
	return topic
}

func (h *home) topics() []awssns.Topic {
	if h.ChatTopic == nil {
		return []awssns.Topic{h.Topic}
	}
	return []awssns.Topic{h.Topic, h.ChatTopic}
}

func allowAlarms(resource string, actions ...string) awsiam.PolicyStatement {
	statement := awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{
		Principals: &[]awsiam.IPrincipal{awsiam.NewServicePrincipal(new("cloudwatch.amazonaws.com"), nil)},
		Actions:    jsii.Strings(actions...),
		Resources:  jsii.Strings(resource),
	})
	statement.AddSourceAccountCondition(awscdk.Aws_ACCOUNT_ID())
	return statement
}
