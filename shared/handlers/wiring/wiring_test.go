package wiring

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	lambdaevents "github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambdacontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/handlers"
	"github.com/clustersweep/clustersweep/shared/ledger/storetest"
)

// environment is that of a function whose AWS is one table. It counts the calls.
func environment(t *testing.T) *atomic.Int32 {
	t.Helper()
	table, calls := storetest.NewDynamo(), new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		response, err := table.Do(r)
		if assert.NoError(t, err) {
			w.WriteHeader(response.StatusCode)
			_, err = io.Copy(w, response.Body)
			assert.NoError(t, err)
			assert.NoError(t, response.Body.Close())
		}
	}))
	t.Cleanup(server.Close)
	file := filepath.Join(t.TempDir(), "clustersweep.yaml")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_EC2_METADATA_DISABLED": "true", "AWS_REGION": "us-east-1", "AWS_PROFILE": "",
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_CONFIG_FILE": file, "AWS_SHARED_CREDENTIALS_FILE": file,
		deployment.EnvStack: "sweeper", deployment.EnvAccount: "123456789012", deployment.EnvPartition: "aws",
		deployment.EnvSettings: file, deployment.EnvTable: "ledger", deployment.EnvDeadLetters: server.URL + "/dead",
	} {
		t.Setenv(name, value)
	}
	return calls
}

func TestAFunctionStartsOnOneCallAndLogsTheRequestID(t *testing.T) {
	calls := environment(t)
	require.NoError(t, new(Function).wire(t.Context(), nil), "the first start stamps the ledger")
	calls.Store(0)

	var log bytes.Buffer
	f := &Function{handle: (*handlers.Deps).ProfileCreated, log: slog.New(slog.NewJSONHandler(&log, nil))}
	require.NoError(t, f.wire(t.Context(), nil))
	assert.EqualValues(t, 1, calls.Load())

	event, err := os.ReadFile("../../../events/samples/profile-created.json")
	require.NoError(t, err)
	ctx := lambdacontext.NewContext(context.Background(), &lambdacontext.LambdaContext{AwsRequestID: "request-1"})
	response, err := f.invoke(ctx, lambdaevents.SQSEvent{Records: []lambdaevents.SQSMessage{{MessageId: "1", Body: string(event)}}})
	require.NoError(t, err)
	assert.Empty(t, response.BatchItemFailures)
	assert.Contains(t, log.String(), `"msg":"scheduled a check","requestId":"request-1"`)
}

func TestAFunctionNamesWhatItsEnvironmentLacks(t *testing.T) {
	environment(t)
	err := new(Function).wire(t.Context(), []Part{WithQueue, WithAlerts})
	require.ErrorContains(t, err, deployment.EnvWorkQueue+" "+deployment.EnvTopic+" "+deployment.EnvBus)
}
