package assess

import (
	"strings"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

// Stays begins the summary of a resource that is not removed.
const Stays = "stays: "

// Explanation says why a cluster or a resource goes or stays.
type Explanation struct {
	// Resource is nil when the name is a cluster's.
	Resource *finding.Resource `json:"resource,omitempty"`
	Region   string            `json:"region,omitempty"`
	Summary  string            `json:"summary"`
	// Clusters are the cluster itself, or the resource's owners.
	Clusters []*verdict.Cluster `json:"clusters"`
	Findings []finding.Finding  `json:"findings"`
	// Modes gives the setting that applies to each code among the findings.
	Modes map[finding.Code]settings.Decision `json:"modes"`
}

// Explain covers every cluster and resource of that name or id; none if there is no such thing.
func (a *Assessment) Explain(name string) (explanations []Explanation) {
	j := a.judge
	if cluster := j.clusters[verdict.Key(name)]; cluster != nil {
		e := a.explanation(func(f finding.Finding) bool { return strings.EqualFold(f.Cluster, name) })
		e.Summary, e.Clusters = string(cluster.State)+": "+cluster.Summary, []*verdict.Cluster{cluster}
		explanations = append(explanations, e)
	}
	for r := range j.snapshot.Ownable() {
		if strings.EqualFold(r.Name, name) || r.ID == name {
			e := a.explanation(func(f finding.Finding) bool { return f.Resource.ID == r.ID })
			subject := r.Subject()
			e.Resource, e.Region, e.Clusters = &subject, r.Region, append([]*verdict.Cluster{}, j.clusters.Owners(r)...)
			e.Summary = j.fate(r, e)
			explanations = append(explanations, e)
		}
	}
	return explanations
}

func (a *Assessment) explanation(concerns func(finding.Finding) bool) Explanation {
	e := Explanation{Findings: []finding.Finding{}, Modes: map[finding.Code]settings.Decision{}}
	for _, f := range a.Findings {
		if concerns(f) {
			e.Findings, e.Modes[f.Code] = append(e.Findings, f), a.judge.mode(f.Code)
		}
	}
	return e
}

func (j *judge) fate(r *snapshot.Resource, e Explanation) string {
	code := orphanCode(r.Kind)
	for _, f := range e.Findings {
		if f.Code == code && f.Status == finding.Removable {
			return "goes: " + f.Summary
		} else if f.Code == code {
			return Stays + f.Summary
		}
	}
	if h := j.protection(r, e.Clusters); h != nil {
		return Stays + h.reason
	}
	for _, cluster := range e.Clusters {
		if cluster.State == verdict.Alive {
			return Stays + "it belongs to the live cluster " + cluster.ID
		}
	}
	if len(e.Clusters) == 0 {
		return Stays + "no cluster owns it, and what has no owner is never removed"
	}
	if decision := j.mode(code); decision.Mode == settings.Off {
		return Stays + decision.Source + " turns " + string(code) + " off"
	}
	return Stays + "its cluster is outside this run"
}
