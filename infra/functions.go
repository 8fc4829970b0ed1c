package infra

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"

	"github.com/clustersweep/clustersweep/infra/permissions"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/settings"
)

// function is how a Lambda is sized and fed.
type function struct {
	name     string
	memoryMB float64
	timeout  time.Duration
	// retryAfter is how long a failed message stays hidden.
	retryAfter time.Duration
	batch      float64
	// concurrency limits the queue's pollers. Unlike reserved concurrency, it takes nothing from the account's quota.
	concurrency float64
}

func functionsOf(s *settings.Settings) []function {
	reader := func(name string) function {
		return function{name: name, memoryMB: 256, timeout: time.Minute, retryAfter: 6 * time.Minute, batch: 10, concurrency: 5}
	}
	// It walks the organization and queues a sweep for each account.
	schedule := reader(deployment.Schedule)
	schedule.timeout, schedule.retryAfter = 5*time.Minute, 30*time.Minute
	// One message at a time, so that no account waits behind another. A failed message holds up its
	// group until it is retried, so the wait is shorter than the usual six timeouts.
	remediate := function{name: deployment.Remediate, memoryMB: 512, timeout: 10 * time.Minute, retryAfter: 12 * time.Minute, batch: 1, concurrency: 5}
	if s.Deploy.Organization != nil {
		remediate.concurrency = 50
	}
	functions := []function{
		reader(deployment.ProfileCreated), reader(deployment.ClusterDestroyed), reader(deployment.GroupChanged),
		reader(deployment.LaunchFailed), schedule, remediate,
	}
	if s.Deploy.AccessDenied {
		functions = append(functions, reader(deployment.AccessDenied))
	}
	return functions
}

func functionNames(s *settings.Settings) []string {
	var names []string
	for _, f := range functionsOf(s) {
		names = append(names, f.name)
	}
	return names
}

func (h *home) addFunctions(settingsFile []byte) error {
	layer, err := h.newSettingsLayer(settingsFile)
	if err != nil {
		return err
	}
	for _, f := range h.deployed {
		code := filepath.Join(h.props.FunctionsDir, f.name)
		if _, err := os.Stat(filepath.Join(code, "bootstrap")); err != nil {
			return fmt.Errorf("the %s function is not built; run make functions: %w", f.name, err)
		}
		h.Functions[f.name] = h.newFunction(f, code, layer)
	}
	h.grantChanges()
	return nil
}

// newSettingsLayer delivers the settings as a file, since they may outgrow the 4 KB of a function's environment.
func (h *home) newSettingsLayer(file []byte) (awslambda.ILayerVersion, error) {
	// The folder lies in the assembly, because CDK may read it as late as at synthesis.
	folder := filepath.Join(*awscdk.Stage_Of(h.Home).Outdir(), h.name+".settings")
	if err := writeForLambda(folder, settings.FileName, file); err != nil {
		return nil, fmt.Errorf("staging the settings: %w", err)
	}
	return awslambda.NewLayerVersion(h.Home, new("Settings"), &awslambda.LayerVersionProps{
		LayerVersionName: new(h.name + "-settings"),
		Code:             awslambda.Code_FromAsset(&folder, nil),
	}), nil
}

//nolint:gosec // Lambda reads the file as another user, whatever the umask here.
func writeForLambda(folder, name string, content []byte) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(folder, name), content, 0o644); err != nil {
		return err
	}
	return os.Chmod(filepath.Join(folder, name), 0o644)
}

func (h *home) newFunction(f function, code string, layer awslambda.ILayerVersion) awslambda.Function {
	logs := awslogs.NewLogGroup(h.Home, new(f.name+"-logs"), &awslogs.LogGroupProps{
		LogGroupName:  new(h.logGroupName(f.name)),
		Retention:     awslogs.RetentionDays_THREE_MONTHS,
		RemovalPolicy: awscdk.RemovalPolicy_DESTROY,
	})
	role := newRole(h.Home, h.Settings.Deploy, f.name, awsiam.NewServicePrincipal(new("lambda.amazonaws.com"), nil),
		permissions.Function(f.name, h.resourcesOf(f, logs)))
	architecture := h.props.Architecture
	if architecture == nil {
		architecture = awslambda.Architecture_ARM_64()
	}
	lambda := awslambda.NewFunction(h.Home, &f.name, &awslambda.FunctionProps{
		FunctionName: new(h.name + "-" + f.name),
		Runtime:      awslambda.Runtime_PROVIDED_AL2023(),
		Architecture: architecture,
		Handler:      new("bootstrap"),
		Code:         awslambda.Code_FromAsset(&code, nil),
		Layers:       &[]awslambda.ILayerVersion{layer},
		MemorySize:   &f.memoryMB,
		Timeout:      duration(f.timeout),
		Environment:  h.environmentOf(f),
		LogGroup:     logs,
		Role:         role,
	})
	lambda.AddEventSourceMapping(new("Queue"), &awslambda.EventSourceMappingOptions{
		EventSourceArn:          h.queues[f.name].QueueArn(),
		BatchSize:               &f.batch,
		MaxConcurrency:          &f.concurrency,
		ReportBatchItemFailures: new(true),
	})
	return lambda
}

func (h *home) logGroupName(function string) string { return "/aws/lambda/" + h.name + "-" + function }

func (h *home) environmentOf(f function) *map[string]*string {
	environment := map[string]*string{
		deployment.EnvStack:       &h.name,
		deployment.EnvAccount:     awscdk.Aws_ACCOUNT_ID(),
		deployment.EnvPartition:   awscdk.Aws_PARTITION(),
		deployment.EnvSettings:    new("/opt/" + settings.FileName),
		deployment.EnvTable:       h.Table.TableName(),
		deployment.EnvWorkQueue:   h.queues[deployment.Remediate].QueueUrl(),
		deployment.EnvDeadLetters: h.deadLettersOf(f).QueueUrl(),
		deployment.EnvTopic:       h.Topic.TopicArn(),
		deployment.EnvBus:         h.busName(),
		// Most invocations then end before the first collection.
		"GOGC": new("400"),
		// At these memory sizes Lambda gives less than one CPU, which a second thread would only spend on waiting.
		"GOMAXPROCS": new("1"),
		"GOMEMLIMIT": new(fmt.Sprintf("%.0fMiB", f.memoryMB*3/4)),
	}
	if h.ChatTopic != nil {
		environment[deployment.EnvChatTopic] = h.ChatTopic.TopicArn()
	}
	if deploy := h.Settings.Deploy; deploy.Organization != nil {
		environment[deployment.EnvReadRole] = new(rolePath(deploy, readRole))
		environment[deployment.EnvChangeRole] = new(rolePath(deploy, changeRole))
	}
	return &environment
}

func (h *home) resourcesOf(f function, logs awslogs.LogGroup) permissions.Resources {
	resources := permissions.Resources{
		Partition: *awscdk.Aws_PARTITION(), Region: h.props.Region, Account: *awscdk.Aws_ACCOUNT_ID(),
		Logs: *logs.LogGroupArn(), Queue: *h.queues[f.name].QueueArn(), DeadLetters: *h.deadLettersOf(f).QueueArn(),
		WorkQueue: *h.queues[deployment.Remediate].QueueArn(), Table: *h.Table.TableArn(),
		Bus: *h.Bus.EventBusArn(), Key: *h.key.KeyArn(), SecurityHub: h.Settings.Alerts.SecurityHub,
	}
	for _, topic := range h.topics() {
		resources.Topics = append(resources.Topics, *topic.TopicArn())
	}
	if deploy := h.Settings.Deploy; deploy.Organization != nil {
		resources.Organization = deploy.Organization.ID
		resources.ReadRole = roleARN(deploy, "*", readRole)
		if len(enforcedAnywhere(h.Settings)) > 0 {
			resources.ChangeRole = roleARN(deploy, "*", changeRole)
		}
	}
	return resources
}
