package report

import (
	"slices"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

// The orders in which totals are given.
var (
	statuses = []finding.Status{
		finding.Failed, finding.Removed, finding.Repaired, finding.Removable, finding.Repairable,
		finding.Waiting, finding.Held, finding.Protected, finding.Unknown, finding.Reported,
	}
	verdicts = []verdict.State{verdict.Dead, verdict.Quiet, verdict.Hosted, verdict.Unknown, verdict.Alive}
)

type total struct {
	name  string
	count int
}

// tally counts the items by key, leaving out the keys that none has.
func tally[T any, K ~string](items []T, order []K, key func(T) K) (totals []total) {
	counts := map[K]int{}
	for _, item := range items {
		counts[key(item)]++
	}
	for _, name := range order {
		if counts[name] > 0 {
			totals = append(totals, total{string(name), counts[name]})
		}
	}
	return totals
}

func (r Report) statusTotals() []total {
	return tally(r.Findings, statuses, func(f finding.Finding) finding.Status { return f.Status })
}

func (r Report) severityTotals() []total {
	totals := tally(r.Findings, finding.Severities(), func(f finding.Finding) finding.Severity { return f.Severity })
	slices.Reverse(totals)
	return totals
}

func (r Report) verdictTotals() []total {
	return tally(r.Clusters, verdicts, func(c *verdict.Cluster) verdict.State { return c.State })
}

type clusterKey struct{ account, name string }

type clusterFindings struct {
	clusterKey
	verdict  *verdict.Cluster
	findings []finding.Finding
}

// byCluster groups the findings, which are sorted.
func (r Report) byCluster() (groups []clusterFindings) {
	known := make(map[clusterKey]*verdict.Cluster, len(r.Clusters))
	for _, cluster := range r.Clusters {
		known[clusterKey{cluster.Account, cluster.ID}] = cluster
	}
	for _, f := range r.Findings {
		key := clusterKey{f.Account, f.Cluster}
		if len(groups) == 0 || groups[len(groups)-1].clusterKey != key {
			groups = append(groups, clusterFindings{clusterKey: key, verdict: known[key]})
		}
		last := &groups[len(groups)-1]
		last.findings = append(last.findings, f)
	}
	return groups
}
