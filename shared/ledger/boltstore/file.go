package boltstore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// FileName is the ledger's file in the state folder.
const FileName = "ledger.db"

const (
	itemsBucket = "items"
	lockTimeout = 30 * time.Second
	// firstPages is the size of a database that holds nothing yet.
	firstPages = 4
)

// Store implements ledger.Store. The file is open, and so locked, only during a transaction: other
// processes get their turn in between, and there is nothing to close.
type Store struct {
	path string
	turn chan struct{} // held by the goroutine that has the file open

	mu      sync.Mutex
	waiting []*operation
}

type operation struct {
	writes bool
	apply  func(items *bolt.Bucket) error
	result chan error
}

// Open uses the ledger in a state folder, and creates both, for their owner alone, if need be.
func Open(dir string) (*Store, error) {
	s := &Store{path: filepath.Join(dir, FileName), turn: make(chan struct{}, 1)}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, s.explain(err)
	}
	wasEmpty := s.size() == 0
	if err := s.withFile(ensureBucket); err != nil {
		// A disk that fills up during the first write leaves a stump, which bbolt could never open.
		if size := s.size(); wasEmpty && size > 0 && size < int64(firstPages*os.Getpagesize()) {
			err = errors.Join(err, os.Truncate(s.path, 0))
		}
		return nil, err
	}
	return s, nil
}

func (s *Store) size() int64 {
	if info, err := os.Stat(s.path); err == nil {
		return info.Size()
	}
	return 0
}

// Path is the ledger's file.
func (s *Store) Path() string { return s.path }

func ensureBucket(db *bolt.DB) error {
	exists := false
	err := db.View(func(tx *bolt.Tx) error {
		exists = tx.Bucket([]byte(itemsBucket)) != nil
		return nil
	})
	if err != nil || exists {
		return err
	}
	return db.Update(func(tx *bolt.Tx) error {
		_, err := tx.CreateBucket([]byte(itemsBucket))
		return err
	})
}

func (s *Store) read(ctx context.Context, apply func(*bolt.Bucket) error) error {
	return s.submit(ctx, &operation{apply: apply})
}

func (s *Store) write(ctx context.Context, apply func(*bolt.Bucket) error) error {
	return s.submit(ctx, &operation{writes: true, apply: apply})
}

// submit never waits for company, as bbolt's Batch does. Whatever arrives during one commit shares the next.
func (s *Store) submit(ctx context.Context, op *operation) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	op.result = make(chan error, 1)
	s.mu.Lock()
	s.waiting = append(s.waiting, op)
	s.mu.Unlock()

	select {
	case err := <-op.result:
		return err
	case s.turn <- struct{}{}:
		if len(op.result) == 0 {
			s.runWaiting()
		}
		<-s.turn
		return <-op.result
	}
}

func (s *Store) runWaiting() {
	s.mu.Lock()
	batch := s.waiting
	s.waiting = nil
	s.mu.Unlock()

	results := make([]error, len(batch))
	applyAll := func(tx *bolt.Tx) error {
		items := tx.Bucket([]byte(itemsBucket))
		if items == nil {
			return errors.New("it was removed while in use")
		}
		for i, op := range batch {
			results[i] = op.apply(items)
		}
		return nil
	}
	failure := s.withFile(func(db *bolt.DB) error {
		if slices.ContainsFunc(batch, func(op *operation) bool { return op.writes }) {
			return db.Update(applyAll)
		}
		return db.View(applyAll)
	})
	for i, op := range batch {
		if failure != nil {
			results[i] = failure
		}
		op.result <- results[i]
	}
}

func (s *Store) withFile(use func(*bolt.DB) error) (err error) {
	// bbolt panics on a damaged page, and faults on one beyond the end of a file that was cut short.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = s.explain(fmt.Errorf("%w: %v", bolterrors.ErrInvalid, cause))
		}
	}()
	db, err := bolt.Open(s.path, 0o600, &bolt.Options{Timeout: lockTimeout})
	if err != nil {
		return s.explain(err)
	}
	defer func() { err = errors.Join(err, s.explain(db.Close())) }()
	return s.explain(use(db))
}

func (s *Store) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return fmt.Errorf("the disk that holds the ledger %s is full; free some space: %w", s.path, err)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS), errors.Is(err, syscall.ENOTDIR):
		return fmt.Errorf("cannot write the ledger %s; choose a writable folder with --state: %w", s.path, err)
	case errors.Is(err, bolterrors.ErrTimeout):
		return fmt.Errorf("another program has held the ledger %s for %s: %w", s.path, lockTimeout, err)
	case errors.Is(err, bolterrors.ErrInvalid), errors.Is(err, bolterrors.ErrChecksum):
		return fmt.Errorf("%s is damaged or is not a ledger; restore it or move it aside: %w", s.path, err)
	}
	return fmt.Errorf("cannot use the ledger %s: %w", s.path, err)
}
