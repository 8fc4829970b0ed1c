package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	// Under contention somebody always wins, so this bounds only a faulty store.
	maxConflicts = 200
	// For more records than this, one listing is usually the cheaper way.
	fetchedSingly = 8
)

// ErrUnchanged, returned by the function given to Update, skips the write without failing.
var ErrUnchanged = errors.New("nothing to write")

// Expirer is a record that the store may drop after a time.
type Expirer interface{ Expires() time.Time }

// Table holds one type of record, as JSON, in one partition.
type Table[T any] struct {
	store     Store
	partition string
}

// Row is a record with its place.
type Row[T any] struct {
	Key     string
	Version int64
	Value   T
}

// newTable names a table of one account or, with no account, of the whole ledger.
func newTable[T any](l *Ledger, name, account string) Table[T] {
	return Table[T]{store: l.store, partition: name + "#" + account}
}

// Get returns the zero record, with Version 0, if there is none.
func (t Table[T]) Get(ctx context.Context, key string) (Row[T], error) {
	item, err := t.store.Get(ctx, Key{t.partition, key})
	if err != nil {
		return Row[T]{}, err
	}
	item.Sort = key
	return t.decode(item)
}

// List returns the records with from <= key < before, in order. An empty bound is open.
func (t Table[T]) List(ctx context.Context, from, before string) ([]Row[T], error) {
	items, err := t.store.List(ctx, t.partition, from, before)
	if err != nil {
		return nil, err
	}
	rows := make([]Row[T], len(items))
	for i, item := range items {
		if rows[i], err = t.decode(item); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// All returns every record by key.
func (t Table[T]) All(ctx context.Context) (map[string]T, error) {
	rows, err := t.List(ctx, "", "")
	all := make(map[string]T, len(rows))
	for _, row := range rows {
		all[row.Key] = row.Value
	}
	return all, err
}

// Some returns those of the named records that exist. A few are fetched singly, so that their cost does not grow with the table.
func (t Table[T]) Some(ctx context.Context, keys []string) (rows []Row[T], err error) {
	wanted := map[string]bool{}
	for _, key := range keys {
		wanted[key] = true
	}
	if len(wanted) > fetchedSingly {
		rows, err = t.List(ctx, "", "")
		return slices.DeleteFunc(rows, func(row Row[T]) bool { return !wanted[row.Key] }), err
	}
	for key := range wanted {
		if row, err := t.Get(ctx, key); err != nil {
			return nil, err
		} else if row.Version != 0 {
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// Put writes a record, whatever was there.
func (t Table[T]) Put(ctx context.Context, key string, value T) error {
	item, err := t.encode(Row[T]{Key: key, Value: value})
	if err != nil {
		return err
	}
	return t.store.Put(ctx, item)
}

// Swap writes rows that have not changed since they were read, as Store.Swap does.
func (t Table[T]) Swap(ctx context.Context, rows ...Row[T]) (err error) {
	if len(rows) == 0 {
		return nil
	}
	items := make([]Item, len(rows))
	for i, row := range rows {
		if items[i], err = t.encode(row); err != nil {
			return err
		}
	}
	return t.store.Swap(ctx, items...)
}

// Update changes a record atomically, starting from the zero record if there is none. change may run more than once.
func (t Table[T]) Update(ctx context.Context, key string, change func(*T) error) error {
	return untilNoConflict(func() error {
		row, err := t.Get(ctx, key)
		if err != nil {
			return err
		}
		if err := change(&row.Value); errors.Is(err, ErrUnchanged) {
			return nil
		} else if err != nil {
			return err
		}
		return t.Swap(ctx, row)
	})
}

// Delete removes a record; with a version other than 0, only if that is still the stored one.
func (t Table[T]) Delete(ctx context.Context, key string, version int64) error {
	return t.store.Delete(ctx, Key{t.partition, key}, version)
}

func untilNoConflict(attempt func() error) error {
	err := attempt()
	for conflicts := 0; errors.Is(err, ErrConflict) && conflicts < maxConflicts; conflicts++ {
		err = attempt()
	}
	return err
}

func (t Table[T]) encode(row Row[T]) (Item, error) {
	data, err := json.Marshal(row.Value)
	item := Item{Key: Key{t.partition, row.Key}, Value: data, Version: row.Version}
	if expirer, ok := any(row.Value).(Expirer); ok {
		item.Expires = expirer.Expires()
	}
	return item, err
}

func (t Table[T]) decode(item Item) (Row[T], error) {
	row := Row[T]{Key: item.Sort, Version: item.Version}
	if item.Version == 0 {
		return row, nil
	}
	if err := json.Unmarshal(item.Value, &row.Value); err != nil {
		return row, fmt.Errorf("ledger record %s %s is damaged: %w", t.partition, item.Sort, err)
	}
	return row, nil
}
