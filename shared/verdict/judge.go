package verdict

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/safetext"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

const signsShown = 3

// Case is what verdicts are drawn from.
type Case struct {
	Snapshot *snapshot.Snapshot
	Memory   Memory
	Grace    time.Duration
}

// Judge gives a verdict on every cluster that owns something or shows life, or is known to the ledger and was asked about by name.
func Judge(c Case) Clusters {
	all := observe(c.Snapshot)
	for _, id := range c.Snapshot.Named() {
		_, reported := c.Memory.Reports[Key(id)]
		if _, seen := c.Memory.Sightings[Key(id)]; reported || seen {
			all.of(id)
		}
	}
	c.attachGaps(all)
	clusters := make(Clusters, len(all))
	for key, o := range all {
		clusters[key] = c.judge(o)
	}
	return clusters
}

// attachGaps gives each cluster a gap that could hide its life. Unread tags of a profile that an
// instance uses could name any cluster; those of an unused one only date the cluster that it suggests.
func (c Case) attachGaps(all observations) {
	general, blind := LifeGap(c.Snapshot)
	for _, gap := range c.Snapshot.Gaps {
		if snapshot.Source(gap.Source) != snapshot.ProfileTags {
			continue
		}
		if o := all[Key(owner.Suggested(gap.Resource, ""))]; o != nil {
			o.gap = &gap
		} else if !blind && c.profileInUse(gap.Resource) {
			general, blind = gap, true
		}
	}
	for _, o := range all {
		if blind {
			o.gap = &general
		}
	}
}

func (c Case) profileInUse(name string) bool {
	return slices.ContainsFunc(c.Snapshot.Regions, func(r *snapshot.Region) bool {
		return slices.ContainsFunc(r.Instances, func(i snapshot.Instance) bool {
			return i.State != snapshot.Terminated &&
				slices.ContainsFunc(i.Uses.Profiles, func(used string) bool { return strings.EqualFold(used, name) })
		})
	})
}

func (c Case) judge(o *observation) *Cluster {
	s := c.Snapshot
	examined := s.Examines(o.id)
	// A scan of the whole account is recorded once, for the account.
	checkedAlone := examined && o.gap == nil && !s.Unfocused()
	cluster := &Cluster{
		Account: s.Account, ID: o.id, Evidence: []string{}, Signs: o.signs,
		Sighting: o.sighting(c.Memory, s.Taken, checkedAlone),
	}
	report, reported := c.Memory.Reports[Key(o.id)]
	if reported && !cluster.Sighting.VoidsReportsBefore.After(report.At) {
		cluster.Report = &report
	}
	switch {
	case len(o.signs) > 0:
		cluster.alive()
	case !examined:
		cluster.State, cluster.Summary = Unknown, "it is outside this check"
		cluster.Fix = "Scan without narrowing to a cluster or group."
	case o.gap != nil:
		cluster.State, cluster.Summary = Unknown, o.gap.What()+" could not be read"
		cluster.Evidence, cluster.Fix = []string{o.gap.Reason}, o.gap.Fix
	default:
		c.judgeLifeless(cluster, o)
	}
	if reported && cluster.Report == nil {
		cluster.Evidence = append(cluster.Evidence,
			"the destroy report of "+finding.Moment(report.At)+" is void, since there was life or a creation after it")
	}
	return cluster
}

func (cluster *Cluster) alive() {
	cluster.State, cluster.Summary = Alive, cluster.Signs[0].String()
	for _, sign := range cluster.Signs[:min(len(cluster.Signs), signsShown)] {
		cluster.Evidence = append(cluster.Evidence, sign.String())
	}
	if more := len(cluster.Signs) - signsShown; more > 0 {
		cluster.Evidence = append(cluster.Evidence, fmt.Sprintf("%d more signs of life", more))
	}
}

func (c Case) judgeLifeless(cluster *Cluster, o *observation) {
	since, why := quietSince(cluster.Sighting, o.activity)
	cluster.Evidence = append(cluster.Evidence, c.noLife(), "quiet since "+finding.Moment(since)+", when "+why)
	destroyed := safetext.Inline(safetext.Command("clustersweep", "destroyed", cluster.ID))
	hosted, report := cluster.Sighting.Hosted, cluster.Report
	if !hosted {
		cluster.GraceEnds = since.Add(c.Grace)
	}
	switch {
	case !hosted && !c.Snapshot.Taken.Before(cluster.GraceEnds):
		cluster.State, cluster.Summary = Dead, "no sign of life, and quiet since "+finding.Moment(since)
	case report != nil && (report.ByPerson || !hosted):
		cluster.State, cluster.onlyByReport = Dead, true
		cluster.Summary = "no sign of life, and reported destroyed at " + finding.Moment(report.At)
		cluster.Evidence = append(cluster.Evidence, "reported destroyed at "+finding.Moment(report.At)+" ("+report.Source+")")
	case hosted:
		cluster.State, cluster.Summary = Hosted, "its control plane is hosted elsewhere, so it may be running"
		cluster.Fix = "If it was destroyed, run " + destroyed + "."
	default:
		cluster.State, cluster.Summary = Quiet, "no sign of life, but in its grace period until "+finding.Moment(cluster.GraceEnds)
		cluster.Fix = "Wait, or shorten --grace. If it was destroyed, run " + destroyed + "."
	}
}

func (c Case) noLife() string {
	text := fmt.Sprintf("no instance, scaling group, fleet, Spot request or EKS control plane in any region (%d read)",
		len(c.Snapshot.Regions))
	if ignored := c.Snapshot.IgnoredRegions; len(ignored) > 0 {
		text += "; left unread by ignore_regions: " + strings.Join(ignored, ", ")
	}
	return text
}

func quietSince(s Sighting, newest event) (since time.Time, why string) {
	since, why = s.FirstSeen, "it was first seen (nothing of it carries a date)"
	if !s.LastActivity.IsZero() {
		since, why = s.LastActivity, "a resource of it was last created or used"
	}
	if newest.resource != nil && newest.at.Equal(since) {
		why = newest.resource.Describe() + " " + newest.verb
	}
	if s.LastStir.After(since) {
		since, why = s.LastStir, "a new group or instance of it appeared"
	}
	if s.LastAlive.After(since) {
		since, why = s.LastAlive, "it was last seen alive"
	}
	return since, why
}
