package ledger

import (
	"context"
	"reflect"
	"strings"
)

// AnyTable is a Table of any record, for tests that go through them all.
type AnyTable interface {
	Name() string
	Partition() string
	// PutSample writes a record that fill has filled.
	PutSample(ctx context.Context, key string, fill func(reflect.Value)) error
	// Reread gives a record as this release would write it back.
	Reread(ctx context.Context, key string) ([]byte, error)
}

// Tables lists every table but the format's.
func (l *Ledger) Tables(account string) []AnyTable {
	return []AnyTable{
		l.Accounts(), l.budgets(), l.Checks(), l.DeathLooks(account), l.Exports(account), l.intentions(account), l.Journal(account),
		l.Members(), l.MissingLooks(account), l.Outbox(), l.Pauses(), l.Probes(), l.Protections(account), l.Recollections(),
		l.Repeats(), l.Reports(account), l.Routines(), l.setbacks(account), l.Sightings(account), l.Sweeps(), l.Told(account),
	}
}

func (t Table[T]) Partition() string { return t.partition }

func (t Table[T]) Name() string {
	name, _, _ := strings.Cut(t.partition, "#")
	return name
}

func (t Table[T]) PutSample(ctx context.Context, key string, fill func(reflect.Value)) error {
	var sample T
	fill(reflect.ValueOf(&sample).Elem())
	return t.Put(ctx, key, sample)
}

func (t Table[T]) Reread(ctx context.Context, key string) ([]byte, error) {
	row, err := t.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	item, err := t.encode(row)
	return item.Value, err
}
