package assess

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/clustersweep/clustersweep/shared/exposure"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/safetext"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

// A rule that is back after this many removals within plan.FightWindow is somebody's will.
const maxRemovals = 2

// repair plans the changes to one group's rules.
type repair struct {
	*proposal
	region *snapshot.Region
	group  *snapshot.Group
	owners []*verdict.Cluster
	// rules are the group's own and those planned so far.
	rules []snapshot.Rule
}

func (p *proposal) planRepairs(region *snapshot.Region, group *snapshot.Group) {
	if !exposure.MayBeOpen(group) {
		return
	}
	r := &repair{proposal: p, region: region, group: group, owners: p.clusters.Owners(&group.Resource), rules: slices.Clone(group.Rules)}
	firstStep := len(p.steps)
	ports := slices.DeleteFunc(exposure.Watched(p.settings.Groups.EnforcePorts), func(port exposure.Port) bool { return r.allows(port.Number) })
	trusted := slices.Concat(region.VPCRanges[group.VPC], p.settings.Groups.TrustedRanges)
	for _, opening := range exposure.Find(group, region.PrefixLists, ports) {
		if exposure.Trusted(opening.Rule, region.PrefixLists, trusted) {
			continue
		}
		code := r.code(opening)
		var add []snapshot.Rule
		if code != finding.GroupBootstrapSSH {
			add = exposure.Replacement(opening.Rule, region.PrefixLists, trusted, r.rules)
		}
		h := r.holdOf(opening, code, add)
		p.report(r.finding(opening, code, h), h, finding.Repairable)
		if h != nil {
			continue
		}
		i := firstStep + slices.IndexFunc(p.steps[firstStep:], func(step plan.Step) bool { return step.Code == code })
		if i < firstStep {
			i, p.steps = len(p.steps), append(p.steps, plan.Step{
				Action: plan.RepairRules, Code: code, Region: region.Name, Clusters: ids(r.owners), Targets: []snapshot.Resource{group.Resource},
			})
		}
		p.steps[i].Add, p.steps[i].Revoke = append(p.steps[i].Add, add...), append(p.steps[i].Revoke, opening.Rule)
		r.rules = append(r.rules, add...)
	}
}

func (r *repair) exceptions() (matching []settings.Exception) {
	for _, exception := range r.settings.Groups.Allow {
		if namedBy(exception.Group, &r.group.Resource) {
			matching = append(matching, exception)
		}
	}
	return matching
}

func (r *repair) allows(port int32) bool {
	return slices.ContainsFunc(r.exceptions(), func(e settings.Exception) bool { return len(e.Ports) == 0 || slices.Contains(e.Ports, port) })
}

func (r *repair) code(opening exposure.Opening) finding.Code {
	switch {
	case slices.ContainsFunc(opening.Ports, func(port exposure.Port) bool { return port.Control }):
		return finding.GroupOpenControlPort
	case len(r.owners) > 0 && exposure.IsBootstrapAccess(r.group, opening.Rule):
		return finding.GroupBootstrapSSH
	}
	return finding.GroupOpenAdminPort
}

func (r *repair) holdOf(opening exposure.Opening, code finding.Code, add []snapshot.Rule) *hold {
	resource := &r.group.Resource
	return firstHold(
		func() *hold { return r.protection(resource, r.owners) },
		func() *hold { return r.ruleProtection(r.region.Name, opening.Rule) },
		func() *hold { return r.scopeHold(opening, code) },
		func() *hold {
			return r.gapHold(resource, snapshot.Rules, snapshot.VPCs, snapshot.PrefixLists, snapshot.Stacks)
		},
		func() *hold {
			if code == finding.GroupBootstrapSSH {
				return r.installHold()
			}
			return r.trafficHold(opening.Rule, add)
		},
		func() *hold { return r.fightHold(opening.Rule) },
		func() *hold { return r.limitHold(resource, r.owners, code) },
	)
}

func reported(reason string) *hold { return &hold{status: finding.Reported, reason: reason} }

// scopeHold covers the openings that are not ours to close.
func (r *repair) scopeHold(opening exposure.Opening, code finding.Code) *hold {
	groups := r.settings.Groups
	enforced := slices.ContainsFunc(opening.Ports, func(port exposure.Port) bool { return slices.Contains(groups.EnforcePorts, port.Number) })
	switch {
	case len(r.owners) == 0 && !groups.EnforceUnowned:
		return reported("no cluster owns the group (groups.enforce_unowned extends repairs to it)")
	case code == finding.GroupOpenAdminPort && !enforced:
		return reported("the port is not listed in groups.enforce_ports")
	case opening.Partial:
		return reported("it admits only part of the internet, which may be meant")
	case allDead(r.owners):
		return reported("the group is a held-back orphan, whose rules stay as they are")
	}
	return nil
}

// trafficHold covers the repairs that could cut more than the internet's way to a watched port.
func (r *repair) trafficHold(rule snapshot.Rule, add []snapshot.Rule) *hold {
	groups := r.settings.Groups
	if why := exposure.ByDesign(r.group, rule, groups.EnforcePorts); why != "" {
		return reported(why)
	}
	for _, exception := range r.exceptions() {
		if slices.ContainsFunc(exception.Ports, func(port int32) bool { return exposure.Reaches(rule, port) }) {
			return reported("it also spans a port that groups.allow accepts")
		}
	}
	if load := exposure.Load(slices.Concat(r.rules, add), r.region.PrefixLists, false); len(add) > 0 && load > r.ruleLimit(r.group) {
		limit := "groups.rule_quota"
		if r.group.MaxRules > 0 {
			limit = "the group's MaxRules"
		}
		return reported(fmt.Sprintf("the replacement would need %d rules, and %s is %d", load, limit, r.ruleLimit(r.group)))
	}
	return nil
}

// installHold keeps the bootstrap rule until the cluster has run for the grace period and has no bootstrap machine.
func (r *repair) installHold() *hold {
	if h := r.gapHold(&r.group.Resource, snapshot.Instances); h != nil {
		return h
	}
	waiting := &hold{status: finding.Waiting, fix: "It is revoked once the install is over; --grace sets how long that takes."}
	for _, cluster := range r.owners {
		var started time.Time
		for _, sign := range cluster.Signs {
			if sign.Instance != nil && isBootstrapMachine(sign.Instance, r.group) {
				waiting.reason = "the bootstrap machine " + sign.Instance.ID + " still exists"
				return waiting
			}
			if sign.Instance != nil && sign.Tagged && (started.IsZero() || sign.Instance.Created.Before(started)) {
				started = sign.Instance.Created
			}
		}
		if started.IsZero() {
			waiting.reason = "cluster " + cluster.ID + " has no machine yet, so its install may be starting"
			return waiting
		}
		if over := started.Add(r.grace()); r.snapshot.Taken.Before(over) {
			waiting.reason, waiting.until = "cluster "+cluster.ID+" has run for less than the grace period", over
			return waiting
		}
	}
	return nil
}

func isBootstrapMachine(instance *snapshot.Instance, group *snapshot.Group) bool {
	return strings.HasSuffix(instance.Tags["Name"], "-bootstrap") ||
		slices.ContainsFunc(instance.Uses.Profiles, func(name string) bool { return strings.HasSuffix(name, "-bootstrap-profile") }) ||
		exposure.IsBootstrapGroup(group) && slices.Contains(instance.Uses.Groups, group.ID)
}

func (r *repair) fightHold(rule snapshot.Rule) *hold {
	removals := 0
	for _, at := range r.Setbacks[r.group.ID].Revoked[rule.Traffic()] {
		if r.snapshot.Taken.Sub(at) < plan.FightWindow {
			removals++
		}
	}
	if removals < maxRemovals {
		return nil
	}
	who := cmp.Or(r.Setbacks[r.group.ID].OpenedBy, "somebody (CloudTrail's AuthorizeSecurityGroupIngress events say who)")
	return &hold{
		status: finding.Held, reason: fmt.Sprintf("it was removed %d times, and %s put it back", removals, who),
		fix: "Change the configuration of whatever adds the rule, or accept it in groups.allow.",
	}
}

func (r *repair) finding(opening exposure.Opening, code finding.Code, h *hold) finding.Finding {
	rule := opening.Rule
	services := make([]string, len(opening.Ports))
	for i, port := range opening.Ports {
		services[i] = port.String()
	}
	f := finding.New(code, r.group.Subject(), rule.Traffic()+" is open to the world",
		"rule "+rule.ID+" exposes "+strings.Join(services, ", "))
	f.Region, f.Cluster = r.region.Name, r.filedUnder(r.owners)
	f.Fix = "Allow the sources that need it, then run " + safetext.Inline(revokeCommand(r.region.Name, rule)) + "."
	if by := r.Setbacks[r.group.ID].OpenedBy; by != "" {
		f.Evidence = append(f.Evidence, "the group's rules were last opened by "+by)
	}
	if h != nil {
		f.Evidence = append(f.Evidence, "not repaired: "+h.reason)
		if h.status == finding.Waiting {
			f.Severity = finding.Info
		}
	}
	return f
}
