package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge/types"

	"github.com/clustersweep/clustersweep/shared/alert/publish"
	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/report"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

// published is the result of destroyed --publish.
type published struct {
	report.Document
	Cluster  string   `json:"cluster"`
	Accounts []string `json:"accounts"`
	Stack    string   `json:"stack"`
	Bus      string   `json:"bus"`
}

func (a *app) publishDestroyed(ctx context.Context, cluster string, destroy verdict.Report) error {
	if a.flags.output == report.CSV || a.flags.output == report.HTML {
		return usagef("--publish has no findings to write as %s; use table or json", a.flags.output)
	}
	client, bus, err := a.homeBus(ctx)
	if err != nil {
		return err
	}
	accounts, err := a.recordDestroyed(ctx, cluster, destroy)
	if err != nil {
		return err
	}
	for _, account := range accounts {
		detail, err := json.Marshal(deployment.Destroyed{Account: account, Cluster: cluster})
		if err != nil {
			return err
		}
		if err := publish.PutEvents(ctx, client, types.PutEventsRequestEntry{
			EventBusName: &bus, Source: new(deployment.EventSource), DetailType: new(deployment.DestroyedType), Detail: new(string(detail)),
		}); err != nil {
			return failedf("the report is recorded, but its event was not accepted, so the work waits for the next sweep: %w", err)
		}
	}
	return a.print(published{Cluster: cluster, Accounts: accounts, Stack: a.flags.stack, Bus: bus}, func(t *report.Text) {
		t.Linef("Reported %s destroyed in account %s. The stack %s checks it now, and acts as its mode allows.",
			cluster, strings.Join(accounts, ", "), a.flags.stack)
		t.Linef("To follow it: `%s`", a.commandLine("explain", cluster))
	})
}

// homeBus sees that the deployment's bus exists, since PutEvents reports success for one that does not.
func (a *app) homeBus(ctx context.Context) (client *eventbridge.Client, bus string, err error) {
	loaded, err := a.settings()
	if err != nil {
		return nil, "", err
	}
	if !a.flags.given("stack") {
		a.flags.stack = loaded.Deploy.Stack
	}
	outputs, err := a.stackOutputs(ctx)
	if err != nil {
		return nil, "", err
	}
	client = cloud.Client(a.account, "", eventbridge.NewFromConfig)
	bus = cmp.Or(outputs[deployment.OutputBus], deployment.BusName(a.flags.stack))
	_, err = client.DescribeEventBus(ctx, &eventbridge.DescribeEventBusInput{Name: &bus})
	if cloud.IsNotFound(err) {
		err = failedf("the stack %s has lost its bus %s, so nothing was reported; deploy it again", a.flags.stack, bus)
	}
	return client, bus, err
}
