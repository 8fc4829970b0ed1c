package infra

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb"

	"github.com/clustersweep/clustersweep/shared/deployment"
)

// TableName is the ledger of a stack.
func TableName(stack string) string { return stack + "-ledger" }

// addLedger makes the table that outlives the stack. A literal name and the Retain policy are what let
// CloudFormation adopt it at a reinstall, and it uses none of the stack's keys, which do not outlive it.
func (h *home) addLedger() {
	h.Table = awsdynamodb.NewTable(h.Home, new("Ledger"), &awsdynamodb.TableProps{
		TableName:           new(TableName(h.name)),
		PartitionKey:        &awsdynamodb.Attribute{Name: new(deployment.PartitionKey), Type: awsdynamodb.AttributeType_STRING},
		SortKey:             &awsdynamodb.Attribute{Name: new(deployment.SortKey), Type: awsdynamodb.AttributeType_STRING},
		TimeToLiveAttribute: new(deployment.ExpiresKey),
		BillingMode:         awsdynamodb.BillingMode_PAY_PER_REQUEST,
		RemovalPolicy:       awscdk.RemovalPolicy_RETAIN,
		DeletionProtection:  new(true),
		PointInTimeRecoverySpecification: &awsdynamodb.PointInTimeRecoverySpecification{
			PointInTimeRecoveryEnabled: new(true),
		},
	})
}
