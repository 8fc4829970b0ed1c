package boltstore

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// withRoomFor makes writes fail beyond a file size, as they do on a full disk.
func withRoomFor(t *testing.T, size int64, do func()) {
	var usual syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(size), Max: usual.Max}))
	defer func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }()
	do()
}

func TestALedgerWorksAgainOnceThereIsRoom(t *testing.T) {
	const alone = "CLUSTERSWEEP_TEST_ALONE"
	if os.Getenv(alone) == "" { // The limit would also hit the log that go test has this process write.
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
		child.Env = append(os.Environ(), alone+"=1")
		output, err := child.CombinedOutput()
		require.NoError(t, err, string(output))
		return
	}
	dir := t.TempDir()
	var err error
	withRoomFor(t, int64(2*os.Getpagesize()), func() { _, err = Open(dir) })
	require.Error(t, err)

	store, large := open(t, dir), item("large")
	require.NoError(t, store.Put(t.Context(), item("small")))
	large.Value = make([]byte, 1<<20)
	withRoomFor(t, store.size(), func() { err = store.Put(t.Context(), large) })
	require.Error(t, err)

	items, err := store.List(t.Context(), "p", "", "")
	require.NoError(t, err)
	assert.Len(t, items, 1)
	require.NoError(t, store.Put(t.Context(), large))
}
