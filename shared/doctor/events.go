package doctor

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge/types"

	"github.com/clustersweep/clustersweep/events/patterns"
	"github.com/clustersweep/clustersweep/shared/alert/publish"
	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/deployment"
)

const (
	defaultBus = "default"
	// A new rule, or its role, can miss the first events, so the test event is sent again in each round.
	probeRounds   = 3
	pollsPerRound = 30
	pollEvery     = time.Second
)

func (d *Doctor) forwarding(ctx context.Context, region string) (Check, error) {
	forwarded := slices.DeleteFunc(patterns.Rules(), func(rule patterns.Rule) bool { return !rule.Forwarded })
	return d.rules(ctx, region, defaultBus, deployment.ForwardingRulePrefix(d.Stack), forwarded)
}

func (d *Doctor) routing(ctx context.Context, _ string) (Check, error) {
	return d.rules(ctx, "", d.Outputs[deployment.OutputBus], d.Stack, patterns.Rules())
}

func (d *Doctor) rules(ctx context.Context, region, bus, prefix string, wanted []patterns.Rule) (Check, error) {
	states, err := d.ruleStates(ctx, region, bus, prefix)
	if err != nil {
		return Check{}, err
	}
	var missing, disabled []string
	enabled := 0
	for _, rule := range wanted {
		name := prefix + "-" + rule.Name
		switch state, exists := states[name]; {
		case !exists && rule.Function == deployment.AccessDenied: // deployed only on request
		case !exists:
			missing = append(missing, name)
		case state == types.RuleStateDisabled:
			disabled = append(disabled, name)
		default:
			enabled++
		}
	}
	switch {
	case len(missing) > 0:
		return Check{Result: Failed, Detail: "the bus " + bus + " lacks " + strings.Join(missing, ", "), Fix: "run `make deploy` of this release"}, nil
	case len(disabled) > 0:
		return Check{Result: Failed, Detail: "disabled on the bus " + bus + ": " + strings.Join(disabled, ", "), Fix: "enable each in EventBridge"}, nil
	}
	return okf("%d rules are enabled on the bus %s", enabled, bus), nil
}

func (d *Doctor) ruleStates(ctx context.Context, region, bus, prefix string) (map[string]types.RuleState, error) {
	states, input := map[string]types.RuleState{}, &eventbridge.ListRulesInput{EventBusName: &bus, NamePrefix: &prefix}
	for {
		page, err := cloud.Client(d.Account, region, eventbridge.NewFromConfig).ListRules(ctx, input)
		if err != nil {
			return nil, err
		}
		for _, rule := range page.Rules {
			states[aws.ToString(rule.Name)] = rule.State
		}
		if input.NextToken = page.NextToken; aws.ToString(page.NextToken) == "" {
			return states, nil
		}
	}
}

// probe sends an event the way that the region's real ones take, and waits for a function to note it in the ledger.
func (d *Doctor) probe(ctx context.Context, region string) (Check, error) {
	id := rand.Text()
	detail, err := json.Marshal(deployment.Probe{ID: id})
	if err != nil {
		return Check{}, err
	}
	for range probeRounds {
		err := publish.PutEvents(ctx, cloud.Client(d.Account, region, eventbridge.NewFromConfig), types.PutEventsRequestEntry{
			EventBusName: aws.String(defaultBus), Source: aws.String(deployment.EventSource),
			DetailType: aws.String(deployment.ProbeType), Detail: aws.String(string(detail)),
		})
		if err != nil {
			return Check{}, err
		}
		if arrived, err := d.await(ctx, id); arrived || err != nil {
			return okf("reached the %s function", deployment.Schedule), err
		}
	}
	return Check{
		Result: Failed, Detail: fmt.Sprintf("did not reach the %s function in %.0f s", deployment.Schedule, (probeRounds * pollsPerRound * pollEvery).Seconds()),
		Fix: "see the rules above, the dead letters, and the log /aws/lambda/" + d.Stack + "-" + deployment.Schedule,
	}, nil
}

func (d *Doctor) await(ctx context.Context, id string) (bool, error) {
	for range pollsPerRound {
		d.Clock.Sleep(pollEvery)
		if row, err := d.Ledger.Probes().Get(ctx, id); row.Version != 0 || err != nil {
			return err == nil, err
		}
	}
	return false, nil
}

func (d *Doctor) coverage(ctx context.Context, _ string) (Check, error) {
	out, err := cloud.Client(d.Account, "", ec2.NewFromConfig).DescribeRegions(ctx, &ec2.DescribeRegionsInput{})
	if err != nil {
		return Check{}, err
	}
	silent := 0
	for _, region := range out.Regions {
		if !slices.Contains(d.regions(), aws.ToString(region.RegionName)) {
			silent++
		}
	}
	if silent == 0 {
		return okf("every enabled region forwards its events"), nil
	}
	return okf("%d of %d enabled regions are not in deploy.regions, and are seen by the hourly sweep only", silent, len(out.Regions)), nil
}
