// Package infra is clustersweep's deployment as a CDK construct. The app in infra/app is its thinnest user.
package infra

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/constructs-go/constructs/v10"

	"github.com/clustersweep/clustersweep/shared/settings"
)

// Props says what to deploy. The settings file decides everything else.
type Props struct {
	// SettingsFile is the path of clustersweep.yaml. Without one, the deployment has the defaults and only reports.
	SettingsFile string
	// FunctionsDir holds NAME/bootstrap for each function, as `make functions` leaves them in dist/functions.
	FunctionsDir string
	// Architecture is the one that the functions were built for; arm64 if nil.
	Architecture awslambda.Architecture
	// Region is the home region, unless the settings name one.
	Region string
	// Account pins the stacks to an account. If empty, they go to that of the credentials.
	Account string
}

// Deployment is the stacks of one installation, and the resources on which an app may want to build.
type Deployment struct {
	Settings *settings.Settings
	// Home holds everything but the forwarding rules of other regions.
	Home awscdk.Stack
	// Forwarders has a stack for each other region. They need no CDK bootstrap.
	Forwarders map[string]awscdk.Stack
	// MemberTemplates holds, by file name, the plain CloudFormation for an organization's member accounts.
	MemberTemplates map[string]string

	// Bus carries the alerts too, for an app's own rules.
	Bus   awsevents.EventBus
	Table awsdynamodb.Table
	Topic awssns.Topic
	// ChatTopic is nil unless chat alerts are on.
	ChatTopic awssns.Topic
	// Functions are keyed by the names in the deployment package.
	Functions map[string]awslambda.Function
}

// New adds a deployment's stacks to an app or a stage. Deploy them with --import-existing-resources,
// so that a reinstall adopts the ledger that the last installation left.
func New(scope constructs.Construct, props Props) (*Deployment, error) {
	file, loaded, err := readSettings(props.SettingsFile)
	if err != nil {
		return nil, err
	}
	props.Region = cmp.Or(loaded.Deploy.HomeRegion, props.Region)
	if props.Region == "" {
		return nil, errors.New("no home region: set deploy.home_region in the settings")
	}
	regions, err := forwardingRegions(props.Region, loaded.Deploy.Regions)
	if err != nil {
		return nil, err
	}

	d := &Deployment{Settings: loaded, Forwarders: map[string]awscdk.Stack{}, Functions: map[string]awslambda.Function{}}
	d.Home = newStack(scope, loaded.Deploy, loaded.Deploy.Stack, &awscdk.StackProps{
		Description: new("clustersweep: finds and removes what dead clusters left behind"),
		Env:         props.environment(props.Region),
	})
	if err := newHome(d, props, regions).build(file); err != nil {
		return nil, err
	}
	for _, region := range regions {
		if region == props.Region {
			continue
		}
		if d.Forwarders[region], err = newForwarder(scope, d, props, region); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// readSettings keeps the file's bytes, so that the functions read exactly what shaped their stack.
func readSettings(path string) ([]byte, *settings.Settings, error) {
	if path == "" {
		return []byte("# No settings: the defaults apply.\n"), settings.Default(), nil
	}
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, fmt.Errorf("reading the settings: %w", err)
	}
	loaded, err := settings.Parse(path, file)
	return file, loaded, err
}

func (p Props) environment(region string) *awscdk.Environment {
	if p.Account == "" {
		return &awscdk.Environment{Region: &region}
	}
	return &awscdk.Environment{Account: &p.Account, Region: &region}
}

// newStack tags the resources themselves as well as the stack, for policies that demand tags at creation.
func newStack(scope constructs.Construct, deploy settings.Deploy, name string, props *awscdk.StackProps) awscdk.Stack {
	props.StackName = &name
	stack := awscdk.NewStack(scope, &name, props)
	for key, value := range deploy.Tags {
		stack.AddStackTag(&key, &value)
		// Not every release of CloudFormation's schema gives a dashboard tags.
		awscdk.Tags_Of(stack).Add(&key, &value, &awscdk.TagProps{ExcludeResourceTypes: &[]*string{new("AWS::CloudWatch::Dashboard")}})
	}
	return stack
}

func duration(d time.Duration) awscdk.Duration { return awscdk.Duration_Seconds(new(d.Seconds())) }
