package dynamostore_test

import (
	"bytes"
	"crypto/rand"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/ledger/dynamostore"
	"github.com/clustersweep/clustersweep/shared/ledger/storetest"
)

var key = ledger.Key{Partition: "p", Sort: "a"}

func storeOn(table *storetest.Dynamo) *dynamostore.Store {
	return dynamostore.New(table.Client(), "ledger")
}

func large(filler string) ledger.Item {
	return ledger.Item{Key: key, Value: bytes.Repeat([]byte(filler), 500_000)}
}

func isHead(record storetest.Record) bool { return record[deployment.PartitionKey].S == key.Partition }

func requireValue(t *testing.T, store ledger.Store, want ledger.Item) {
	got, err := store.Get(t.Context(), key)
	require.NoError(t, err)
	require.True(t, bytes.Equal(want.Value, got.Value), "the value differs")
}

func TestContract(t *testing.T) {
	storetest.Run(t, func(*testing.T) ledger.Store { return storeOn(storetest.NewDynamo()) })
}

func TestContractAtAnEndpoint(t *testing.T) {
	endpoint := os.Getenv("CLUSTERSWEEP_TEST_DYNAMODB")
	if endpoint == "" {
		t.Skip("CLUSTERSWEEP_TEST_DYNAMODB names no DynamoDB emulator")
	}
	client := dynamodb.New(dynamodb.Options{
		Region: "us-east-1", BaseEndpoint: &endpoint, Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""),
	})
	storetest.Run(t, func(t *testing.T) ledger.Store {
		table, partition, sort := "contract-"+rand.Text(), aws.String(deployment.PartitionKey), aws.String(deployment.SortKey)
		_, err := client.CreateTable(t.Context(), &dynamodb.CreateTableInput{
			TableName: &table, BillingMode: types.BillingModePayPerRequest,
			KeySchema: []types.KeySchemaElement{
				{AttributeName: partition, KeyType: types.KeyTypeHash}, {AttributeName: sort, KeyType: types.KeyTypeRange},
			},
			AttributeDefinitions: []types.AttributeDefinition{
				{AttributeName: partition, AttributeType: "S"}, {AttributeName: sort, AttributeType: "S"},
			},
		})
		require.NoError(t, err)
		return dynamostore.New(client, table)
	})
}

func TestNoPartIsLeftBehind(t *testing.T) {
	table := storetest.NewDynamo()
	store, ctx := storeOn(table), t.Context()
	require.NoError(t, store.Put(ctx, large("a")))
	require.NoError(t, store.Put(ctx, large("b")))
	require.ErrorIs(t, store.Swap(ctx, large("c")), ledger.ErrConflict)
	assert.Len(t, table.Records(), 3)

	require.NoError(t, store.Delete(ctx, key, 0))
	assert.Empty(t, table.Records())
}

func TestPartsOutliveTheirHead(t *testing.T) {
	table, item := storetest.NewDynamo(), large("a")
	item.Expires = time.Unix(2_000_000_000, 0)
	require.NoError(t, storeOn(table).Put(t.Context(), item))
	var expiries []string
	for _, record := range table.Records() {
		expiries = append(expiries, record[deployment.ExpiresKey].N)
	}
	assert.Equal(t, []string{"2000000000", "2002592000", "2002592000"}, expiries)
}

func TestALostAnswerIsNoConflict(t *testing.T) {
	table := storetest.NewDynamo()
	lost := 0
	table.LoseAnswer = func(written storetest.Record) bool {
		if isHead(written) {
			lost++
		}
		return isHead(written) && lost == 1
	}
	require.NoError(t, storeOn(table).Swap(t.Context(), large("a")))
	assert.Equal(t, 2, lost)
	requireValue(t, storeOn(table), large("a"))
}

func TestARepeatedWriteDoesNotBringBackAReplacedHead(t *testing.T) {
	table := storetest.NewDynamo()
	table.LoseAnswer = func(written storetest.Record) bool {
		if isHead(written) {
			table.LoseAnswer = nil
			require.NoError(t, storeOn(table).Put(t.Context(), large("b")))
		}
		return isHead(written)
	}
	require.NoError(t, storeOn(table).Put(t.Context(), large("a")))
	requireValue(t, storeOn(table), large("a"))
}

func TestAFailedPartKeepsTheOldValue(t *testing.T) {
	table := storetest.NewDynamo()
	require.NoError(t, storeOn(table).Put(t.Context(), large("a")))
	table.LoseAnswer = func(written storetest.Record) bool { return strings.HasSuffix(written[deployment.SortKey].S, "1") }
	require.ErrorContains(t, storeOn(table).Put(t.Context(), large("b")), "InternalServerError")
	requireValue(t, storeOn(table), large("a"))
}

func TestDamageIsNamed(t *testing.T) {
	table := storetest.NewDynamo()
	require.NoError(t, storeOn(table).Put(t.Context(), large("a")))
	_, err := storeOn(storetest.NewDynamo(table.Records()[:2]...)).Get(t.Context(), key)
	require.ErrorContains(t, err, "it has 1 of its 2 parts")

	foreign := storetest.Record{deployment.PartitionKey: {S: "p"}, deployment.SortKey: {S: "#a"}}
	_, err = storeOn(storetest.NewDynamo(foreign)).Get(t.Context(), key)
	require.ErrorContains(t, err, "clustersweep did not write it")
}
