// Package storetest holds the contract that every ledger.Store must meet.
package storetest

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/clustersweep/clustersweep/shared/ledger"
)

// Run tests the contract. open returns an empty store.
func Run(t *testing.T, open func(*testing.T) ledger.Store) {
	for name, test := range map[string]func(subject){
		"an item comes back as written":         subject.roundTrip,
		"lists are ordered and bounded":         subject.lists,
		"long lists are complete":               subject.longList,
		"swap needs the stored version":         subject.swaps,
		"delete honours a version":              subject.deletes,
		"a version is not reused":               subject.freshVersions,
		"one of many concurrent swaps wins":     subject.oneWinner,
		"values may be of any size":             subject.largeValues,
		"a large value is never seen in halves": subject.atomicLargeValues,
		"an ended context writes nothing":       subject.cancelled,
	} {
		t.Run(name, func(t *testing.T) { test(subject{t, open(t)}) })
	}
}

type subject struct {
	*testing.T
	store ledger.Store
}

func key(sort string) ledger.Key { return ledger.Key{Partition: "p", Sort: sort} }

func item(sort, value string, version int64) ledger.Item {
	return ledger.Item{Key: key(sort), Value: []byte(value), Version: version}
}

// noise does not compress.
func noise(size int) string {
	var out bytes.Buffer
	for out.Len() < size {
		out.WriteString(rand.Text())
	}
	return out.String()[:size]
}

func (s subject) get(sort string) ledger.Item {
	found, err := s.store.Get(s.Context(), key(sort))
	require.NoError(s, err)
	return found
}

func (s subject) put(items ...ledger.Item) { require.NoError(s, s.store.Put(s.Context(), items...)) }

func (s subject) keys(from, before string) (sorts []string) {
	items, err := s.store.List(s.Context(), "p", from, before)
	require.NoError(s, err)
	for _, found := range items {
		sorts = append(sorts, found.Sort)
	}
	return sorts
}

func (s subject) roundTrip() {
	assert.Zero(s, s.get("a").Version)
	s.put()

	written := item("a", "\x00\xff é", 0)
	written.Expires = time.Date(2100, 1, 2, 3, 4, 5, 0, time.UTC)
	s.put(written, item("", "no key", 0), item("no value", "", 0))
	read := s.get("a")
	written.Version = read.Version
	assert.Equal(s, written, read)
	assert.NotZero(s, read.Version)
	assert.Equal(s, "no key", string(s.get("").Value))
	assert.Empty(s, s.get("no value").Value)
	assert.Zero(s, s.get("no value").Expires)

	read.Value[0] = 'x'
	assert.Zero(s, s.get("a").Value[0], "a reader must not be able to change the store")
}

func (s subject) lists() {
	assert.Empty(s, s.keys("", ""))
	for _, sort := range []string{"b", "é", "a b", "B", "a", "", "c"} {
		s.put(item(sort, sort, 0))
	}
	s.put(ledger.Item{Key: ledger.Key{Partition: "pa", Sort: "b"}}, ledger.Item{Key: ledger.Key{Partition: "o", Sort: "b"}})

	assert.Equal(s, []string{"", "B", "a", "a b", "b", "c", "é"}, s.keys("", ""))
	assert.Equal(s, []string{"b", "c", "é"}, s.keys("b", ""))
	assert.Equal(s, []string{"", "B"}, s.keys("", "a"))
	assert.Equal(s, []string{"a", "a b"}, s.keys("a", "b"))
	assert.Empty(s, s.keys("b", "b"))
	assert.Empty(s, s.keys("c", "a"))
}

func (s subject) longList() {
	var items []ledger.Item
	var want []string
	for i := range 60 {
		want = append(want, fmt.Sprintf("%03d", i))
		items = append(items, item(want[i], noise(40_000), 0))
	}
	s.put(items...)
	assert.Equal(s, want, s.keys("", ""))
}

func (s subject) swaps() {
	ctx := s.Context()
	require.ErrorIs(s, s.store.Swap(ctx, item("a", "absent", 7)), ledger.ErrConflict)
	require.NoError(s, s.store.Swap(ctx, item("a", "first", 0), item("b", "other", 0)))
	require.ErrorIs(s, s.store.Swap(ctx, item("c", "new", 0), item("a", "again", 0)), ledger.ErrConflict)

	first := s.get("a")
	assert.Equal(s, "first", string(first.Value))
	require.NoError(s, s.store.Swap(ctx, item("a", "second", first.Version)))
	require.ErrorIs(s, s.store.Swap(ctx, item("a", "stale", first.Version)), ledger.ErrConflict)
	assert.Equal(s, "second", string(s.get("a").Value))
	assert.Equal(s, "other", string(s.get("b").Value))
}

func (s subject) deletes() {
	ctx := s.Context()
	require.NoError(s, s.store.Delete(ctx, key("a"), 0))
	require.ErrorIs(s, s.store.Delete(ctx, key("a"), 7), ledger.ErrConflict)

	s.put(item("a", "first", 0), item("b", "other", 0))
	stale := s.get("a").Version
	s.put(item("a", "second", 0))
	require.ErrorIs(s, s.store.Delete(ctx, key("a"), stale), ledger.ErrConflict)
	assert.Equal(s, []string{"a", "b"}, s.keys("", ""))
	require.NoError(s, s.store.Delete(ctx, key("a"), s.get("a").Version))
	require.NoError(s, s.store.Delete(ctx, key("b"), 0))
	assert.Empty(s, s.keys("", ""))
}

func (s subject) freshVersions() {
	s.put(item("a", "same", 0))
	old := s.get("a").Version
	require.NoError(s, s.store.Delete(s.Context(), key("a"), 0))
	s.put(item("a", "same", old))
	assert.NotEqual(s, old, s.get("a").Version)
}

func (s subject) oneWinner() {
	var wins atomic.Int32
	var writers errgroup.Group
	for range 16 {
		writers.Go(func() error {
			err := s.store.Swap(s.Context(), item("a", "mine", 0))
			if err == nil {
				wins.Add(1)
			} else if errors.Is(err, ledger.ErrConflict) {
				return nil
			}
			return err
		})
	}
	require.NoError(s, writers.Wait())
	assert.EqualValues(s, 1, wins.Load())
}

func (s subject) largeValues() {
	ctx := s.Context()
	for _, size := range []int{409_600, 10, 4_500_000, 700_000} {
		value := noise(size)
		require.NoError(s, s.store.Swap(ctx, item("a", value, s.get("a").Version)))
		require.ErrorIs(s, s.store.Swap(ctx, item("a", noise(500_000), 0)), ledger.ErrConflict)

		listed, err := s.store.List(ctx, "p", "", "")
		require.NoError(s, err)
		require.Len(s, listed, 1)
		assert.True(s, bytes.Equal([]byte(value), listed[0].Value), "a value of %d bytes changed", size)
	}
	require.NoError(s, s.store.Delete(ctx, key("a"), 0))
	assert.Zero(s, s.get("a").Version)
}

func (s subject) atomicLargeValues() {
	values := []string{noise(500_000), noise(500_000)}
	s.put(item("a", values[0], 0))
	var users errgroup.Group
	for i := range 6 {
		users.Go(func() error {
			if err := s.store.Put(s.Context(), item("a", values[i%2], 0)); err != nil {
				return err
			}
			read, err := s.store.Get(s.Context(), key("a"))
			if err == nil && string(read.Value) != values[0] && string(read.Value) != values[1] {
				return errors.New("read a value that nobody wrote")
			}
			return err
		})
	}
	require.NoError(s, users.Wait())
}

func (s subject) cancelled() {
	ctx, cancel := context.WithCancel(s.Context())
	cancel()
	require.ErrorIs(s, s.store.Put(ctx, item("a", "late", 0)), context.Canceled)
	assert.Zero(s, s.get("a").Version)
}
