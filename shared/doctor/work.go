package doctor

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/deadletter"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/prose"
	"github.com/clustersweep/clustersweep/shared/safetext"
)

// sweeps also stands for the member accounts' roles, since an account that cannot be read is blind.
func (d *Doctor) sweeps(ctx context.Context, _ string) (Check, error) {
	sweeps, err := d.Ledger.Sweeps().All(ctx)
	if err != nil {
		return Check{}, err
	}
	scans, err := d.Ledger.Accounts().All(ctx)
	if err != nil {
		return Check{}, err
	}
	var overdue, blind []string
	finished := 0
	for _, account := range slices.Sorted(maps.Keys(sweeps)) {
		switch {
		case sweeps[account].Overdue(d.Clock.Now()):
			overdue = append(overdue, account)
		case scans[account].BlindScans > 0:
			blind = append(blind, account)
		case !sweeps[account].LastFinished.IsZero():
			finished++
		}
	}
	switch {
	case len(overdue) > 0:
		return Check{
			Result: Failed, Detail: "sweeps do not finish in " + strings.Join(overdue, ", "),
			Fix: "see the log /aws/lambda/" + d.Stack + "-" + deployment.Remediate,
		}, nil
	case len(blind) > 0:
		return Check{
			Result: Failed, Detail: "the last sweep could not read enough to call any cluster dead in " + strings.Join(blind, ", "),
			Fix: "the log /aws/lambda/" + d.Stack + "-" + deployment.Remediate + " names each failed read and its fix",
		}, nil
	case finished == 0:
		return okf("none has finished yet; they run hourly"), nil
	}
	return okf("up to date in %s", prose.Count(finished, "account")), nil
}

func (d *Doctor) alerts(ctx context.Context, _ string) (Check, error) {
	stuck, err := d.Ledger.Undelivered(ctx, d.Clock.Now())
	if err != nil || stuck > 0 {
		return Check{
			Result: Failed, Detail: prose.Count(stuck, "alert") + " could not be published yet",
			Fix: "the log /aws/lambda/" + d.Stack + "-" + deployment.Schedule + " says why",
		}, err
	}
	topic, err := cloud.Client(d.Account, "", sns.NewFromConfig).
		GetTopicAttributes(ctx, &sns.GetTopicAttributesInput{TopicArn: aws.String(d.Outputs[deployment.OutputTopic])})
	if err != nil {
		return Check{}, err
	}
	some := func(attribute string) bool { return strings.TrimLeft(topic.Attributes[attribute], "0") != "" }
	switch {
	case some("SubscriptionsPending"):
		return Check{Result: Warning, Detail: "a subscription to the topic is not confirmed", Fix: "follow the link in the email from SNS"}, nil
	case !some("SubscriptionsConfirmed"):
		return Check{Result: Warning, Detail: "nobody subscribes to the email topic", Fix: "list addresses under alerts.emails and run `make deploy`"}, nil
	}
	return okf("the topic has a confirmed subscriber"), nil
}

func (d *Doctor) deadLetters(ctx context.Context, _ string) (Check, error) {
	count, err := deadletter.New(cloud.Client(d.Account, "", sqs.NewFromConfig), d.Stack, d.Outputs).Count(ctx)
	if count == 0 {
		return okf("none"), err
	}
	return Check{
		Result: Failed, Detail: prose.Count(count, "message") + " could not be handled",
		Fix: safetext.Inline(d.Command("dead-letters", "list")),
	}, err
}
