package assess

import (
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

// user is a resource that refers to an orphan.
type user struct {
	*snapshot.Resource
	// detail completes the sentence that names the user.
	detail string
	// rule is set when a security group's rule is the reference.
	rule *snapshot.Rule
	// yields is set when the reference can be revoked although the user stays.
	yields bool
}

func (u user) holds(o *orphan) *hold {
	verb := "it is used by "
	if u.rule != nil {
		verb = "it is named in a rule of "
	}
	return &hold{
		status: finding.Held, by: u.Resource, reason: verb + u.Describe() + u.detail,
		fix: "Remove " + u.Subject().Label() + ", or its reference to " + o.Subject().Label() + "; the next cleanup then takes it.",
	}
}

// reference is how one resource names another.
type reference struct {
	kind         snapshot.Kind
	region, name string
}

// linker finds the orphans that a reference can mean: a group's name, say, repeats across VPCs.
type linker map[reference][]*orphan

func (l linker) link(u user, kind snapshot.Kind, region string, names ...string) {
	for _, name := range names {
		for _, o := range l[reference{kind, region, strings.ToLower(name)}] {
			o.users = append(o.users, u)
		}
	}
}

func (l linker) linkUses(r *snapshot.Resource, uses snapshot.Uses) {
	u := user{Resource: r}
	l.link(u, snapshot.KindProfile, "", uses.Profiles...)
	l.link(u, snapshot.KindRole, "", uses.Roles...)
	l.link(u, snapshot.KindGroup, r.Region, uses.Groups...)
	l.link(u, snapshot.KindTemplate, r.Region, uses.Templates...)
}

func (j *judge) linkUsers(os orphans) {
	l := linker{}
	for _, o := range os.all {
		for _, name := range slices.Compact([]string{o.ID, o.Name}) {
			key := reference{o.Kind, o.Region, strings.ToLower(name)}
			l[key] = append(l[key], o)
		}
	}
	for i := range j.snapshot.Profiles {
		l.linkUses(&j.snapshot.Profiles[i].Resource, snapshot.Uses{Roles: j.snapshot.Profiles[i].Roles})
	}
	for _, region := range j.snapshot.Regions {
		l.linkRegion(region)
		j.linkRules(os, region)
	}
}

func (l linker) linkRegion(region *snapshot.Region) {
	terminated := map[string]bool{}
	for i := range region.Instances {
		if instance := &region.Instances[i]; instance.State == snapshot.Terminated {
			terminated[instance.ID] = true
		} else {
			l.linkUses(&instance.Resource, instance.Uses)
		}
	}
	for i := range region.Interfaces {
		if eni := &region.Interfaces[i]; !terminated[eni.Instance] {
			u := user{Resource: &eni.Resource}
			if eni.Description != "" {
				u.detail = " (" + eni.Description + ")"
			}
			l.link(u, snapshot.KindGroup, region.Name, eni.Groups...)
		}
	}
	for i := range region.Launchers {
		l.linkUses(&region.Launchers[i].Resource, region.Launchers[i].Uses)
	}
	for i := range region.Templates {
		l.linkUses(&region.Templates[i].Resource, region.Templates[i].Uses)
	}
	for i := range region.Leftovers {
		l.linkUses(&region.Leftovers[i].Resource, snapshot.Uses{Groups: region.Leftovers[i].Groups})
	}
	for _, peer := range region.Peers {
		l.link(user{Resource: &snapshot.Resource{Kind: snapshot.KindPeer, ID: peer.VPC}}, snapshot.KindGroup, region.Name, peer.Group)
	}
}

func (j *judge) linkRules(os orphans, region *snapshot.Region) {
	vpcs := make(map[string]string, len(region.Groups))
	for _, group := range region.Groups {
		vpcs[group.ID] = group.VPC
	}
	for g := range region.Groups {
		group := &region.Groups[g]
		for r := range group.Rules {
			if named := os.byID[group.Rules[r].PeerGroup]; named != nil {
				named.users = append(named.users, j.ruleUser(group, &group.Rules[r], vpcs[named.ID]))
			}
		}
	}
}

// ruleUser decides whether a rule that names an orphaned group may be revoked while its own group stays.
func (j *judge) ruleUser(group *snapshot.Group, rule *snapshot.Rule, namedVPC string) user {
	u, owners := user{Resource: &group.Resource, rule: rule}, j.clusters.Owners(&group.Resource)
	living := len(owners) == 0 || slices.ContainsFunc(owners, func(c *verdict.Cluster) bool {
		return c.State != verdict.Dead && c.State != verdict.Unknown
	})
	protection := firstHold(
		func() *hold { return j.protection(&group.Resource, owners) },
		func() *hold { return j.ruleProtection(group.Region, *rule) },
	)
	switch {
	case protection != nil:
		u.detail = ", which is protected (" + protection.reason + ")"
	case group.VPC != namedVPC:
		u.detail = ", in the peered VPC " + group.VPC
	case !living:
		u.detail = ", which is itself held back"
	default:
		u.yields = true
	}
	return u
}
