package assess

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

// A role's use can show hours late, and for a marked resource it is the only witness.
const markedQuiet = 24 * time.Hour

// markedFindings reports the resources that bear only a mark of a cluster, when no such cluster is to be seen.
func (j *judge) markedFindings() (findings []finding.Finding) {
	marked, lastActive := map[owner.Mark][]*snapshot.Resource{}, map[owner.Mark]time.Time{}
	for r := range j.snapshot.Ownable() {
		mark, found := owner.MarkOf(r.Tags)
		if !found || len(owner.Of(r)) > 0 {
			continue
		}
		marked[mark] = append(marked[mark], r)
		dates := []time.Time{lastActive[mark], r.Created}
		if role := j.roles[r.ID]; role != nil {
			dates = append(dates, role.LastUsed)
		}
		lastActive[mark] = slices.MaxFunc(dates, time.Time.Compare)
	}
	for mark, resources := range marked {
		cluster, why := j.abandoned(mark, lastActive[mark])
		for _, r := range resources {
			if why == "" || j.exclusion(r) != "" || owner.Kept(r) {
				continue
			}
			f := finding.New(orphanCode(r.Kind), r.Subject(), "it bears the mark of "+mark.Name+", which seems to be gone",
				"the tag "+mark.Tag+" gives no ownership, so it is only reported", why)
			f.Region, f.Cluster, f.Fix, f.Severity = r.Region, cluster, j.removalCommand(r), finding.Low
			findings = append(findings, f)
		}
	}
	return findings
}

// abandoned says why a mark's resources seem to be nobody's, and whose they were; why is empty if they do not.
func (j *judge) abandoned(mark owner.Mark, lastActive time.Time) (cluster, why string) {
	for _, key := range slices.Sorted(maps.Keys(j.clusters)) {
		c := j.clusters[key]
		if mark.Ccoctl() && c.State == verdict.Dead && c.Report != nil && c.Report.CcoctlName == mark.Name {
			return c.ID, "the destroy report of " + c.ID + " gave this ccoctl name"
		}
	}
	_, blind := verdict.LifeGap(j.snapshot)
	if blind || !j.snapshot.Unfocused() || j.snapshot.Taken.Sub(lastActive) < max(j.grace(), markedQuiet) || j.markLives(mark) {
		return "", ""
	}
	return mark.Name, "no live cluster matches it, and nothing with that mark was created or used in the last day"
}

func (j *judge) markLives(mark owner.Mark) bool {
	for key, c := range j.clusters {
		if name := verdict.Key(mark.Name); c.State != verdict.Dead && (key == name || strings.HasPrefix(key, name+"-")) {
			return true
		}
	}
	for _, region := range j.snapshot.Regions {
		for _, instance := range region.Instances {
			if instance.State != snapshot.Terminated && slices.Contains(slices.Collect(maps.Values(instance.Tags)), mark.Name) {
				return true
			}
		}
	}
	return false
}
