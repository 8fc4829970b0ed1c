package ledger_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/assess"
	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/ledger/boltstore"
	"github.com/clustersweep/clustersweep/shared/ledger/dynamostore"
	"github.com/clustersweep/clustersweep/shared/ledger/storetest"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

const (
	embeddedFixture = boltstore.FileName + ".gz"
	dynamoFixture   = "dynamodb.json.gz"
)

var keepAs = flag.String("keep", "", "write this release's ledger to a new `folder` of testdata")

func TestKeepAFixture(t *testing.T) {
	if *keepAs == "" {
		t.Skip("-keep names no folder")
	}
	folder := filepath.Join("testdata", *keepAs)
	require.NoDirExists(t, folder, "a kept ledger is never rewritten")
	embedded, err := boltstore.Open(t.TempDir())
	require.NoError(t, err)
	table := storetest.NewDynamo()
	for _, store := range []ledger.Store{embedded, dynamostore.New(table.Client(), "ledger")} {
		book := openLedger(t, store)
		recordACleanup(t, book)
		recordSamples(t, book)
	}
	file, err := os.ReadFile(embedded.Path())
	require.NoError(t, err)
	records, err := json.MarshalIndent(table.Records(), "", " ")
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(folder, 0o755))
	writePacked(t, folder, embeddedFixture, file)
	writePacked(t, folder, dynamoFixture, records)
}

// accountWithALeak holds each kind of resource that a cleanup removes.
func accountWithALeak() (*sandbox.Account, []*sandbox.Resource) {
	account := sandbox.New()
	cluster := account.Begin(sandbox.OpenShift, "old-a1b2c")
	cluster.Add(snapshot.KindTemplate, "old-a1b2c-worker", sandbox.Owned(cluster.ID))
	return account, cluster.Parts
}

func recordACleanup(t *testing.T, book *ledger.Ledger) {
	account, leaked := accountWithALeak()
	e := &engine.Engine{Reader: account.Cloud(), Ledger: book, Clock: account}
	planned, err := e.Scan(t.Context(), engine.Request{Policy: assess.Policy{Settings: settings.Default(), Fallback: settings.Enforce}})
	require.NoError(t, err)
	_, err = e.Apply(t.Context(), planned)
	require.NoError(t, err)
	for _, resource := range leaked {
		require.False(t, account.Exists(resource), resource.Name)
	}
}

func recordSamples(t *testing.T, book *ledger.Ledger) {
	for _, table := range book.Tables(ownAccount) {
		require.NoError(t, table.PutSample(t.Context(), "sample", fillEveryField))
	}
	inParts := startedEntry("large", morning)
	inParts.Note = strings.Repeat("too large for one item ", 20_000)
	require.NoError(t, book.Record(t.Context(), inParts))
}

func fillEveryField(value reflect.Value) {
	for _, special := range []any{morning, netip.MustParsePrefix("10.0.0.0/8"), json.RawMessage(`{"sample":1}`)} {
		if value.Type() == reflect.TypeOf(special) {
			value.Set(reflect.ValueOf(special))
			return
		}
	}
	switch value.Kind() {
	case reflect.Struct:
		for i := range value.NumField() {
			if value.Field(i).CanSet() {
				fillEveryField(value.Field(i))
			}
		}
	case reflect.Pointer:
		value.Set(filled(value.Type().Elem()).Addr())
	case reflect.Slice:
		value.Set(reflect.Append(value, filled(value.Type().Elem())))
	case reflect.Map:
		value.Set(reflect.MakeMap(value.Type()))
		value.SetMapIndex(filled(value.Type().Key()), filled(value.Type().Elem()))
	case reflect.String:
		value.SetString("sample")
	case reflect.Bool:
		value.SetBool(true)
	default:
		value.SetInt(7)
	}
}

func filled(of reflect.Type) reflect.Value {
	value := reflect.New(of).Elem()
	fillEveryField(value)
	return value
}

func writePacked(t *testing.T, folder, name string, data []byte) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write(data)
	require.NoError(t, err)
	require.NoError(t, packer.Close())
	require.NoError(t, os.WriteFile(filepath.Join(folder, name), packed.Bytes(), 0o644))
}

func readPacked(t *testing.T, folder, name string) []byte {
	packed, err := os.ReadFile(filepath.Join(folder, name))
	require.NoError(t, err)
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	data, err := io.ReadAll(unpacker)
	require.NoError(t, err)
	return data
}
