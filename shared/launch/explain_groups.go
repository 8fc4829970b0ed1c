package launch

import (
	"cmp"
	"slices"
	"strings"
)

func explainEmptyGroup(c *Case, facts Facts) advice {
	said := advice{
		summary:  "The launch carried no security group: groupId is the id of a security group, and it was empty",
		fix:      setGroups(c.Controller, c.nodeGroups(facts)),
		evidence: []string{"likely reason: a group was given by a name or filter that matched nothing in the subnet's VPC"},
	}
	if c.Controller == clusterAPI {
		said.evidence[0] = "likely reason: the machine selects its groups with filters, which Cluster API ignores at launch when the " +
			"AWSCluster is externally managed, as on OpenShift; with publicIP: true, versions before 2.7.0 (OpenShift 4.18) " +
			"then send the empty list. A Local Zone is not the cause"
		said.fix += " in place of the filters; upgrading alone starts the machine in the VPC's default group"
	}
	said.evidence = append(said.evidence, c.subnetPlace(facts), c.clusterGroups(facts))
	return said
}

func explainGroupName(c *Case, facts Facts) advice {
	said := advice{summary: "The launch gave a security group by name, but with a subnet EC2 takes only ids"}
	var ids []string
	for _, group := range facts.Groups {
		if group.VPC == facts.Subnet.VPC {
			ids = append(ids, group.ID)
			said.evidence = append(said.evidence, group.Name+" is "+group.ID+" in "+group.VPC)
		}
	}
	said.fix = setGroups(c.Controller, ids)
	return said
}

func explainWrongVPC(c *Case, facts Facts) advice {
	return advice{
		summary:  "The security group and the subnet are in different VPCs",
		fix:      "use a subnet of the group's VPC, or groups of the subnet's: " + setGroups(c.Controller, c.nodeGroups(facts)),
		evidence: []string{c.groupPlace(facts), c.subnetPlace(facts), c.clusterGroups(facts)},
	}
}

func explainMissingGroup(c *Case, facts Facts) advice {
	said := advice{
		summary:  "The launch names a security group that does not exist in the subnet's VPC",
		fix:      setGroups(c.Controller, c.nodeGroups(facts)),
		evidence: []string{c.groupPlace(facts), c.subnetPlace(facts), c.clusterGroups(facts)},
	}
	if c.Group == "" || !slices.ContainsFunc(facts.Groups, func(g Group) bool { return g.RestoredFrom == c.Group }) {
		return said
	}
	ids := slices.Clone(c.Groups)
	if !slices.Contains(ids, c.Group) {
		ids = append(ids, c.Group)
	}
	for _, group := range facts.Groups {
		if at := slices.Index(ids, group.RestoredFrom); at >= 0 {
			ids[at] = group.ID
			said.evidence = append(said.evidence, group.RestoredFrom+" was restored as "+group.ID)
		}
	}
	said.summary = "The launch names a security group by its old id: it was removed, and restored under a new one"
	said.fix = setGroups(c.Controller, ids)
	return said
}

func (c *Case) subnetPlace(facts Facts) string {
	if facts.Read&NeedSubnet != 0 && facts.Subnet.VPC == "" {
		return c.Subnet + " does not exist now"
	}
	return phrase(c.Subnet+" is in ", facts.Subnet.VPC+phrase(", zone ", facts.Subnet.Zone))
}

func (c *Case) groupPlace(facts Facts) string {
	if facts.Read&NeedGroups == 0 || c.Group == "" {
		return ""
	}
	for _, group := range facts.Groups {
		if group.ID == c.Group || group.Name == c.Group {
			return group.label() + " is in " + group.VPC
		}
	}
	return c.Group + " exists in no VPC of this region"
}

func (g Group) label() string { return g.ID + " (" + g.Name + ")" }

func (c *Case) clusterGroups(facts Facts) string {
	if facts.Read&NeedClusterGroups == 0 {
		return ""
	}
	var labels []string
	for _, group := range facts.ClusterGroups {
		labels = append(labels, group.label())
	}
	return "groups of " + cmp.Or(c.Cluster, facts.Cluster) + phrase(" in ", facts.Subnet.VPC) + ": " + cmp.Or(some(labels), "none")
}

// nodeGroups picks, by the installers' names for them, the groups that a machine of this profile belongs in.
func (c *Case) nodeGroups(facts Facts) (ids []string) {
	cluster := cmp.Or(c.Cluster, facts.Cluster)
	names := []string{cluster + "-node", cluster + "-lb", cluster + "-worker-sg", cluster + "-default-sg", "nodes." + cluster}
	if containsAny(c.Profile, []string{"-master-", "masters.", "control-plane."}) {
		names = []string{cluster + "-node", cluster + "-lb", cluster + "-controlplane", cluster + "-master-sg", "masters." + cluster}
	}
	for _, group := range facts.ClusterGroups {
		if slices.Contains(names, group.Name) || strings.HasPrefix(group.Name, "eks-cluster-sg-") {
			ids = append(ids, group.ID)
		}
	}
	return ids
}
