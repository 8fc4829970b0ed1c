package assess

import (
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/safetext"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

// orphan is a resource with an owner that is not alive. It goes unless it has a hold.
type orphan struct {
	*snapshot.Resource
	owners []*verdict.Cluster
	users  []user
	hold   *hold
}

func (o *orphan) code() finding.Code { return orphanCode(o.Kind) }

func orphanCode(kind snapshot.Kind) finding.Code { return finding.Code("orphan/" + kind) }

type orphans struct {
	all  []*orphan
	byID map[string]*orphan
}

func (os orphans) goes(id string) bool { return os.byID[id] != nil && os.byID[id].hold == nil }

// removableKinds lists what can be put back, with the sources that could show a use of it or protect it,
// besides those that every verdict needs.
var removableKinds = map[snapshot.Kind][]snapshot.Source{
	snapshot.KindProfile:  {snapshot.Stacks, snapshot.LaunchConfigs},
	snapshot.KindRole:     {snapshot.Stacks},
	snapshot.KindTemplate: {snapshot.Stacks},
	snapshot.KindGroup:    {snapshot.Stacks, snapshot.LaunchConfigs, snapshot.Interfaces, snapshot.Rules, snapshot.GroupReferences},
}

func (p *proposal) findOrphans() orphans {
	found := orphans{byID: map[string]*orphan{}}
	if p.snapshot.Scope.Group != "" {
		return found
	}
	limits := p.undoLimits()
	for r := range p.snapshot.Ownable() {
		owners := p.clusters.Owners(r)
		if !slices.ContainsFunc(owners, func(c *verdict.Cluster) bool { return c.State != verdict.Alive }) {
			continue
		}
		o := &orphan{Resource: r, owners: owners}
		o.hold = firstHold(
			func() *hold { return p.protection(r, owners) },
			func() *hold { return ownersHold(r, owners) },
			func() *hold { return limits[r.ID] },
			func() *hold { return p.gapHold(r, removableKinds[r.Kind]...) },
			func() *hold { return p.limitHold(r, owners, o.code()) },
			func() *hold { return p.retryHold(r) },
		)
		found.all, found.byID[r.ID] = append(found.all, o), o
	}
	p.linkUsers(found)
	found.holdWhatIsUsed()
	return found
}

// ownersHold is nil only when every owner is dead.
func ownersHold(r *snapshot.Resource, owners []*verdict.Cluster) *hold {
	for _, worst := range []struct {
		state  verdict.State
		status finding.Status
	}{
		{verdict.Alive, finding.Held}, {verdict.Unknown, finding.Unknown}, {verdict.Hosted, finding.Held}, {verdict.Quiet, finding.Waiting},
	} {
		for _, c := range owners {
			if c.State != worst.state {
				continue
			}
			h := &hold{status: worst.status, reason: "cluster " + c.ID + ": " + c.Summary, fix: c.Fix, until: c.GraceEnds}
			if c.State == verdict.Alive {
				h.reason, h.fix = "it also belongs to the live cluster "+c.ID, "Nothing to do while "+c.ID+" lives."
			}
			return h
		}
	}
	for _, c := range owners {
		if !c.Covers(r) {
			return &hold{
				status: finding.Waiting, until: c.GraceEnds,
				reason: "it was first seen after the destroy report, and the name " + c.ID + " may have been reused",
				fix:    "If no new install uses that name, run " + ownCommand("destroyed", c.ID) + " again.",
			}
		}
	}
	return nil
}

func (j *judge) retryHold(r *snapshot.Resource) *hold {
	retry := j.Setbacks[r.ID].RetryAfter
	if !j.snapshot.Taken.Before(retry) {
		return nil
	}
	return &hold{
		status: finding.Waiting, reason: "AWS still saw a dependency at the last attempt", until: retry,
		fix: "It is tried again after " + finding.Moment(retry) + ".",
	}
}

// holdWhatIsUsed spreads holds along references until nothing that goes is used by something that stays.
// Starting from "all go" is what lets a cycle of dead groups go.
func (os orphans) holdWhatIsUsed() {
	for changed := true; changed; {
		changed = false
		for _, o := range os.all {
			for _, u := range o.users {
				if o.hold == nil && !u.yields && !os.goes(u.ID) {
					o.hold, changed = u.holds(o), true
				}
			}
		}
	}
}

// chain follows the holders of an orphan outwards.
func (os orphans) chain(o *orphan) (holders []finding.Resource) {
	for o != nil && o.hold != nil && o.hold.by != nil {
		holders = append(holders, o.hold.by.Subject())
		o = os.byID[o.hold.by.ID]
	}
	return holders
}

func (p *proposal) reportOrphan(os orphans, o *orphan) {
	f := finding.New(o.code(), o.Subject(), "left behind by a dead cluster", ownership(o.Resource, o.owners))
	f.Region, f.Cluster, f.HeldBy = o.Region, p.filedUnder(o.owners), os.chain(o)
	for _, cluster := range o.owners {
		f.Evidence = append(f.Evidence, cluster.Evidence...)
	}
	if o.hold != nil {
		f.Summary = o.hold.reason
		switch o.hold.status {
		case finding.Reported:
			f.Fix = p.removalCommand(o.Resource)
		case finding.Protected:
			f.Fix = "clustersweep leaves it alone. To remove it yourself: " + safetext.Inline(p.removalCommand(o.Resource))
		}
		// What may still be wanted must not trip --fail-on.
		if o.hold.status == finding.Protected || !allDead(o.owners) {
			f.Severity = finding.Info
		}
	}
	p.report(f, o.hold, finding.Removable)
}

func allDead(clusters []*verdict.Cluster) bool {
	return len(clusters) > 0 && !slices.ContainsFunc(clusters, func(c *verdict.Cluster) bool { return c.State != verdict.Dead })
}

func ids(clusters []*verdict.Cluster) (all []string) {
	for _, cluster := range clusters {
		all = append(all, cluster.ID)
	}
	return all
}

func ownership(r *snapshot.Resource, owners []*verdict.Cluster) string {
	how := "tags"
	if len(owner.ByTags(r.Tags)) == 0 {
		how = "name or path"
	}
	return "it belongs to " + strings.Join(ids(owners), " and ") + " by its " + how
}
