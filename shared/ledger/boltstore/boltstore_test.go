package boltstore

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/ledger/storetest"
)

func open(t testing.TB, dir string) *Store {
	store, err := Open(dir)
	require.NoError(t, err)
	return store
}

func item(sort string) ledger.Item {
	return ledger.Item{Key: ledger.Key{Partition: "p", Sort: sort}, Value: make([]byte, 600)}
}

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) ledger.Store { return open(t, t.TempDir()) })
}

func TestOnlyTheOwnerCanRead(t *testing.T) {
	store := open(t, filepath.Join(t.TempDir(), "new", "state"))
	for path, want := range map[string]fs.FileMode{store.Path(): 0o600, filepath.Dir(store.Path()): 0o700} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode().Perm(), path)
	}
}

// Each Store takes the file's lock for itself, just as another process would.
func TestStoresShareOneFile(t *testing.T) {
	dir := t.TempDir()
	var users errgroup.Group
	for user, store := range []*Store{open(t, dir), open(t, dir)} {
		for i := range 20 {
			users.Go(func() error { return store.Swap(t.Context(), item(fmt.Sprint(user, i))) })
		}
	}
	require.NoError(t, users.Wait())
	items, err := open(t, dir).List(t.Context(), "p", "", "")
	require.NoError(t, err)
	assert.Len(t, items, 40)
}

func TestDropExpired(t *testing.T) {
	store, now := open(t, t.TempDir()), time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	past, future := item("past"), item("future")
	past.Expires, future.Expires = now.Add(-time.Second), now.Add(time.Second)
	require.NoError(t, store.Put(t.Context(), past, future, item("lasting")))

	require.NoError(t, store.DropExpired(t.Context(), now))
	items, err := store.List(t.Context(), "p", "", "")
	require.NoError(t, err)
	require.Len(t, items, 2)
	assert.Equal(t, []string{"future", "lasting"}, []string{items[0].Sort, items[1].Sort})
}

func TestErrorsNameTheCause(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, FileName)
	require.NoError(t, os.WriteFile(path, []byte(strings.Repeat("not a database\n", 2000)), 0o600))
	_, err := Open(dir)
	require.ErrorContains(t, err, "is damaged or is not a ledger")

	_, err = Open(filepath.Join(path, "state"))
	require.ErrorContains(t, err, "choose a writable folder with --state")

	store := open(t, t.TempDir())
	require.ErrorContains(t, store.explain(&fs.PathError{Op: "write", Err: syscall.ENOSPC}), "is full")

	require.NoError(t, os.Remove(store.Path()))
	require.ErrorContains(t, store.Put(t.Context(), item("a")), "removed while in use")
}

func TestAFileThatWasCutShortIsNamedAndLeftAlone(t *testing.T) {
	store := open(t, t.TempDir())
	require.NoError(t, store.Put(t.Context(), item("a")))
	stump := int64(2 * os.Getpagesize())
	require.NoError(t, os.Truncate(store.Path(), stump))

	_, err := Open(filepath.Dir(store.Path()))
	require.ErrorContains(t, err, "is damaged")
	assert.Equal(t, stump, store.size())
}

func BenchmarkCleanupOf2000Writes(b *testing.B) {
	for b.Loop() {
		store := open(b, b.TempDir())
		var writers errgroup.Group
		writers.SetLimit(16)
		for i := range 2000 {
			writers.Go(func() error { return store.Put(b.Context(), item(fmt.Sprint(i))) })
		}
		require.NoError(b, writers.Wait())
	}
}
