package ledger

import (
	"context"
	"fmt"
	"time"
)

// FormatVersion is the layout of the records that this release reads and writes.
const FormatVersion = 1

// Ledger gives typed access to a Store.
type Ledger struct{ store Store }

type format struct {
	Version int `json:"version"`
}

// Open stamps a new store with the format version, and refuses one that a later release wrote.
func Open(ctx context.Context, store Store) (*Ledger, error) {
	l := &Ledger{store: store}
	err := newTable[format](l, "format", "").Update(ctx, "version", func(f *format) error {
		switch {
		case f.Version > FormatVersion:
			return fmt.Errorf("the ledger has format %d and this release knows only format %d; upgrade clustersweep",
				f.Version, FormatVersion)
		case f.Version == FormatVersion:
			return ErrUnchanged
		}
		f.Version = FormatVersion
		return nil
	})
	if err != nil {
		return nil, err
	}
	return l, nil
}

// TimeKey is a key prefix that sorts by time.
func TimeKey(t time.Time) string { return t.UTC().Format("20060102T150405.000000000Z") }
