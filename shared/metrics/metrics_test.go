package metrics_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/metrics"
)

func TestFlushWritesOneLineAndStartsAfresh(t *testing.T) {
	var out strings.Builder
	recorder := metrics.New(&out, "sweeper")
	recorder.Add("Changes", 2)
	recorder.Add("Failures", 0)
	recorder.Add("Changes", 3)
	require.NoError(t, recorder.Flush(time.UnixMilli(1700000000123)))
	require.NoError(t, recorder.Flush(time.UnixMilli(1700000000999)))

	assert.Equal(t, 1, strings.Count(out.String(), "\n"))
	assert.JSONEq(t, `{"Changes": 5, "Failures": 0, "_aws": {"Timestamp": 1700000000123, "CloudWatchMetrics": [
		{"Namespace": "sweeper", "Dimensions": [[]],
		 "Metrics": [{"Name": "Changes", "Unit": "Count"}, {"Name": "Failures", "Unit": "Count"}]}]}}`, out.String())
}
