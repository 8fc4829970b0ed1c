package ledger_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/ledger/boltstore"
	"github.com/clustersweep/clustersweep/shared/ledger/dynamostore"
	"github.com/clustersweep/clustersweep/shared/ledger/storetest"
	"github.com/clustersweep/clustersweep/shared/owner"
)

// onEveryFixture gives the test a copy of each kept ledger, in each store.
func onEveryFixture(t *testing.T, test func(*testing.T, ledger.Store)) {
	for _, folder := range fixtureFolders(t) {
		t.Run(filepath.Base(folder)+"/embedded", func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(dir, boltstore.FileName), readPacked(t, folder, embeddedFixture), 0o600))
			store, err := boltstore.Open(dir)
			require.NoError(t, err)
			test(t, store)
		})
		t.Run(filepath.Base(folder)+"/dynamodb", func(t *testing.T) { test(t, dynamoFixtureStore(t, folder)) })
	}
}

func fixtureFolders(t *testing.T) []string {
	folders, err := filepath.Glob(filepath.Join("testdata", "*"))
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	return folders
}

func dynamoFixtureStore(t *testing.T, folder string) ledger.Store {
	var records []storetest.Record
	require.NoError(t, json.Unmarshal(readPacked(t, folder, dynamoFixture), &records))
	return dynamostore.New(storetest.NewDynamo(records...).Client(), "ledger")
}

func TestEveryFieldOfAKeptLedgerIsStillRead(t *testing.T) {
	onEveryFixture(t, func(t *testing.T, store ledger.Store) {
		read := 0
		for _, table := range openLedger(t, store).Tables(ownAccount) {
			items, err := store.List(t.Context(), table.Partition(), "", "")
			require.NoError(t, err)
			for _, item := range items {
				reread, err := table.Reread(t.Context(), item.Sort)
				require.NoError(t, err)
				was, is := leavesOf(t, item.Value), leavesOf(t, reread)
				maps.DeleteFunc(was, func(path, value string) bool { return is[path] == value })
				assert.Empty(t, slices.Collect(maps.Keys(was)), "fields of the table %s that were lost", table.Name())
				read++
			}
		}
		assert.NotZero(t, read)
	})
}

// leavesOf gives a JSON document's values by path.
func leavesOf(t *testing.T, data []byte) map[string]string {
	var document any
	require.NoError(t, json.Unmarshal(data, &document))
	leaves := map[string]string{}
	var walk func(string, any)
	walk = func(path string, node any) {
		switch node := node.(type) {
		case map[string]any:
			for key, child := range node {
				walk(path+"."+key, child)
			}
		case []any:
			for i, child := range node {
				walk(fmt.Sprint(path, ".", i), child)
			}
		default:
			leaves[path] = fmt.Sprint(node)
		}
	}
	walk("", document)
	return leaves
}

func TestAKeptCleanupCanStillBeUndone(t *testing.T) {
	onEveryFixture(t, func(t *testing.T, store ledger.Store) {
		account, leaked := accountWithALeak()
		before := account.Dump(owner.RestoredTag)
		account.Remove(leaked...)
		book := openLedger(t, store)
		entries, err := book.History(t.Context(), account.ID, time.Time{})
		require.NoError(t, err)

		restorations, err := (&engine.Engine{Reader: account.Cloud(), Ledger: book, Clock: account}).Undo(t.Context(), entries)
		require.NoError(t, err)
		for _, restoration := range restorations {
			assert.Empty(t, restoration.Problem)
		}
		assert.Equal(t, before, account.Dump(owner.RestoredTag))
	})
}

func TestEveryTableIsKeptAndDocumented(t *testing.T) {
	sources, err := filepath.Glob("*.go")
	require.NoError(t, err)
	var declared []string
	for _, source := range sources {
		text, err := os.ReadFile(source)
		require.NoError(t, err)
		for _, match := range regexp.MustCompile(`newTable\[[\w.]+\]\(l, "(\w+)"`).FindAllSubmatch(text, -1) {
			declared = append(declared, string(match[1]))
		}
	}
	manual, err := os.ReadFile(filepath.Join("..", "..", "docs", "ledger.md"))
	require.NoError(t, err)

	kept := map[string]bool{"format": true}
	for _, folder := range fixtureFolders(t) {
		store := dynamoFixtureStore(t, folder)
		for _, table := range openLedger(t, store).Tables(ownAccount) {
			items, err := store.List(t.Context(), table.Partition(), "", "")
			require.NoError(t, err)
			kept[table.Name()] = kept[table.Name()] || len(items) > 0
		}
	}
	require.Len(t, kept, len(declared), "Tables, in export_test.go, must list every table")
	for _, name := range declared {
		assert.True(t, kept[name], "no fixture has the table %s; docs/ledger.md says how to add one", name)
		assert.Regexp(t, "(?m)^\\| `"+name+"` ", string(manual))
	}
}
