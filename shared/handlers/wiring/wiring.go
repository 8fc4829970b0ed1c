// Package wiring starts a handler as a Lambda function, from the environment that the stack gives it.
package wiring

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	lambdaevents "github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-lambda-go/lambdacontext"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/handlers"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/ledger/dynamostore"
	"github.com/clustersweep/clustersweep/shared/metrics"
	"github.com/clustersweep/clustersweep/shared/org"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/work"
	"github.com/clustersweep/clustersweep/shared/work/sqsqueue"
)

// Function is a handler with its dependencies.
type Function struct {
	deps    handlers.Deps
	handle  handlers.Handler
	config  aws.Config
	log     *slog.Logger
	metrics *metrics.Recorder
	// missing lists the required variables that are not set.
	missing []string
}

// Part adds a dependency that not every function has.
type Part func(*Function)

// Run serves SQS batches until Lambda ends the process.
func Run(handle handlers.Handler, parts ...Part) {
	f := &Function{handle: handle, log: slog.New(slog.NewJSONHandler(os.Stdout, nil))}
	if err := f.wire(context.Background(), parts); err != nil {
		f.log.Error("the function cannot start", "error", err)
		os.Exit(1)
	}
	lambda.StartHandlerFunc(f.invoke)
}

// wire makes one AWS call, to see that the ledger's format is one that it knows.
func (f *Function) wire(ctx context.Context, parts []Part) (err error) {
	d := &f.deps
	stack, account, partition := f.require(deployment.EnvStack), f.require(deployment.EnvAccount), f.require(deployment.EnvPartition)
	table, settingsFile := f.require(deployment.EnvTable), f.require(deployment.EnvSettings)
	if err := f.unset(); err != nil {
		return err
	}
	if d.Settings, err = settings.Load(settingsFile); err != nil {
		return err
	}
	if f.config, err = cloud.LoadConfig(ctx, ""); err != nil {
		return err
	}
	// Processes share no limiter, so each keeps to its share.
	home := cloud.NewAccount(f.config, account, partition, max(1, d.Settings.IAMConcurrency/work.Surveys))
	if d.Ledger, err = ledger.Open(ctx, dynamostore.New(cloud.Client(home, "", dynamodb.NewFromConfig), table)); err != nil {
		return err
	}
	f.metrics = metrics.New(os.Stdout, stack)
	d.Fallback, d.Clock, d.Metrics = settings.Report, engine.RealClock{}, f.metrics
	d.Roster = org.Roster{Home: account, Organization: d.Settings.Deploy.Organization, Ledger: d.Ledger}
	d.Access = &org.Access{
		Home: home, ReadRole: os.Getenv(deployment.EnvReadRole), ChangeRole: os.Getenv(deployment.EnvChangeRole),
		Ledger: d.Ledger, Clock: d.Clock, Actor: "the " + stack + " stack",
	}
	d.DeadLetters = f.queue(deployment.EnvDeadLetters)
	for _, part := range parts {
		part(f)
	}
	return f.unset()
}

func (f *Function) require(name string) string {
	value := os.Getenv(name)
	if value == "" {
		f.missing = append(f.missing, name)
	}
	return value
}

func (f *Function) unset() error {
	if len(f.missing) > 0 {
		return fmt.Errorf("the environment lacks %v; deploy the stack again", f.missing)
	}
	return nil
}

func (f *Function) queue(variable string) sqsqueue.Queue {
	return sqsqueue.Queue{URL: f.require(variable), Client: func() *sqs.Client { return cloud.Client(f.deps.Access.Home, "", sqs.NewFromConfig) }}
}

// invoke may change the dependencies, since Lambda gives a process one invocation at a time.
func (f *Function) invoke(ctx context.Context, batch lambdaevents.SQSEvent) (lambdaevents.SQSEventResponse, error) {
	f.deps.Log = f.log
	if invocation, known := lambdacontext.FromContext(ctx); known {
		f.deps.Log = f.log.With("requestId", invocation.AwsRequestID)
	}
	response := f.deps.Serve(ctx, batch, f.handle)
	if err := f.metrics.Flush(f.deps.Clock.Now()); err != nil {
		f.deps.Log.ErrorContext(ctx, "could not write the metrics", "error", err)
	}
	return response, nil
}
