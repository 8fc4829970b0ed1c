package assess

import (
	"cmp"
	"slices"

	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/sorted"
)

var removalActions = map[snapshot.Kind]plan.Action{
	snapshot.KindTemplate: plan.RemoveTemplate,
	snapshot.KindProfile:  plan.RemoveProfile,
	snapshot.KindRole:     plan.RemoveRole,
	snapshot.KindGroup:    plan.RemoveGroups,
}

func (p *proposal) planRemovals(os orphans) {
	linked := os.linkedGroups()
	planned := map[*orphan]bool{}
	for _, o := range os.all {
		p.reportOrphan(os, o)
		if o.hold == nil && !planned[o] {
			p.steps = append(p.steps, removal(os, component(o, linked, planned)))
		}
	}
}

// linkedGroups joins the groups that go and name each other, in both directions.
func (os orphans) linkedGroups() map[*orphan][]*orphan {
	linked := map[*orphan][]*orphan{}
	for _, o := range os.all {
		for _, u := range o.users {
			if o.hold == nil && u.rule != nil && os.goes(u.ID) {
				other := os.byID[u.ID]
				linked[o], linked[other] = append(linked[o], other), append(linked[other], o)
			}
		}
	}
	return linked
}

// component is everything linked to start. It goes as one step, so that no cycle is left half cut.
func component(start *orphan, linked map[*orphan][]*orphan, seen map[*orphan]bool) []*orphan {
	members := []*orphan{start}
	seen[start] = true
	for i := 0; i < len(members); i++ {
		for _, next := range linked[members[i]] {
			if !seen[next] {
				members, seen[next] = append(members, next), true
			}
		}
	}
	slices.SortFunc(members, func(a, b *orphan) int { return cmp.Compare(a.ID, b.ID) })
	return members
}

func removal(os orphans, members []*orphan) plan.Step {
	first := members[0]
	step := plan.Step{Action: removalActions[first.Kind], Code: first.code(), Region: first.Region}
	for _, o := range members {
		step.Targets = append(step.Targets, *o.Resource)
		step.Clusters = append(step.Clusters, ids(o.owners)...)
		for _, u := range o.users {
			if u.rule == nil {
				step.After = append(step.After, u.ID)
				continue
			}
			step.Revoke = append(step.Revoke, *u.rule)
			if !os.goes(u.ID) && !slices.ContainsFunc(step.Neighbours, func(n snapshot.Resource) bool { return n.ID == u.ID }) {
				step.Neighbours = append(step.Neighbours, *u.Resource)
			}
		}
	}
	step.Clusters, step.After = sorted.Set(step.Clusters), sorted.Set(step.After)
	return step
}

// prioritise orders steps as the cap should be spent: what is near its quota, then open ports, then the rest.
// Every step comes after those that it waits for.
func prioritise(steps []plan.Step, quotas []snapshot.Quota) []plan.Step {
	usual := []plan.Action{plan.RepairRules, plan.RemoveTemplate, plan.RemoveProfile, plan.RemoveRole, plan.RemoveGroups}
	rank := func(step plan.Step) int {
		if slices.ContainsFunc(quotas, func(q snapshot.Quota) bool { return q.Near() && removalActions[q.Kind] == step.Action }) {
			return slices.Index(usual, step.Action) - len(usual)
		}
		return slices.Index(usual, step.Action)
	}
	slices.SortStableFunc(steps, func(a, b plan.Step) int { return cmp.Compare(rank(a), rank(b)) })

	removedBy := map[string]int{}
	for i, step := range steps {
		removedBy[step.Targets[0].ID] = i
	}
	var ordered []plan.Step
	placed := make([]bool, len(steps))
	var place func(i int)
	place = func(i int) {
		if !placed[i] {
			placed[i] = true
			for _, id := range steps[i].After {
				place(removedBy[id])
			}
			ordered = append(ordered, steps[i])
		}
	}
	for i := range steps {
		place(i)
	}
	return ordered
}
