package wiring

import (
	"os"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/sns"

	"github.com/clustersweep/clustersweep/shared/alert"
	"github.com/clustersweep/clustersweep/shared/alert/publish"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/ledger"
)

// WithQueue lets a function send jobs to remediate.
func WithQueue(f *Function) { f.deps.Queue = f.queue(deployment.EnvWorkQueue) }

// WithAlerts lets a function alert.
func WithAlerts(f *Function) {
	d := &f.deps
	targets := publish.Targets{
		Topic: f.require(deployment.EnvTopic), ChatTopic: os.Getenv(deployment.EnvChatTopic), Bus: f.require(deployment.EnvBus),
	}
	d.Alerts = &alert.Notifier{
		Origin: alert.Origin{Stack: os.Getenv(deployment.EnvStack), Region: f.config.Region, Account: d.Access.Home.ID},
		Ledger: d.Ledger, Settings: d.Settings.Alerts,
		Publisher: publish.New(sns.NewFromConfig(f.config), eventbridge.NewFromConfig(f.config), targets),
		Undelivered: func(err error) {
			d.Log.Error("could not deliver an alert", "error", err)
			d.Metrics.Add(deployment.MetricFailures, 1)
		},
	}
}

// WithMirror makes a part of Security Hub's mirror, which is passed in because merely linking its client slows
// a function's start. It comes after WithAlerts, and does nothing unless the settings ask for it.
func WithMirror[M alert.Mirror](newMirror func(cfg aws.Config, origin alert.Origin, partition string, l *ledger.Ledger) M) Part {
	return func(f *Function) {
		if d := &f.deps; d.Settings.Alerts.SecurityHub {
			d.Alerts.Mirror = newMirror(f.config, d.Alerts.Origin, d.Access.Home.Partition, d.Ledger)
		}
	}
}
