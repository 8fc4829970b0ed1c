package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/ledger/boltstore"
	"github.com/clustersweep/clustersweep/shared/ledger/dynamostore"
)

const stateVariable = "CLUSTERSWEEP_STATE"

// ledger opens the deployment's ledger under --stack, and otherwise the embedded one. It says which.
func (a *app) ledger(ctx context.Context) (_ *ledger.Ledger, err error) {
	switch {
	case a.openedLedger != nil:
	case a.flags.stack != "":
		a.openedLedger, err = a.openDeployedLedger(ctx)
	default:
		a.openedLedger, err = a.openEmbeddedLedger(ctx)
	}
	return a.openedLedger, err
}

func (a *app) openEmbeddedLedger(ctx context.Context) (*ledger.Ledger, error) {
	dir, err := a.stateFolder()
	if err != nil {
		return nil, err
	}
	store, err := boltstore.Open(dir)
	if err != nil {
		return nil, err
	}
	a.notef("Ledger: %s", store.Path())
	book, err := ledger.Open(ctx, store)
	if err != nil {
		return nil, err
	}
	return book, store.DropExpired(ctx, a.Clock.Now())
}

// stateFolder is not a cache folder, since the journal in it is the only way to undo.
func (a *app) stateFolder() (string, error) {
	if dir := cmp.Or(a.flags.state, os.Getenv(stateVariable)); dir != "" {
		return dir, nil
	}
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "clustersweep"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", usagef("there is no place for the ledger (%w); pass --state, or set %s", err, stateVariable)
	}
	return filepath.Join(home, ".local", "state", "clustersweep"), nil
}

func (a *app) openDeployedLedger(ctx context.Context) (*ledger.Ledger, error) {
	outputs, err := a.stackOutputs(ctx)
	if err != nil {
		return nil, err
	}
	table := outputs[deployment.OutputTable]
	a.notef("Ledger: table %s of the stack %s in %s", table, a.flags.stack, a.account.Region())
	return ledger.Open(ctx, dynamostore.New(cloud.Client(a.account, "", dynamodb.NewFromConfig), table))
}

// stackOutputs gives the outputs of the deployment that --stack names, by the keys of package deployment.
func (a *app) stackOutputs(ctx context.Context) (map[string]string, error) {
	if a.stack != nil {
		return a.stack, nil
	}
	if a.flags.stack == "" {
		return nil, usagef("name the deployment with --stack")
	}
	account, err := a.connect(ctx)
	if err != nil {
		return nil, err
	}
	described, err := cloud.Client(account, "", cloudformation.NewFromConfig).
		DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &a.flags.stack})
	if cloud.Code(err) == "ValidationError" {
		return nil, usagef("account %s has no stack %s in %s; check --stack, and set AWS_REGION to the deployment's home region",
			account.ID, a.flags.stack, account.Region())
	} else if err != nil {
		return nil, fmt.Errorf("finding the stack %s: %w", a.flags.stack, err)
	}
	outputs := map[string]string{}
	for _, stack := range described.Stacks {
		for _, output := range stack.Outputs {
			outputs[aws.ToString(output.OutputKey)] = aws.ToString(output.OutputValue)
		}
	}
	if outputs[deployment.OutputTable] == "" {
		return nil, usagef("the stack %s is not a finished clustersweep deployment: it has no output %s", a.flags.stack, deployment.OutputTable)
	}
	a.stack = outputs
	return outputs, nil
}
