// Package dynamostore keeps a ledger in a DynamoDB table.
package dynamostore

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"golang.org/x/sync/errgroup"

	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/ledger"
)

// Store implements ledger.Store.
type Store struct {
	client *dynamodb.Client
	table  *string
}

// New makes no call.
func New(client *dynamodb.Client, table string) *Store { return &Store{client, &table} }

// Get implements ledger.Store.
func (s *Store) Get(ctx context.Context, key ledger.Key) (ledger.Item, error) {
	head, err := s.getRow(ctx, key)
	if err != nil {
		return ledger.Item{}, err
	}
	return s.assemble(ctx, head)
}

// List implements ledger.Store.
func (s *Store) List(ctx context.Context, partition, from, before string) ([]ledger.Item, error) {
	heads, err := s.query(ctx, partition, from, before)
	if err != nil {
		return nil, err
	}
	items := make([]ledger.Item, 0, len(heads))
	for _, head := range heads {
		item, err := s.assemble(ctx, head)
		if err != nil {
			return nil, err
		}
		if item.Version != 0 {
			items = append(items, item)
		}
	}
	return items, nil
}

// Put implements ledger.Store.
func (s *Store) Put(ctx context.Context, items ...ledger.Item) error {
	return inParallel(items, func(item ledger.Item) error {
		if len(item.Value) > partSize {
			return s.putLarge(ctx, item)
		}
		return s.write(ctx, item, unconditionally)
	})
}

// Swap implements ledger.Store.
func (s *Store) Swap(ctx context.Context, items ...ledger.Item) error {
	return inParallel(items, func(item ledger.Item) error { return s.write(ctx, item, ifUnchanged) })
}

// Delete implements ledger.Store.
func (s *Store) Delete(ctx context.Context, key ledger.Key, version int64) error {
	input := &dynamodb.DeleteItemInput{TableName: s.table, Key: encodeKey(key), ReturnValues: types.ReturnValueAllOld}
	if version != 0 {
		input.ConditionExpression = aws.String("#version = :old")
		input.ExpressionAttributeNames = map[string]string{"#version": versionKey}
		input.ExpressionAttributeValues = attributes{":old": number(version)}
	}
	out, err := s.client.DeleteItem(ctx, input)
	if err != nil {
		return asConflict(err)
	}
	s.dropReplaced(ctx, out.Attributes, 0)
	return nil
}

func (s *Store) getRow(ctx context.Context, key ledger.Key) (row, error) {
	out, err := s.client.GetItem(ctx, &dynamodb.GetItemInput{TableName: s.table, Key: encodeKey(key), ConsistentRead: aws.Bool(true)})
	if err != nil {
		return row{}, err
	}
	if len(out.Item) == 0 {
		return row{Item: ledger.Item{Key: key}}, nil
	}
	return decodeRow(out.Item)
}

func (s *Store) query(ctx context.Context, partition, from, before string) (rows []row, err error) {
	condition, values := "#pk = :pk AND #sk >= :from", attributes{":pk": text(partition), ":from": text(sortPrefix + from)}
	if before != "" {
		if from >= before {
			return nil, nil
		}
		condition, values[":before"] = "#pk = :pk AND #sk BETWEEN :from AND :before", text(sortPrefix+before)
	}
	pages := dynamodb.NewQueryPaginator(s.client, &dynamodb.QueryInput{
		TableName: s.table, ConsistentRead: aws.Bool(true), KeyConditionExpression: &condition, ExpressionAttributeValues: values,
		ExpressionAttributeNames: map[string]string{"#pk": deployment.PartitionKey, "#sk": deployment.SortKey},
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, stored := range page.Items {
			found, err := decodeRow(stored)
			if err != nil {
				return nil, err
			}
			if before == "" || found.Sort < before { // BETWEEN includes its end
				rows = append(rows, found)
			}
		}
	}
	return rows, nil
}

// A guard sets the condition under which a new version replaces an old one.
type guard func(input *dynamodb.PutItemInput, old, fresh int64)

func unconditionally(*dynamodb.PutItemInput, int64, int64) {}

// ifUnchanged accepts the new version too: the SDK repeats a write whose answer was lost, and that is no conflict.
func ifUnchanged(input *dynamodb.PutItemInput, old, fresh int64) {
	input.ExpressionAttributeNames = map[string]string{"#version": versionKey}
	input.ExpressionAttributeValues = attributes{":new": number(fresh)}
	input.ConditionExpression = aws.String("attribute_not_exists(#version) OR #version = :new")
	if old != 0 {
		input.ExpressionAttributeValues[":old"] = number(old)
		input.ConditionExpression = aws.String("#version = :old OR #version = :new")
	}
}

func (s *Store) write(ctx context.Context, item ledger.Item, guard guard) error {
	head, parts := split(item, newVersion())
	if err := s.writeParts(ctx, parts); err != nil {
		s.dropParts(ctx, head)
		return err
	}
	input := &dynamodb.PutItemInput{TableName: s.table, Item: head.encode(), ReturnValues: types.ReturnValueAllOld}
	guard(input, item.Version, head.Version)
	out, err := s.client.PutItem(ctx, input)
	switch err = asConflict(err); {
	case err == nil:
		s.dropReplaced(ctx, out.Attributes, head.Version)
	case errors.Is(err, ledger.ErrConflict):
		s.dropParts(ctx, head) // after any other error the head may have been written
	}
	return err
}

func asConflict(err error) error {
	if _, refused := errors.AsType[*types.ConditionalCheckFailedException](err); refused {
		return ledger.ErrConflict
	}
	return err
}

// inParallel reports a conflict only if nothing worse happened, since callers retry on one.
func inParallel[T any](all []T, do func(T) error) error {
	if len(all) == 1 { // A new goroutine would have to grow its stack to the SDK's depth.
		return do(all[0])
	}
	var writers errgroup.Group
	var conflict atomic.Bool
	writers.SetLimit(ledger.WritesAtOnce)
	for _, one := range all {
		writers.Go(func() error {
			err := do(one)
			if errors.Is(err, ledger.ErrConflict) {
				conflict.Store(true)
				return nil
			}
			return err
		})
	}
	if err := writers.Wait(); err != nil {
		return err
	}
	if conflict.Load() {
		return ledger.ErrConflict
	}
	return nil
}
