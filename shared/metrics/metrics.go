// Package metrics writes counts in CloudWatch's embedded metric format, which needs no API call.
package metrics

import (
	"encoding/json"
	"io"
	"maps"
	"slices"
	"sync"
	"time"
)

// Recorder sums counts between flushes. It is safe for concurrent use.
type Recorder struct {
	out       io.Writer
	namespace string

	mu     sync.Mutex
	counts map[string]int
}

// New writes to out, which in a function is standard output.
func New(out io.Writer, namespace string) *Recorder {
	return &Recorder{out: out, namespace: namespace, counts: map[string]int{}}
}

// Add counts. A count of zero is written too, which gives an alarm its data point.
func (r *Recorder) Add(name string, count int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.counts[name] += count
}

type (
	metadata struct {
		Timestamp         int64
		CloudWatchMetrics []directive
	}
	directive struct {
		Namespace  string
		Dimensions [][]string
		Metrics    []definition
	}
	definition struct{ Name, Unit string }
)

// Flush writes the counts, if there are any, as one line, and starts afresh.
func (r *Recorder) Flush(now time.Time) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.counts) == 0 {
		return nil
	}
	metrics := directive{Namespace: r.namespace, Dimensions: [][]string{{}}}
	line := map[string]any{} // the format puts each value at the top level, under its metric's name
	for _, name := range slices.Sorted(maps.Keys(r.counts)) {
		metrics.Metrics = append(metrics.Metrics, definition{name, "Count"})
		line[name] = r.counts[name]
	}
	line["_aws"] = metadata{now.UnixMilli(), []directive{metrics}}
	clear(r.counts)
	return json.NewEncoder(r.out).Encode(line)
}
