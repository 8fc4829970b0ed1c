// Package boltstore keeps a ledger in one bbolt file on the local disk.
package boltstore

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/clustersweep/clustersweep/shared/ledger"
)

// A record is the item's version and expiry in Unix seconds, eight bytes each, and then its value.
const headerSize = 16

var errShortRecord = errors.New("the ledger holds a damaged record")

// Get implements ledger.Store.
func (s *Store) Get(ctx context.Context, key ledger.Key) (item ledger.Item, err error) {
	err = s.read(ctx, func(items *bolt.Bucket) (err error) {
		item, err = decode(key, items.Get(flatten(key)))
		return err
	})
	return item, err
}

// List implements ledger.Store.
func (s *Store) List(ctx context.Context, partition, from, before string) (found []ledger.Item, err error) {
	prefix, first := flatten(ledger.Key{Partition: partition}), flatten(ledger.Key{Partition: partition, Sort: from})
	err = s.read(ctx, func(items *bolt.Bucket) error {
		cursor := items.Cursor()
		for flat, record := cursor.Seek(first); bytes.HasPrefix(flat, prefix); flat, record = cursor.Next() {
			key := ledger.Key{Partition: partition, Sort: string(flat[len(prefix):])}
			if before != "" && key.Sort >= before {
				break
			}
			item, err := decode(key, record)
			if err != nil {
				return err
			}
			found = append(found, item)
		}
		return nil
	})
	return found, err
}

// Put implements ledger.Store.
func (s *Store) Put(ctx context.Context, batch ...ledger.Item) error {
	return s.write(ctx, func(items *bolt.Bucket) error { return putAll(items, batch) })
}

// Swap implements ledger.Store.
func (s *Store) Swap(ctx context.Context, batch ...ledger.Item) error {
	return s.write(ctx, func(items *bolt.Bucket) error {
		for _, item := range batch {
			if err := requireVersion(items, item.Key, item.Version); err != nil {
				return err
			}
		}
		return putAll(items, batch)
	})
}

// Delete implements ledger.Store.
func (s *Store) Delete(ctx context.Context, key ledger.Key, version int64) error {
	return s.write(ctx, func(items *bolt.Bucket) error {
		if version != 0 {
			if err := requireVersion(items, key, version); err != nil {
				return err
			}
		}
		return items.Delete(flatten(key))
	})
}

// DropExpired does what DynamoDB's time to live does by itself. It writes only if something has expired.
func (s *Store) DropExpired(ctx context.Context, now time.Time) error {
	var keys [][]byte
	err := s.read(ctx, func(items *bolt.Bucket) error {
		return items.ForEach(func(flat, record []byte) error {
			if expired(record, now) {
				keys = append(keys, slices.Clone(flat))
			}
			return nil
		})
	})
	if err != nil || len(keys) == 0 {
		return err
	}
	return s.write(ctx, func(items *bolt.Bucket) (err error) {
		for _, flat := range keys {
			if expired(items.Get(flat), now) {
				err = errors.Join(err, items.Delete(flat))
			}
		}
		return err
	})
}

func requireVersion(items *bolt.Bucket, key ledger.Key, version int64) error {
	stored, err := decode(key, items.Get(flatten(key)))
	if err == nil && stored.Version != version {
		return ledger.ErrConflict
	}
	return err
}

func putAll(items *bolt.Bucket, batch []ledger.Item) error {
	for _, item := range batch {
		version, err := items.NextSequence()
		if err != nil {
			return err
		}
		if err := items.Put(flatten(item.Key), encode(item, version)); err != nil {
			return err
		}
	}
	return nil
}

func flatten(key ledger.Key) []byte { return []byte(key.Partition + "\x00" + key.Sort) }

func encode(item ledger.Item, version uint64) []byte {
	record := make([]byte, headerSize, headerSize+len(item.Value))
	binary.BigEndian.PutUint64(record, version)
	if !item.Expires.IsZero() {
		binary.BigEndian.PutUint64(record[8:], uint64(item.Expires.Unix())) //nolint:gosec // expiry converts it back.
	}
	return append(record, item.Value...)
}

func decode(key ledger.Key, record []byte) (ledger.Item, error) {
	if record == nil {
		return ledger.Item{Key: key}, nil
	}
	if len(record) < headerSize {
		return ledger.Item{}, errShortRecord
	}
	version := int64(binary.BigEndian.Uint64(record)) //nolint:gosec // It counts writes.
	return ledger.Item{Key: key, Value: slices.Clone(record[headerSize:]), Version: version, Expires: expiry(record)}, nil
}

func expiry(record []byte) time.Time {
	if seconds := binary.BigEndian.Uint64(record[8:]); seconds != 0 {
		return time.Unix(int64(seconds), 0).UTC() //nolint:gosec // encode converted it from an int64.
	}
	return time.Time{}
}

func expired(record []byte, now time.Time) bool {
	return len(record) >= headerSize && !expiry(record).IsZero() && expiry(record).Before(now)
}
