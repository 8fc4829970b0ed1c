package engine_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/assess"
	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/ledger/memstore"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/settings"
)

// ciAccount has a third of its clusters alive, and five unrelated profiles for each cluster.
func ciAccount(b *testing.B, clusters int) (*engine.Engine, engine.Request) {
	account := sandbox.New()
	for i := range clusters {
		if cluster := account.Install(sandbox.OpenShift, fmt.Sprintf("ci%d-7xk2p", i)); i%3 != 0 {
			cluster.Terminate()
		}
		for j := range 5 {
			name := fmt.Sprintf("service-%d-%d", i, j)
			account.Profile(name, sandbox.Using(account.Role(name)))
		}
	}
	opened, err := ledger.Open(b.Context(), memstore.New())
	require.NoError(b, err)
	policy := assess.Policy{Settings: settings.Default(), Fallback: settings.Enforce}
	policy.Settings.MaxChanges = 1 << 20
	return &engine.Engine{Reader: account.Cloud(), Clock: account, Ledger: opened}, engine.Request{Policy: policy}
}

func BenchmarkAssess(b *testing.B) {
	for _, clusters := range []int{150, 1500} {
		b.Run(fmt.Sprint(clusters, "-clusters"), func(b *testing.B) {
			e, request := ciAccount(b, clusters)
			scanned, err := e.Scan(b.Context(), request)
			require.NoError(b, err)
			for b.Loop() {
				assess.Assess(scanned.Facts, request.Policy)
			}
		})
	}
}

func BenchmarkScanAndClean(b *testing.B) {
	for _, clusters := range []int{15, 150} {
		b.Run(fmt.Sprint(clusters, "-clusters"), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				e, request := ciAccount(b, clusters)
				b.StartTimer()
				scanned, err := e.Scan(b.Context(), request)
				require.NoError(b, err)
				_, err = e.Apply(b.Context(), scanned)
				require.NoError(b, err)
			}
		})
	}
}
