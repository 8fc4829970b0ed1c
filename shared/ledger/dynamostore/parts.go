package dynamostore

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/clustersweep/clustersweep/shared/ledger"
)

// A value too large for one item is written in parts, to a partition named after its version, and
// only then is its head written. That one write makes the change, so it is atomic at any size.
const (
	// partSize leaves room for the keys within DynamoDB's 400 KB, even where an emulator counts the value as base64.
	partSize = 290_000
	// DynamoDB drops expired items late and in any order, and a head must go before its parts.
	partsOutliveHead = 30 * 24 * time.Hour
)

func (r row) partKey(index int64) ledger.Key {
	return ledger.Key{Partition: fmt.Sprintf("part#%d", r.Version), Sort: fmt.Sprintf("%06d", index)}
}

func split(item ledger.Item, version int64) (head row, parts []row) {
	head = row{Item: item}
	head.Version = version
	if len(item.Value) <= partSize {
		return head, nil
	}
	head.Value = nil
	for value := range slices.Chunk(item.Value, partSize) {
		part := ledger.Item{Key: head.partKey(head.parts), Value: value, Version: version}
		if !item.Expires.IsZero() {
			part.Expires = item.Expires.Add(partsOutliveHead)
		}
		parts = append(parts, row{Item: part})
		head.parts++
	}
	return head, parts
}

func (s *Store) writeParts(ctx context.Context, parts []row) error {
	return inParallel(parts, func(part row) error {
		_, err := s.client.PutItem(ctx, &dynamodb.PutItemInput{TableName: s.table, Item: part.encode()})
		return err
	})
}

// putLarge writes under a condition, or the SDK's repeat of a write could bring back a head
// that another writer has replaced, and whose parts it has dropped.
func (s *Store) putLarge(ctx context.Context, item ledger.Item) error {
	for {
		current, err := s.getRow(ctx, item.Key)
		if err != nil {
			return err
		}
		item.Version = current.Version
		if err := s.write(ctx, item, ifUnchanged); !errors.Is(err, ledger.ErrConflict) {
			return err
		}
	}
}

// assemble fetches a head's parts. If a writer has dropped them meanwhile, it takes that writer's item.
func (s *Store) assemble(ctx context.Context, head row) (ledger.Item, error) {
	for head.parts > 0 {
		parts, err := s.query(ctx, head.partKey(0).Partition, "", "")
		if err != nil {
			return ledger.Item{}, err
		}
		if int64(len(parts)) == head.parts {
			for _, part := range parts {
				head.Value = append(head.Value, part.Value...)
			}
			break
		}
		current, err := s.getRow(ctx, head.Key)
		if err != nil {
			return ledger.Item{}, err
		}
		if current.Version == head.Version {
			return ledger.Item{}, fmt.Errorf("ledger record %s %s is damaged: it has %d of its %d parts",
				head.Partition, head.Sort, len(parts), head.parts)
		}
		head = current
	}
	return head.Item, nil
}

// dropReplaced drops the parts of the item that a write displaced, unless the write displaced itself.
func (s *Store) dropReplaced(ctx context.Context, old attributes, written int64) {
	if version := numberOf(old[versionKey]); version != written {
		s.dropParts(ctx, row{Item: ledger.Item{Version: version}, parts: numberOf(old[partsKey])})
	}
}

// dropParts only warns of a failure: nothing reads these parts any more, and the caller's write stands.
func (s *Store) dropParts(ctx context.Context, head row) {
	for index := range head.parts {
		key := head.partKey(index)
		if _, err := s.client.DeleteItem(ctx, &dynamodb.DeleteItemInput{TableName: s.table, Key: encodeKey(key)}); err != nil {
			slog.WarnContext(ctx, "unused parts stay in the ledger's table", "partition", key.Partition, "error", err)
			return
		}
	}
}
