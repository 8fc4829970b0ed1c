// Command app is the CDK app behind make synth, deploy and destroy.
package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/jsii-runtime-go"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"

	"github.com/clustersweep/clustersweep/infra"
	"github.com/clustersweep/clustersweep/shared/settings"
)

func main() {
	err := synthesize()
	jsii.Close()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func synthesize() error {
	app := awscdk.NewApp(nil)
	file, err := settingsFile(app)
	if err != nil {
		return err
	}
	props := infra.Props{SettingsFile: file, FunctionsDir: "dist/functions", Region: os.Getenv("CDK_DEFAULT_REGION")}
	if app.Node().TryGetContext(new("arch")) == "amd64" {
		props.Architecture = awslambda.Architecture_X86_64()
	}
	deployment, err := infra.New(app, props)
	if err != nil {
		return err
	}
	awscdk.Aspects_Of(app).Add(cdknag.NewAwsSolutionsChecks(nil), nil)
	app.Synth(nil)

	files := map[string]string{
		"deployment.env": fmt.Sprintf("STACK=%s\nexport AWS_REGION=%s\n", *deployment.Home.StackName(), *deployment.Home.Region()),
		"retained.txt":   retained(deployment),
	}
	maps.Copy(files, deployment.MemberTemplates)
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(*app.Outdir(), name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// settingsFile is the one that was asked for, which must exist; or else the usual one, if it does.
func settingsFile(app awscdk.App) (string, error) {
	if path, given := app.Node().TryGetContext(new("config")).(string); given {
		return path, nil
	}
	return settings.Find()
}

// retained is what make destroy prints at its end.
func retained(d *infra.Deployment) string {
	stack := d.Settings.Deploy.Stack
	text := fmt.Sprintf(`What remains in %[1]s:
  - The ledger, with the journal: the DynamoDB table %[2]s. make deploy adopts it again.
    To delete it, and with it every chance of an undo:
      aws dynamodb update-table --region %[1]s --table-name %[2]s --no-deletion-protection-enabled
      aws dynamodb delete-table --region %[1]s --table-name %[2]s
  - The alerts' KMS key, which AWS deletes after 7 days.
  - The CDK bootstrap (the stack CDKToolkit), which other apps may share.
`, *d.Home.Region(), infra.TableName(stack))
	if d.Settings.Deploy.CreateTrail {
		text += "  - The trail's logs, in the S3 bucket whose name holds \"traillogs\".\n"
	}
	return text
}
