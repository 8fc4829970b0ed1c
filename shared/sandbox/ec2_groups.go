package sandbox

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustersweep/clustersweep/shared/snapshot"
)

const groupNotFound = "InvalidGroup.NotFound"

func (v view) insertGroup(r *Resource) *Resource {
	everywhere := []string{World}
	if r.first(snapshot.KindVPC).hasIPv6() {
		everywhere = append(everywhere, "::/0")
	}
	for _, peer := range everywhere {
		r.Rules = append(r.Rules, v.identified(Rule{Egress: true, Protocol: allProtocols, From: -1, To: -1, Peer: peer}))
	}
	return v.insert(r)
}

func (v view) group(id *string) (*Resource, error) {
	if id == nil {
		return nil, Error("MissingParameter", "The request must contain the parameter groupId")
	}
	if group := v.get(snapshot.KindGroup, *id); group != nil {
		return group, nil
	}
	return nil, Error(groupNotFound, "The security group '%s' does not exist", *id)
}

func (r *Resource) refersTo(group *Resource) bool {
	return slices.ContainsFunc(r.Rules, func(rule Rule) bool { return rule.Peer == group.ID })
}

var groupFields = fieldTable{"group-id": idField, "group-name": nameField, "vpc-id": vpcField}

func describeSecurityGroups(v view, in *ec2.DescribeSecurityGroupsInput) (*ec2.DescribeSecurityGroupsOutput, error) {
	ids := slices.Clone(in.GroupIds)
	for _, name := range in.GroupNames {
		group := v.groupIn(v.defaultVPC(), name)
		if group == nil {
			return nil, Error(groupNotFound, "The security group '%s' does not exist in default VPC", name)
		}
		ids = append(ids, group.ID)
	}
	found, next, err := v.search(v.all(snapshot.KindGroup), query{
		filters: in.Filters, fields: groupFields, ids: ids, notFound: groupNotFound, token: in.NextToken, size: in.MaxResults,
	})
	return &ec2.DescribeSecurityGroupsOutput{NextToken: next, SecurityGroups: convert(found, func(r *Resource) types.SecurityGroup {
		return types.SecurityGroup{
			GroupId: new(r.ID), GroupName: new(r.Name), Description: new(r.Description), VpcId: new(r.VPC()), OwnerId: new(v.a.ID), Tags: r.Tags.ec2(),
			IpPermissions: convert(direction(r.Rules, false), v.permission), IpPermissionsEgress: convert(direction(r.Rules, true), v.permission),
			MaxRules: r.MaxRules,
		}
	})}, err
}

func (v view) groupIn(vpc *Resource, name string) *Resource {
	for _, group := range v.namesakes(snapshot.KindGroup, name) {
		if group.uses(vpc) {
			return group
		}
	}
	return nil
}

func describeSecurityGroupRules(v view, in *ec2.DescribeSecurityGroupRulesInput) (*ec2.DescribeSecurityGroupRulesOutput, error) {
	q := query{filters: in.Filters, fields: fieldTable{"group-id": idField}, ids: in.SecurityGroupRuleIds, size: in.MaxResults}
	if err := q.check(); err != nil {
		return nil, err
	}
	var rules []placedRule
	for _, group := range where(v.all(snapshot.KindGroup), q.matches) {
		for _, rule := range group.Rules {
			if len(q.ids) == 0 || slices.Contains(q.ids, rule.ID) {
				rules = append(rules, placedRule{rule, group})
			}
		}
	}
	if len(rules) < len(q.ids) {
		return nil, Error(ruleNotFound, "One of the security group rule IDs %v does not exist", q.ids)
	}
	slices.SortFunc(rules, func(a, b placedRule) int { return a.serial - b.serial })
	rules, next, err := page(v, rules, in.NextToken, in.MaxResults, ec2Limits)
	return &ec2.DescribeSecurityGroupRulesOutput{NextToken: next, SecurityGroupRules: convert(rules, v.securityGroupRule)}, err
}

func describeSecurityGroupReferences(v view, in *ec2.DescribeSecurityGroupReferencesInput) (*ec2.DescribeSecurityGroupReferencesOutput, error) {
	out := &ec2.DescribeSecurityGroupReferencesOutput{}
	for _, id := range in.GroupId {
		group, err := v.group(&id)
		if err != nil {
			return nil, err
		}
		for _, other := range slices.Concat(v.all(snapshot.KindPeer), v.all(snapshot.KindGroup)) {
			if other.uses(group) || other.VPC() != group.VPC() && other.refersTo(group) {
				out.SecurityGroupReferenceSet = append(out.SecurityGroupReferenceSet, types.SecurityGroupReference{
					GroupId: &id, ReferencingVpcId: new(cmp.Or(other.VPC(), other.ID)), VpcPeeringConnectionId: new(newID("pcx-", other.serial)),
				})
			}
		}
	}
	return out, nil
}

func describeSecurityGroupVpcAssociations(
	v view, in *ec2.DescribeSecurityGroupVpcAssociationsInput,
) (*ec2.DescribeSecurityGroupVpcAssociationsOutput, error) {
	found, next, err := v.search(v.all(KindAssociation), query{
		filters: in.Filters, fields: fieldTable{"group-id": (*Resource).groupIDs, "vpc-id": vpcField}, token: in.NextToken, size: in.MaxResults,
	})
	associations := convert(found, func(r *Resource) types.SecurityGroupVpcAssociation {
		return types.SecurityGroupVpcAssociation{
			GroupId: new(r.first(snapshot.KindGroup).ID), VpcId: new(r.VPC()), State: types.SecurityGroupVpcAssociationStateAssociated,
		}
	})
	return &ec2.DescribeSecurityGroupVpcAssociationsOutput{NextToken: next, SecurityGroupVpcAssociations: associations}, err
}

var staleLimits = limits{5, 255, 0, "InvalidParameterValue"}

func describeStaleSecurityGroups(v view, in *ec2.DescribeStaleSecurityGroupsInput) (*ec2.DescribeStaleSecurityGroupsOutput, error) {
	isStale := func(r Rule) bool {
		return r.namesGroup() && r.PeerAccount == "" && v.get(snapshot.KindGroup, r.Peer) == nil
	}
	stale := func(group *Resource, egress bool) []types.StaleIpPermission {
		return convert(where(direction(group.Rules, egress), isStale), func(r Rule) types.StaleIpPermission {
			p := v.permission(r)
			return types.StaleIpPermission{IpProtocol: p.IpProtocol, FromPort: p.FromPort, ToPort: p.ToPort, UserIdGroupPairs: p.UserIdGroupPairs}
		})
	}
	groups := where(v.all(snapshot.KindGroup), func(r *Resource) bool { return r.VPC() == *in.VpcId && slices.ContainsFunc(r.Rules, isStale) })
	found, next, err := page(v, groups, in.NextToken, in.MaxResults, staleLimits)
	return &ec2.DescribeStaleSecurityGroupsOutput{NextToken: next, StaleSecurityGroupSet: convert(found, func(r *Resource) types.StaleSecurityGroup {
		return types.StaleSecurityGroup{
			GroupId: new(r.ID), GroupName: new(r.Name), VpcId: in.VpcId, StaleIpPermissions: stale(r, false), StaleIpPermissionsEgress: stale(r, true),
		}
	})}, err
}

func createSecurityGroup(v view, in *ec2.CreateSecurityGroupInput) (*ec2.CreateSecurityGroupOutput, error) {
	vpc := v.defaultVPC()
	if in.VpcId != nil {
		vpc = v.get(snapshot.KindVPC, *in.VpcId)
	}
	tags, err := acceptEC2Tags(in.TagSpecifications, types.ResourceTypeSecurityGroup)
	switch name := *in.GroupName; {
	case err != nil:
		return nil, err
	case vpc == nil:
		return nil, Error("InvalidVpcID.NotFound", "The vpc ID '%s' does not exist", aws.ToString(in.VpcId))
	case name == "" || name == defaultName || strings.HasPrefix(name, "sg-") || *in.Description == "":
		return nil, Error("InvalidParameterValue", "The group name '%s' is reserved, or the name or description is empty", name)
	case v.current().groupIn(vpc, name) != nil:
		return nil, Error("InvalidGroup.Duplicate", "The security group '%s' already exists for VPC '%s'", name, vpc.ID)
	}
	group := v.insertGroup(&Resource{Kind: snapshot.KindGroup, Name: *in.GroupName, Description: *in.Description, Tags: tags, Uses: []*Resource{vpc}, MaxRules: in.MaxRules})
	return &ec2.CreateSecurityGroupOutput{GroupId: new(group.ID), Tags: tags.ec2()}, nil
}

// deleteSecurityGroup is not stopped by templates or by peered VPCs, because EC2 is not. A rule of the group that
// names the group itself does stop it, as EC2's guide says.
func deleteSecurityGroup(v view, in *ec2.DeleteSecurityGroupInput) (*ec2.DeleteSecurityGroupOutput, error) {
	group, err := v.group(in.GroupId)
	if err != nil {
		return nil, err
	}
	if group.Name == defaultName {
		return nil, Error("CannotDelete", "the specified group: %q name: \"default\" cannot be deleted by a user", group.ID)
	}
	now := v.current()
	for _, other := range slices.Concat(now.interfaces(), now.all(KindAssociation), now.all(snapshot.KindGroup)) {
		if other.uses(group) || other.VPC() == group.VPC() && other.refersTo(group) {
			return nil, Error("DependencyViolation", "resource %s has a dependent object", group.ID)
		}
	}
	v.remove(group)
	return &ec2.DeleteSecurityGroupOutput{Return: new(true), GroupId: in.GroupId}, nil
}
