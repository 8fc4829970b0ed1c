package assess

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/exposure"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/safetext"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/sorted"
)

// groupFindings are the faults of security groups that are only ever reported.
func (j *judge) groupFindings() (findings []finding.Finding) {
	for _, region := range j.snapshot.Regions {
		groups := make(map[string]*snapshot.Group, len(region.Groups))
		for i := range region.Groups {
			groups[region.Groups[i].ID] = &region.Groups[i]
		}
		for i := range region.Groups {
			group := &region.Groups[i]
			for _, f := range slices.Concat(j.staleRules(region, group, groups), j.nearRuleLimit(region, group)) {
				f.Region, f.Cluster = region.Name, j.filedUnder(j.clusters.Owners(&group.Resource))
				findings = append(findings, f)
			}
		}
		for i := range region.Instances {
			findings = append(findings, nodeFindings(&region.Instances[i], groups)...)
		}
	}
	return findings
}

func (j *judge) staleRules(region *snapshot.Region, group *snapshot.Group, groups map[string]*snapshot.Group) (findings []finding.Finding) {
	_, unlisted := j.snapshot.GapIn(region.Name, snapshot.Groups)
	allListed := !unlisted && j.snapshot.Scope.Group == ""
	for _, rule := range group.Rules {
		var why string
		if rule.Stale || allListed && rule.PeerGroup != "" && rule.PeerAccount == "" && groups[rule.PeerGroup] == nil {
			why = "its peer group, or the peering to it, is gone"
		} else if name := exposure.LoadBalancerOf(rule); name != "" && region.LoadBalancersRead &&
			!slices.ContainsFunc(region.Leftovers, func(l snapshot.Leftover) bool { return l.Kind == snapshot.KindLoadBalancer && l.Name == name }) {
			why = "its load balancer " + name + " is gone"
		} else {
			continue
		}
		f := finding.New(finding.GroupStaleRule, group.Subject(), rule.Traffic()+" is stale", "rule "+rule.ID+": "+why)
		f.Fix = revokeCommand(region.Name, rule)
		findings = append(findings, f)
	}
	return findings
}

func (j *judge) ruleLimit(group *snapshot.Group) int {
	return cmp.Or(int(group.MaxRules), j.settings.Groups.RuleQuota)
}

func (j *judge) nearRuleLimit(region *snapshot.Region, group *snapshot.Group) (findings []finding.Finding) {
	for _, direction := range []string{"inbound", "outbound"} {
		quota := snapshot.Quota{Used: exposure.Load(group.Rules, region.PrefixLists, direction == "outbound"), Limit: j.ruleLimit(group)}
		if quota.Near() {
			f := finding.New(finding.GroupNearRuleLimit, group.Subject(), "its "+direction+" rules are near the quota",
				fmt.Sprintf("they count for %d of %d; a prefix list counts for its maximum size", quota.Used, quota.Limit))
			f.Fix = "Remove or merge rules, or raise the group's MaxRules, or have the quota raised and set groups.rule_quota."
			findings = append(findings, f)
		}
	}
	return findings
}

func nodeFindings(node *snapshot.Instance, groups map[string]*snapshot.Group) (findings []finding.Finding) {
	clusters := owner.Mentioned(node.Tags)
	if node.State == snapshot.Terminated || len(clusters) == 0 {
		return nil
	}
	report := func(code finding.Code, summary, evidence, fix string) {
		f := finding.New(code, node.Subject(), summary, evidence)
		f.Region, f.Cluster, f.Fix = node.Region, clusters[0], fix
		findings = append(findings, f)
	}
	for _, id := range node.Uses.Groups {
		if group := groups[id]; group != nil && group.Name == "default" {
			report(finding.GroupDefaultOnNode, "the node carries its VPC's default group",
				"EC2 gives "+id+" to an instance that is launched without a group",
				"Name the cluster's groups by id in the machine's manifest, and replace the node.")
		}
	}
	for _, onInterface := range node.GroupsByInterface {
		if key, tagged := doubleTagged(onInterface, groups); key != "" {
			report(finding.GroupDoubleTagged, "one interface has several groups with the cluster's tag",
				strings.Join(tagged, " and ")+" carry "+key+", so the cloud provider cannot set up load balancers",
				"Keep the tag on one of them, for example: "+safetext.Inline(
					awsCommand(node.Region, "ec2", "delete-tags", "--resources", tagged[len(tagged)-1], "--tags", "Key="+key)))
			break
		}
	}
	return findings
}

func doubleTagged(ids []string, groups map[string]*snapshot.Group) (key string, tagged []string) {
	byKey := map[string][]string{}
	for _, id := range ids {
		if group := groups[id]; group != nil {
			for key := range group.Tags {
				if strings.HasPrefix(key, owner.KubernetesPrefix) {
					byKey[key] = append(byKey[key], id)
				}
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		if len(byKey[key]) > 1 {
			return key, sorted.Set(byKey[key])
		}
	}
	return "", nil
}
