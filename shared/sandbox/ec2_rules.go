package sandbox

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustersweep/clustersweep/shared/snapshot"
)

const (
	// ruleQuota holds for each direction and address family of a group.
	ruleQuota    = 60
	ruleNotFound = "InvalidSecurityGroupRuleId.NotFound"
)

// rulesOf splits permissions into one rule for each peer.
func (v view) rulesOf(permissions []types.IpPermission, egress bool) (rules []Rule, err error) {
	for _, p := range permissions {
		rule := Rule{Egress: egress, Protocol: canonicalProtocol(aws.ToString(p.IpProtocol)), From: -1, To: -1}
		if slices.Contains([]string{"tcp", "udp", "icmp", "icmpv6"}, rule.Protocol) && p.FromPort != nil && p.ToPort != nil {
			rule.From, rule.To = *p.FromPort, *p.ToPort
		}
		if rule.Protocol == "" || (rule.Protocol == "tcp" || rule.Protocol == "udp") && (rule.From < 0 || rule.From > rule.To) {
			return nil, Error("InvalidParameterValue", "Must specify a protocol, and both from and to ports with TCP/UDP.")
		}
		add := func(peer, account string, description *string) {
			rule.Peer, rule.PeerAccount, rule.Description = peer, account, aws.ToString(description)
			rules = append(rules, rule)
		}
		addRange := func(cidr, description *string, ipv6 bool) {
			prefix, bad := netip.ParsePrefix(aws.ToString(cidr))
			if bad != nil || prefix.Addr().Is6() != ipv6 {
				err = Error("InvalidParameterValue", "CIDR block %s is malformed", aws.ToString(cidr))
			}
			add(prefix.Masked().String(), "", description)
		}
		for _, r := range p.IpRanges {
			addRange(r.CidrIp, r.Description, false)
		}
		for _, r := range p.Ipv6Ranges {
			addRange(r.CidrIpv6, r.Description, true)
		}
		for _, list := range p.PrefixListIds {
			add(aws.ToString(list.PrefixListId), "", list.Description)
		}
		for _, pair := range p.UserIdGroupPairs {
			add(aws.ToString(pair.GroupId), v.foreign(pair.UserId), pair.Description)
		}
	}
	return rules, err
}

// foreign is the account's id, unless that is our own.
func (v view) foreign(account *string) string {
	if aws.ToString(account) == v.a.ID {
		return ""
	}
	return aws.ToString(account)
}

func (v view) checkPeer(rule Rule) error {
	switch {
	case rule.Peer == "":
		return Error("MissingParameter", "Source group ID missing.")
	case rule.namesGroup() && rule.PeerAccount == "" && v.get(snapshot.KindGroup, rule.Peer) == nil:
		return Error(groupNotFound, "The security group '%s' does not exist", rule.Peer)
	case rule.namesList() && v.get(KindPrefixList, rule.Peer) == nil:
		return Error("InvalidPrefixListID.NotFound", "The prefix list ID '%s' does not exist", rule.Peer)
	}
	return nil
}

// overQuota counts a group for both address families, and a prefix list at its size.
func (v view) overQuota(group *Resource, rules []Rule) bool {
	used := map[bool]int{}
	for _, rule := range rules {
		if list := v.get(KindPrefixList, rule.Peer); list != nil {
			used[list.hasIPv6()] += len(list.Ranges)
		} else if rule.namesGroup() {
			used[false]++
			used[true]++
		} else {
			used[isIPv6(rule.Peer)]++
		}
	}
	return max(used[false], used[true]) > cmp.Or(int(aws.ToInt32(group.MaxRules)), ruleQuota)
}

// authorize adds all of the rules or none.
func (v view) authorize(id *string, permissions []types.IpPermission, sent []types.TagSpecification, egress bool) ([]types.SecurityGroupRule, error) {
	group, groupErr := v.group(id)
	rules, rulesErr := v.rulesOf(permissions, egress)
	tags, tagsErr := acceptEC2Tags(sent, types.ResourceTypeSecurityGroupRule)
	if err := cmp.Or(groupErr, rulesErr, tagsErr); err != nil {
		return nil, err
	}
	if len(rules) == 0 {
		return nil, Error("MissingParameter", "The request must contain the parameter ipPermissions")
	}
	all := slices.Clone(group.Rules)
	for _, rule := range rules {
		if err := v.checkPeer(rule); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(all, rule.duplicates) {
			return nil, Error("InvalidPermission.Duplicate", "the specified rule %q already exists", rule)
		}
		rule.Tags = tags
		all = append(all, v.identified(rule))
	}
	if v.overQuota(group, direction(all, egress)) {
		return nil, Error("RulesPerSecurityGroupLimitExceeded", "The maximum number of rules per security group has been reached.")
	}
	v.update(group, func(r *Resource) { r.Rules = all })
	return convert(all[len(group.Rules):], func(r Rule) types.SecurityGroupRule { return v.securityGroupRule(placedRule{r, group}) }), nil
}

// revoke succeeds in a default VPC even for permissions that match no rule, and returns those.
func (v view) revoke(id *string, ruleIDs []string, permissions []types.IpPermission, egress bool) (unknown []types.IpPermission, _ error) {
	group, groupErr := v.group(id)
	described, rulesErr := v.rulesOf(permissions, egress)
	if err := cmp.Or(groupErr, rulesErr); err != nil {
		return nil, err
	}
	if (len(ruleIDs) == 0) == (len(described) == 0) {
		return nil, Error("MissingParameter", "Either 'ipPermissions' or 'securityGroupRuleIds' should be provided.")
	}
	for _, ruleID := range ruleIDs {
		if !slices.ContainsFunc(group.Rules, func(r Rule) bool { return r.ID == ruleID && r.Egress == egress }) {
			return nil, Error(ruleNotFound, "The security group rule ID '%s' does not exist", ruleID)
		}
	}
	unknown = convert(where(described, func(r Rule) bool { return !slices.ContainsFunc(group.Rules, r.duplicates) }), v.permission)
	if len(unknown) > 0 && !group.uses(v.defaultVPC()) {
		return nil, Error("InvalidPermission.NotFound", "The specified rule does not exist in this security group.")
	}
	v.update(group, func(edited *Resource) {
		edited.Rules = slices.DeleteFunc(edited.Rules, func(r Rule) bool {
			return slices.Contains(ruleIDs, r.ID) || slices.ContainsFunc(described, r.duplicates)
		})
	})
	return unknown, nil
}

func authorizeIngress(v view, in *ec2.AuthorizeSecurityGroupIngressInput) (*ec2.AuthorizeSecurityGroupIngressOutput, error) {
	rules, err := v.authorize(in.GroupId, in.IpPermissions, in.TagSpecifications, false)
	return &ec2.AuthorizeSecurityGroupIngressOutput{Return: new(true), SecurityGroupRules: rules}, err
}

func authorizeEgress(v view, in *ec2.AuthorizeSecurityGroupEgressInput) (*ec2.AuthorizeSecurityGroupEgressOutput, error) {
	rules, err := v.authorize(in.GroupId, in.IpPermissions, in.TagSpecifications, true)
	return &ec2.AuthorizeSecurityGroupEgressOutput{Return: new(true), SecurityGroupRules: rules}, err
}

func revokeIngress(v view, in *ec2.RevokeSecurityGroupIngressInput) (*ec2.RevokeSecurityGroupIngressOutput, error) {
	unknown, err := v.revoke(in.GroupId, in.SecurityGroupRuleIds, in.IpPermissions, false)
	return &ec2.RevokeSecurityGroupIngressOutput{Return: new(true), UnknownIpPermissions: unknown}, err
}

func revokeEgress(v view, in *ec2.RevokeSecurityGroupEgressInput) (*ec2.RevokeSecurityGroupEgressOutput, error) {
	unknown, err := v.revoke(in.GroupId, in.SecurityGroupRuleIds, in.IpPermissions, true)
	return &ec2.RevokeSecurityGroupEgressOutput{Return: new(true), UnknownIpPermissions: unknown}, err
}
