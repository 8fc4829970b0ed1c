// Package memstore keeps a ledger in memory, for the demo and for tests.
package memstore

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/clustersweep/clustersweep/shared/ledger"
)

// Store implements ledger.Store. It never drops expired items.
type Store struct {
	mu         sync.Mutex
	partitions map[string][]ledger.Item // each in order
	writes     int64
}

// New returns an empty store.
func New() *Store { return &Store{partitions: map[string][]ledger.Item{}} }

// Get implements ledger.Store.
func (s *Store) Get(ctx context.Context, key ledger.Key) (item ledger.Item, err error) {
	err = s.locked(ctx, func() error {
		item = detached(s.stored(key))
		return nil
	})
	return item, err
}

// List implements ledger.Store.
func (s *Store) List(ctx context.Context, partition, from, before string) (items []ledger.Item, err error) {
	err = s.locked(ctx, func() error {
		first, _ := s.find(ledger.Key{Partition: partition, Sort: from})
		for _, item := range s.partitions[partition][first:] {
			if before != "" && item.Sort >= before {
				break
			}
			items = append(items, detached(item))
		}
		return nil
	})
	return items, err
}

// Put implements ledger.Store.
func (s *Store) Put(ctx context.Context, items ...ledger.Item) error {
	return s.locked(ctx, func() error {
		for _, item := range items {
			s.write(item)
		}
		return nil
	})
}

// Swap implements ledger.Store. Like DynamoDB, it writes the items that do not conflict.
func (s *Store) Swap(ctx context.Context, items ...ledger.Item) error {
	return s.locked(ctx, func() (err error) {
		for _, item := range items {
			if s.stored(item.Key).Version == item.Version {
				s.write(item)
			} else {
				err = ledger.ErrConflict
			}
		}
		return err
	})
}

// Delete implements ledger.Store.
func (s *Store) Delete(ctx context.Context, key ledger.Key, version int64) error {
	return s.locked(ctx, func() error {
		if version != 0 && s.stored(key).Version != version {
			return ledger.ErrConflict
		}
		if at, found := s.find(key); found {
			s.partitions[key.Partition] = slices.Delete(s.partitions[key.Partition], at, at+1)
		}
		return nil
	})
}

func (s *Store) locked(ctx context.Context, do func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return do()
}

func (s *Store) find(key ledger.Key) (int, bool) {
	return slices.BinarySearchFunc(s.partitions[key.Partition], key.Sort, func(item ledger.Item, sort string) int {
		return strings.Compare(item.Sort, sort)
	})
}

func (s *Store) stored(key ledger.Key) ledger.Item {
	if at, found := s.find(key); found {
		return s.partitions[key.Partition][at]
	}
	return ledger.Item{Key: key}
}

func (s *Store) write(item ledger.Item) {
	s.writes++
	item.Version = s.writes
	if at, found := s.find(item.Key); found {
		s.partitions[item.Partition][at] = detached(item)
	} else {
		s.partitions[item.Partition] = slices.Insert(s.partitions[item.Partition], at, detached(item))
	}
}

func detached(item ledger.Item) ledger.Item {
	item.Value = slices.Clone(item.Value)
	return item
}
