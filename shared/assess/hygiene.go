package assess

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

const (
	// An install makes four profiles at most, so this many within the window is a controller in a loop.
	burstProfiles = 10
	burstWindow   = time.Hour
	// BlindAfter is the number of scans running, each with a gap that hides life, after which an account is blind.
	BlindAfter = 3
)

func (j *judge) accountFindings(steps []plan.Step) []finding.Finding {
	if j.snapshot.Scope.Group != "" {
		return nil
	}
	findings := slices.Concat(j.nearQuota(steps), j.profileBursts(), j.blind())
	for _, cluster := range j.clusters {
		if cluster.State == verdict.Alive {
			findings = slices.Concat(findings, j.expired(cluster), heldByStrays(cluster))
		}
	}
	return findings
}

func clusterFinding(code finding.Code, id, summary, fix string, evidence ...string) []finding.Finding {
	f := finding.New(code, finding.Resource{Type: string(snapshot.KindCluster), ID: id, Name: id}, summary, evidence...)
	f.Cluster, f.Fix = id, fix
	return []finding.Finding{f}
}

func (j *judge) nearQuota(steps []plan.Step) (findings []finding.Finding) {
	for _, quota := range j.snapshot.Quotas {
		if !quota.Near() {
			continue
		}
		freed := 0
		for _, step := range steps {
			if step.Action == removalActions[quota.Kind] {
				freed++
			}
		}
		f := finding.New(finding.AccountNearQuota, finding.Resource{Type: "quota", ID: string(quota.Kind), Name: string(quota.Kind) + " quota"},
			fmt.Sprintf("%d of %d are in use; a cleanup would free %d", quota.Used, quota.Limit, freed),
			"every install fails once the quota is reached")
		if f.Fix = "Remove what is reported, or ask for a higher quota in Service Quotas."; freed > 0 {
			f.Fix = cleanCommand("")
		}
		findings = append(findings, f)
	}
	return findings
}

func (j *judge) profileBursts() (findings []finding.Finding) {
	recent := map[string]int{}
	for _, profile := range j.snapshot.Profiles {
		if j.snapshot.Taken.Sub(profile.Created) < burstWindow {
			recent[verdict.Key(owner.Suggested(profile.Name, profile.Path))]++
		}
	}
	for key, count := range recent {
		if cluster := j.clusters[key]; count >= burstProfiles && cluster != nil && cluster.State == verdict.Alive {
			findings = append(findings, clusterFinding(finding.AccountProfileBurst, cluster.ID,
				fmt.Sprintf("it created %d instance profiles in the last hour", count),
				"Find the controller that creates them, such as Karpenter with a changing EC2NodeClass.",
				"profiles of a live cluster are never removed, and they count against the quota")...)
		}
	}
	return findings
}

func (j *judge) blind() []finding.Finding {
	gap, blind := verdict.LifeGap(j.snapshot)
	if !blind || !j.snapshot.Unfocused() || j.Memory.BlindScans+1 < BlindAfter {
		return nil
	}
	f := finding.New(finding.AccountBlind, finding.Resource{Type: "account", ID: j.snapshot.Account},
		"no cluster can be judged dead, so nothing is cleaned up",
		fmt.Sprintf("%d scans running had gaps", j.Memory.BlindScans+1), gap.What()+": "+gap.Reason)
	f.Fix = gap.Fix
	return []finding.Finding{f}
}

func (j *judge) expired(cluster *verdict.Cluster) []finding.Finding {
	for _, sign := range cluster.Signs {
		if !sign.Tagged || sign.Instance != nil && sign.Instance.State != snapshot.Running {
			continue
		}
		if expiry, dated := parseExpiry(sign.Resource.Tags["expirationDate"]); dated && j.snapshot.Taken.After(expiry) {
			return clusterFinding(finding.AccountExpiredCluster, cluster.ID, "it still runs, past its expirationDate of "+finding.Moment(expiry),
				"Destroy the cluster or move its expirationDate; clustersweep never stops one.", sign.Resource.Describe()+" carries the date")
		}
	}
	return nil
}

// parseExpiry reads the forms that CI systems write. A bare day lasts until its end.
func parseExpiry(text string) (time.Time, bool) {
	text = strings.TrimSpace(text)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z0700", "2006-01-02T15:04:05", time.DateTime} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, true
		}
	}
	day, err := time.Parse(time.DateOnly, text)
	return day.AddDate(0, 0, 1), err == nil
}

func heldByStrays(cluster *verdict.Cluster) []finding.Finding {
	if slices.ContainsFunc(cluster.Signs, func(s verdict.Sign) bool {
		return s.Instance == nil || s.Tagged && !strings.Contains(strings.ToLower(s.Instance.Name), "bastion")
	}) {
		return nil
	}
	return clusterFinding(finding.AccountHeldByStrayInstance, cluster.ID, "only instances that are not its nodes keep it alive",
		"If the cluster is gone, terminate them or take them out of its groups and profiles.", cluster.Evidence...)
}
