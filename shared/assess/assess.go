package assess

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/clustersweep/clustersweep/shared/bootstrapca"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

// Assess judges the facts.
func Assess(facts Facts, policy Policy) *Assessment {
	j := newJudge(facts, policy)
	// Findings say what would happen if every code that reports were enforced.
	possible := j.plan(settings.Report)
	a := &Assessment{Facts: facts, Policy: policy, judge: j, Steps: possible.steps}
	if slices.ContainsFunc(possible.steps, func(step plan.Step) bool { return j.mode(step.Code).Mode != settings.Enforce }) {
		a.Steps = j.plan(settings.Enforce).steps
		a.Would = without(possible.steps, a.Steps)
	}
	findings := slices.Concat(possible.findings, j.markedFindings(), j.groupFindings(), j.accountFindings(possible.steps))
	for _, region := range j.snapshot.Regions {
		findings = append(findings, bootstrapca.CheckRegion(region, j.snapshot.Taken)...)
	}
	for _, f := range findings {
		if j.mode(f.Code).Mode != settings.Off && j.shows(f.Cluster) {
			f.Account = j.snapshot.Account
			a.Findings = append(a.Findings, f)
		}
	}
	finding.Sort(a.Findings)
	for _, key := range slices.Sorted(maps.Keys(j.clusters)) {
		if cluster := j.clusters[key]; j.shows(cluster.ID) {
			a.Clusters = append(a.Clusters, cluster)
		}
	}
	a.Warnings, a.nextCheck = j.warnings(), possible.nextCheck
	return a
}

func without(steps, others []plan.Step) []plan.Step {
	keys := make(map[string]bool, len(others))
	for _, step := range others {
		keys[step.Key()] = true
	}
	return slices.DeleteFunc(slices.Clone(steps), func(step plan.Step) bool { return keys[step.Key()] })
}

// judge holds the facts and the policy while they are assessed.
type judge struct {
	Facts
	policy   Policy
	settings *settings.Settings
	snapshot *snapshot.Snapshot
	clusters verdict.Clusters
	modes    map[finding.Code]settings.Decision
	roles    map[string]*snapshot.Role
}

func newJudge(facts Facts, policy Policy) *judge {
	j := &judge{
		Facts: facts, policy: policy, settings: policy.Settings, snapshot: facts.Snapshot,
		modes: map[finding.Code]settings.Decision{}, roles: map[string]*snapshot.Role{},
	}
	for i := range j.snapshot.Roles {
		j.roles[j.snapshot.Roles[i].ID] = &j.snapshot.Roles[i]
	}
	j.clusters = verdict.Judge(verdict.Case{Snapshot: j.snapshot, Memory: facts.Memory, Grace: j.grace()})
	for key, cluster := range j.clusters {
		cluster.Protection = facts.Protections[key]
		if cluster.Protection == "" && settings.MatchAny(j.settings.Exclude.Clusters, cluster.ID) {
			cluster.Protection = excludedCluster
		}
	}
	return j
}

func (j *judge) rule() *settings.Rule { return cmp.Or(j.policy.Rule, &settings.Rule{}) }

func (j *judge) grace() time.Duration { return *cmp.Or(j.rule().Grace, &j.settings.Grace) }

func (j *judge) mode(code finding.Code) settings.Decision {
	decision, known := j.modes[code]
	if !known {
		account := settings.Account{ID: j.snapshot.Account, Units: j.Units}
		decision = j.settings.ModeFor(account, code, j.policy.Rule, cmp.Or(j.policy.Fallback, settings.Report))
		j.modes[code] = decision
	}
	return decision
}

// selects reports whether the run is about this cluster.
func (j *judge) selects(cluster string) bool {
	return settings.Selects(j.policy.Clusters, cluster) && settings.Selects(j.rule().Clusters, cluster)
}

// shows reports whether findings about a cluster, or with no id about none, belong in this run.
func (j *judge) shows(cluster string) bool {
	if cluster == "" {
		return len(j.policy.Clusters)+len(j.rule().Clusters) == 0 && j.snapshot.Scope.Cluster == ""
	}
	return j.selects(cluster) && (j.snapshot.Scope.Group != "" || j.snapshot.Examines(cluster))
}

// filedUnder picks the owner that a finding is listed under: one that the run is about, and that is not alive if possible.
func (j *judge) filedUnder(owners []*verdict.Cluster) (id string) {
	for _, cluster := range slices.Backward(owners) {
		if id == "" || j.shows(cluster.ID) && (cluster.State != verdict.Alive || !j.shows(id)) {
			id = cluster.ID
		}
	}
	return id
}

// proposal is a plan in the making, with the findings that explain it.
type proposal struct {
	*judge
	// floor is the least mode under which a change is planned.
	floor     settings.Mode
	steps     []plan.Step
	findings  []finding.Finding
	nextCheck time.Time
}

func (j *judge) plan(floor settings.Mode) *proposal {
	p := &proposal{judge: j, floor: floor}
	orphans := p.findOrphans()
	p.planRemovals(orphans)
	for _, region := range j.snapshot.Regions {
		for i := range region.Groups {
			if o := orphans.byID[region.Groups[i].ID]; o == nil || o.hold != nil {
				p.planRepairs(region, &region.Groups[i])
			}
		}
	}
	p.steps = prioritise(p.steps, j.snapshot.Quotas)
	return p
}

// report adds a finding, with the status that its hold gives it or, without one, the status of a planned change.
func (p *proposal) report(f finding.Finding, h *hold, planned finding.Status) {
	if h != nil {
		f.Status, f.Fix = h.status, cmp.Or(h.fix, f.Fix)
		if !h.until.IsZero() && p.shows(f.Cluster) && (p.nextCheck.IsZero() || h.until.Before(p.nextCheck)) {
			p.nextCheck = h.until
		}
	} else if f.Status = planned; p.mode(f.Code).Mode != settings.Enforce {
		f.Evidence = append(f.Evidence, "nothing is changed, because the mode is report ("+p.mode(f.Code).Source+")")
		f.Fix = "Set the mode to enforce for " + string(f.Code) + ", or run " + cleanCommand(f.Cluster, "--enforce") + "."
	} else {
		f.Fix = cleanCommand(f.Cluster)
	}
	p.findings = append(p.findings, f)
}
