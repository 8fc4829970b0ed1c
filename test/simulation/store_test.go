package simulation

import (
	"context"
	"errors"

	"github.com/clustersweep/clustersweep/shared/ledger"
)

var errLedger = errors.New("the ledger did not answer")

// faultyStore gives the ledger's calls their faults, and shows the audit what was really written.
type faultyStore struct{ ledger.Store }

func (s faultyStore) Get(ctx context.Context, key ledger.Key) (ledger.Item, error) {
	if _, err := approach(ctx, key, false); err != nil {
		return ledger.Item{}, err
	}
	return s.Store.Get(ctx, key)
}

func (s faultyStore) List(ctx context.Context, partition, from, before string) ([]ledger.Item, error) {
	if _, err := approach(ctx, ledger.Key{Partition: partition}, false); err != nil {
		return nil, err
	}
	return s.Store.List(ctx, partition, from, before)
}

func (s faultyStore) Put(ctx context.Context, items ...ledger.Item) error {
	return write(ctx, items, func() error { return s.Store.Put(ctx, items...) })
}

func (s faultyStore) Swap(ctx context.Context, items ...ledger.Item) error {
	return write(ctx, items, func() error { return s.Store.Swap(ctx, items...) })
}

func (s faultyStore) Delete(ctx context.Context, key ledger.Key, version int64) error {
	return write(ctx, []ledger.Item{{Key: key}}, func() error { return s.Store.Delete(ctx, key, version) })
}

// approach leaves the sort key out of the luck, since some are random.
func approach(ctx context.Context, key ledger.Key, writes bool) (luck dice, err error) {
	p := processOf(ctx)
	if p == nil {
		return luck, nil
	}
	p.baton.await(ctx)
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.alive(writes) {
		return luck, errDead
	}
	if luck = p.luck(key.Partition); luck.strikes(p.weather.LedgerFault) {
		p.tell("%s: the ledger fails for %s", p, key.Partition)
		return luck, errLedger
	}
	return luck, nil
}

func write(ctx context.Context, items []ledger.Item, store func() error) error {
	p := processOf(ctx)
	if p == nil || len(items) == 0 {
		return store()
	}
	luck, err := approach(ctx, items[0].Key, true)
	if err != nil {
		return err
	}
	// Changing over between a read and its conditional write is what makes a conflict.
	p.baton.offer(ctx, luck)
	if err := store(); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, item := range items {
		p.auditLedger(item)
	}
	if luck.strikes(p.weather.LedgerFault) {
		p.tell("%s: the ledger's answer is lost for %s", p, items[0].Partition)
		return errLedger
	}
	return nil
}
