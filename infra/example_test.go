package infra_test

import (
	"log"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssnssubscriptions"
	"github.com/aws/jsii-runtime-go"

	"github.com/clustersweep/clustersweep/infra"
)

// Another CDK app adds the deployment to its own stacks, and sends the alerts to its pager.
func ExampleNew() {
	app := awscdk.NewApp(nil)
	sweeper, err := infra.New(app, infra.Props{
		SettingsFile: "clustersweep.yaml",
		FunctionsDir: "third_party/clustersweep/dist/functions",
		Region:       "eu-west-1",
	})
	if err != nil {
		log.Fatal(err)
	}
	defer jsii.Close()

	sweeper.Topic.AddSubscription(awssnssubscriptions.NewUrlSubscription(new("https://pager.example.com/sns"), nil))
	app.Synth(nil)
}
