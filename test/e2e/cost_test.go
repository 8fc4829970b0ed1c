//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkGroupEvent measures the way from an event to one open rule repaired, first in fresh processes and then
// again in the same ones. CPU is summed over the functions on that way, and memory is the largest's peak.
//
//	make e2e E2E_FLAGS='-run none -bench GroupEvent -benchtime 10x'
func BenchmarkGroupEvent(b *testing.B) {
	w := newWorld(b)
	w.deploy(b)
	w.fire(b, "dispatch")
	w.owner.instance(liveCluster, w.owner.group(liveCluster, "master"))
	repairs := 0
	repair := func() {
		repairs++
		group := w.owner.group(liveCluster, fmt.Sprint("node-", repairs))
		w.owner.allow(group, port(kubeletPort, anywhere()))
		w.emit(b, portOpened(group).event(homeAccount))
		require.NotContains(b, w.owner.sources(group), "0.0.0.0/0")
	}

	var fresh, warm, peak float64
	for b.Loop() {
		w.stopFunctions(b)
		repair()
		first, memory := w.usage(b)
		repair()
		both, _ := w.usage(b)
		fresh, warm, peak = fresh+first, warm+both-first, max(peak, memory)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(fresh/float64(b.N), "fresh-CPU-ms")
	b.ReportMetric(warm/float64(b.N), "warm-CPU-ms")
	b.ReportMetric(peak, "peak-MiB")
}

func (w *world) stopFunctions(t testing.TB) {
	for _, f := range w.lambdas {
		if f.emulator != nil {
			f.emulator.stop(t)
			f.emulator = nil
		}
	}
}

// usage is that of the running functions so far, without their emulators.
func (w *world) usage(t testing.TB) (cpuMS, peakMiB float64) {
	firstNumber := func(path, after string) (number float64) {
		_, text, _ := strings.Cut(string(must(os.ReadFile(path))), after)
		must(fmt.Sscan(text, &number))
		return number
	}
	for _, f := range w.lambdas {
		if f.emulator == nil {
			continue
		}
		for _, pid := range f.emulator.children(t) {
			peakMiB = max(peakMiB, firstNumber(fmt.Sprintf("/proc/%d/status", pid), "VmHWM:")/1024)
			for _, thread := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))) {
				cpuMS += firstNumber(thread, "") / 1e6
			}
		}
	}
	return cpuMS, peakMiB
}
