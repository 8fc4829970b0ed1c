package memstore_test

import (
	"testing"

	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/ledger/memstore"
	"github.com/clustersweep/clustersweep/shared/ledger/storetest"
)

func TestContract(t *testing.T) {
	storetest.Run(t, func(*testing.T) ledger.Store { return memstore.New() })
}
