package handlers_test

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/ledger/memstore"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

const (
	callLatency = 50 * time.Millisecond
	// The stack allows 50 copies of remediate, but that many would wait for this machine's CPU rather than for AWS.
	workers = 10
)

// meteredStore counts as DynamoDB bills: an item read or written, and at least one for any request.
type meteredStore struct {
	ledger.Store
	reads, writes atomic.Int64
}

func (s *meteredStore) Get(ctx context.Context, key ledger.Key) (ledger.Item, error) {
	s.reads.Add(1)
	return s.Store.Get(ctx, key)
}

func (s *meteredStore) List(ctx context.Context, partition, from, before string) ([]ledger.Item, error) {
	items, err := s.Store.List(ctx, partition, from, before)
	s.reads.Add(int64(max(len(items), 1)))
	return items, err
}

func (s *meteredStore) Put(ctx context.Context, items ...ledger.Item) error {
	s.writes.Add(int64(len(items)))
	return s.Store.Put(ctx, items...)
}

func (s *meteredStore) Swap(ctx context.Context, items ...ledger.Item) error {
	s.writes.Add(int64(len(items)))
	return s.Store.Swap(ctx, items...)
}

func (s *meteredStore) Delete(ctx context.Context, key ledger.Key, version int64) error {
	s.writes.Add(1)
	return s.Store.Delete(ctx, key, version)
}

// fleet is an organization whose accounts have 17 regions and five running clusters each, and have been swept once.
type fleet struct {
	*world
	accounts []*sandbox.Account
	store    *meteredStore

	latency                  time.Duration
	awsCalls, iamCalls, busy atomic.Int64
}

func newFleet(tb testing.TB, size int) *fleet {
	tb.Helper()
	regions := []string{
		"us-east-1", "us-east-2", "us-west-1", "us-west-2", "ca-central-1", "sa-east-1", "eu-west-1", "eu-west-2", "eu-west-3",
		"eu-central-1", "eu-north-1", "ap-south-1", "ap-northeast-1", "ap-northeast-2", "ap-northeast-3", "ap-southeast-1", "ap-southeast-2",
	}
	f := &fleet{store: &meteredStore{Store: memstore.New()}, accounts: []*sandbox.Account{sandbox.New(regions...)}}
	for i := 1; i < size; i++ {
		f.accounts = append(f.accounts, f.accounts[0].Member(strconv.Itoa(500000000000+i), ciUnit))
	}
	for _, account := range f.accounts {
		for i, region := range regions[:5] {
			account.Install(sandbox.OpenShift, fmt.Sprintf("live%d-x7k2p", i), sandbox.In(region))
		}
		account.Before(f.meter)
	}
	f.world = deployIn(tb, f.accounts[0], f.store, enforce+organization)
	f.Watch = nil
	f.Invoke = func(ctx context.Context, _ string, run func(context.Context)) {
		start := time.Now()
		run(ctx)
		f.busy.Add(int64(time.Since(start)))
	}
	f.sweep(false)
	for _, counter := range []*atomic.Int64{&f.awsCalls, &f.iamCalls, &f.busy, &f.store.reads, &f.store.writes} {
		counter.Store(0)
	}
	return f
}

func (f *fleet) meter(call *sandbox.Call) error {
	if f.awsCalls.Add(1); call.Service == "IAM" {
		f.iamCalls.Add(1)
	}
	time.Sleep(f.latency)
	return nil
}

// sweep runs one hourly sweep, in which each account may have an orphaned profile to remove.
func (f *fleet) sweep(withOrphan bool) {
	f.aws.Advance(time.Hour)
	for _, account := range f.accounts {
		if account.ForgetCalls(); withOrphan {
			orphans(account, 1)
		}
	}
	f.Enqueue(deployment.Schedule, []byte(`{"task":"sweep"}`))
	f.Step(f.t.Context())
	var running sync.WaitGroup
	for range workers {
		running.Go(func() { f.Drain(f.t.Context()) })
	}
	running.Wait()
	require.Zero(f.t, f.Waiting())
	for _, account := range f.accounts {
		require.Len(f.t, account.All(snapshot.KindProfile), 10)
	}
}

func TestAnAccountsShareDoesNotGrowWithTheOrganization(t *testing.T) {
	small, large := newFleet(t, 2), newFleet(t, 8)
	small.sweep(true)
	large.sweep(true)
	assert.Equal(t, small.iamCalls.Load()*4, large.iamCalls.Load())
	assert.InEpsilon(t, small.awsCalls.Load()*4, large.awsCalls.Load(), 0.05)
	assert.LessOrEqual(t, large.store.reads.Load(), small.store.reads.Load()*4)
	assert.LessOrEqual(t, large.store.writes.Load(), small.store.writes.Load()*4)
}

// BenchmarkOrganizationSweep times one hourly sweep, from its tick until every account is done.
func BenchmarkOrganizationSweep(b *testing.B) {
	for _, size := range []int{5, 50, 500} {
		for _, load := range []string{"idle", "orphan"} {
			b.Run(fmt.Sprintf("%s/accounts=%d", load, size), func(b *testing.B) {
				f := newFleet(b, size)
				f.latency = callLatency
				for b.Loop() {
					f.sweep(load == "orphan")
				}
				share := func(counter *atomic.Int64) float64 { return float64(counter.Load()) / float64(size*b.N) }
				b.ReportMetric(share(&f.awsCalls), "calls/account")
				b.ReportMetric(share(&f.iamCalls), "IAM-calls/account")
				b.ReportMetric(share(&f.store.reads), "ledger-reads/account")
				b.ReportMetric(share(&f.store.writes), "ledger-writes/account")
				b.ReportMetric(share(&f.busy)/float64(time.Second), "Lambda-s/account")
			})
		}
	}
}
