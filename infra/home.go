package infra

import (
	"cmp"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awskms"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"

	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/settings"
)

// home builds the home stack. Its methods are spread over the files, by kind of resource.
type home struct {
	*Deployment
	props Props
	name  string
	// regions forward their events; the home region is among them.
	regions  []string
	deployed []function

	key              awskms.Key
	queues           map[string]awssqs.Queue
	eventDeadLetters awssqs.Queue
	workDeadLetters  awssqs.Queue
}

func newHome(d *Deployment, props Props, regions []string) *home {
	return &home{
		Deployment: d, props: props, name: d.Settings.Deploy.Stack, regions: regions,
		deployed: functionsOf(d.Settings), queues: map[string]awssqs.Queue{},
	}
}

func (h *home) build(settingsFile []byte) error {
	h.addLedger()
	h.addTopics()
	h.addQueues()
	if err := h.addBus(); err != nil {
		return err
	}
	if err := h.addFunctions(settingsFile); err != nil {
		return err
	}
	if err := h.addSchedules(); err != nil {
		return err
	}
	h.addDashboard(h.addAlarms())
	if h.Settings.Deploy.CreateTrail {
		h.addTrail()
	}
	h.addOutputs()
	if h.Settings.Deploy.Organization != nil {
		return h.addMembers()
	}
	return nil
}

func (h *home) addOutputs() {
	// The outputs' names are fixed, and some are also the ids of the constructs that they describe.
	output := func(name string, value *string) {
		awscdk.NewCfnOutput(h.Home, new(name+"Output"), &awscdk.CfnOutputProps{Key: &name, Value: value})
	}
	output(deployment.OutputTable, h.Table.TableName())
	output(deployment.OutputBus, h.busName())
	output(deployment.OutputTopic, h.Topic.TopicArn())
	output(deployment.OutputWorkQueue, h.queues[deployment.Remediate].QueueUrl())
	output(deployment.OutputWorkDeadLetters, h.workDeadLetters.QueueUrl())
	output(deployment.OutputEventDeadLetters, h.eventDeadLetters.QueueUrl())
	output(deployment.OutputForwardingRegions, new(strings.Join(h.regions, ",")))
	output(deployment.OutputMode, new(describeMode(h.Settings)))
	output(deployment.OutputSafeguards, new(h.Settings.Safeguards()))
}

// describeMode never says only report of a deployment that can change something.
func describeMode(s *settings.Settings) string {
	mode := cmp.Or(s.Mode, settings.Report)
	if mode != settings.Enforce && len(enforcedAnywhere(s)) > 0 {
		return string(mode) + ", with enforce for some accounts, codes or rules"
	}
	return string(mode)
}
