// Package ledger is what clustersweep remembers: sightings, holds, the journal, the cap, due checks and alert state.
// Its logic is written once, over a small Store that DynamoDB and an embedded database both implement.
package ledger

import (
	"context"
	"errors"
	"time"
)

// WritesAtOnce bounds the writes that one caller has in flight.
const WritesAtOnce = 16

// ErrConflict means that an item changed between its reading and a conditional write.
var ErrConflict = errors.New("the ledger item changed meanwhile")

// Key addresses an item. Items of one partition are ordered by Sort, byte by byte.
type Key struct {
	Partition string
	Sort      string
}

// Item is a stored value, of any size.
type Item struct {
	Key
	Value []byte
	// Version is set by the store, and differs after every write. It is 0 for an item that does not exist.
	Version int64
	// Expires, if set, is when the store may drop the item. It can stay readable for longer.
	Expires time.Time
}

// Store is durable, strongly consistent, and safe for concurrent use by several processes.
type Store interface {
	// Get returns an item with Version 0 if there is none.
	Get(ctx context.Context, key Key) (Item, error)
	// List returns a partition's items with from <= Sort < before, in order. An empty bound is open.
	List(ctx context.Context, partition, from, before string) ([]Item, error)
	// Put writes the items whatever their Version.
	Put(ctx context.Context, items ...Item) error
	// Swap writes each item if the stored Version equals the item's. After ErrConflict,
	// any of the other items may or may not have been written.
	Swap(ctx context.Context, items ...Item) error
	// Delete removes an item. A version other than 0 must be the stored one, or the result is ErrConflict.
	Delete(ctx context.Context, key Key, version int64) error
}
