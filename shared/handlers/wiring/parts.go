package wiring

import (
	"os"

	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/sns"

	"github.com/clustersweep/clustersweep/shared/alert"
	"github.com/clustersweep/clustersweep/shared/alert/hub"
	"github.com/clustersweep/clustersweep/shared/alert/publish"
	"github.com/clustersweep/clustersweep/shared/deployment"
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

// WithSecurityHub mirrors findings there, if the settings ask for it. It comes after WithAlerts.
func WithSecurityHub(f *Function) {
	if d := &f.deps; d.Settings.Alerts.SecurityHub {
		d.Alerts.Mirror = hub.New(f.config, d.Alerts.Origin, d.Access.Home.Partition, d.Ledger)
	}
}
