package inventory

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/exposure"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// EC2 takes this many values in a call's filters.
const filterValues = 200

// Groups reads security groups with their rules, as they are now. One that does not exist is left out.
func Groups(ctx context.Context, account *cloud.Account, region string, ids ...string) (groups []snapshot.Group, err error) {
	for chunk := range slices.Chunk(ids, filterValues) {
		var found []snapshot.Group
		var rules []snapshot.Rule
		var rulesErr error
		together(
			func() { found, err = listGroups(ctx, account, region, filter("group-id", chunk...)) },
			func() { rules, rulesErr = listRules(ctx, account, region, filter("group-id", chunk...)) },
		)
		if err = cmp.Or(err, rulesErr); err != nil {
			return nil, err
		}
		attachRules(found, rules)
		groups = append(groups, found...)
	}
	return groups, nil
}

// Rules reads one group's rules as they are now.
func Rules(ctx context.Context, account *cloud.Account, region, group string) ([]snapshot.Rule, error) {
	return listRules(ctx, account, region, filter("group-id", group))
}

// GroupsNamed reads, without their rules, the groups of a name.
func GroupsNamed(ctx context.Context, account *cloud.Account, region, name string) ([]snapshot.Group, error) {
	groups, err := listGroups(ctx, account, region, filter("group-name", name))
	// A star in a name is a wildcard to the filter.
	return slices.DeleteFunc(groups, func(g snapshot.Group) bool { return !strings.EqualFold(g.Name, name) }), err
}

// GroupsRestoredFrom reads, without their rules, the groups that undo made in place of one.
func GroupsRestoredFrom(ctx context.Context, account *cloud.Account, region, oldID string) ([]snapshot.Group, error) {
	return listGroups(ctx, account, region, filter("tag:"+owner.RestoredTag, oldID))
}

func listGroups(ctx context.Context, account *cloud.Account, region string, filters ...types.Filter) (groups []snapshot.Group, err error) {
	pages := ec2.NewDescribeSecurityGroupsPaginator(cloud.Client(account, region, ec2.NewFromConfig),
		&ec2.DescribeSecurityGroupsInput{Filters: filters, MaxResults: aws.Int32(ec2PageSize)})
	err = eachPage(ctx, pages, func(page *ec2.DescribeSecurityGroupsOutput) {
		for _, g := range page.SecurityGroups {
			// A group that another account shares with this one is not ours to judge.
			if cmp.Or(aws.ToString(g.OwnerId), account.ID) != account.ID {
				continue
			}
			group := snapshot.Group{
				Resource: ec2Resource(snapshot.KindGroup, region, g.GroupId, g.Tags, nil),
				VPC:      aws.ToString(g.VpcId), Description: aws.ToString(g.Description), MaxRules: aws.ToInt32(g.MaxRules),
			}
			group.Name = aws.ToString(g.GroupName)
			groups = append(groups, group)
		}
	})
	slices.SortFunc(groups, func(a, b snapshot.Group) int { return cmp.Compare(a.ID, b.ID) })
	return groups, err
}

func listRules(ctx context.Context, account *cloud.Account, region string, filters ...types.Filter) (rules []snapshot.Rule, err error) {
	pages := ec2.NewDescribeSecurityGroupRulesPaginator(cloud.Client(account, region, ec2.NewFromConfig),
		&ec2.DescribeSecurityGroupRulesInput{Filters: filters, MaxResults: aws.Int32(ec2PageSize)})
	err = eachPage(ctx, pages, func(page *ec2.DescribeSecurityGroupRulesOutput) {
		for _, rule := range page.SecurityGroupRules {
			rules = append(rules, ruleOf(rule, account.ID))
		}
	})
	slices.SortFunc(rules, func(a, b snapshot.Rule) int { return cmp.Compare(a.ID, b.ID) })
	return rules, err
}

var protocolNames = map[string]string{"1": "icmp", "6": snapshot.TCP, "17": "udp", "58": "icmpv6"}

func ruleOf(r types.SecurityGroupRule, account string) snapshot.Rule {
	protocol := strings.ToLower(aws.ToString(r.IpProtocol))
	rule := snapshot.Rule{
		ID: aws.ToString(r.SecurityGroupRuleId), Group: aws.ToString(r.GroupId), Egress: aws.ToBool(r.IsEgress),
		Protocol: cmp.Or(protocolNames[protocol], protocol), FromPort: aws.ToInt32(r.FromPort), ToPort: aws.ToInt32(r.ToPort),
		PrefixList: aws.ToString(r.PrefixListId), Description: aws.ToString(r.Description), Tags: ec2Tags(r.Tags),
	}
	if ranges := prefixes(r.CidrIpv4, r.CidrIpv6); len(ranges) > 0 {
		rule.Range = ranges[0]
	}
	if peer := r.ReferencedGroupInfo; peer != nil {
		rule.PeerGroup, rule.Stale = aws.ToString(peer.GroupId), aws.ToString(peer.PeeringStatus) == "deleted"
		if aws.ToString(peer.UserId) != account {
			rule.PeerAccount = aws.ToString(peer.UserId)
		}
	}
	return rule
}

// prefixes parses the ranges that are present.
func prefixes(cidrs ...*string) (ranges []netip.Prefix) {
	for _, cidr := range cidrs {
		if prefix, err := netip.ParsePrefix(aws.ToString(cidr)); err == nil {
			ranges = append(ranges, prefix)
		}
	}
	return ranges
}

func attachRules(groups []snapshot.Group, rules []snapshot.Rule) {
	byGroup := map[string][]snapshot.Rule{}
	for _, rule := range rules {
		byGroup[rule.Group] = append(byGroup[rule.Group], rule)
	}
	for i := range groups {
		groups[i].Rules = byGroup[groups[i].ID]
	}
}

// readOneGroup reads a group, what its rules refer to and, for a bootstrap rule, its cluster's instances.
func (r *reading) readOneGroup(ctx context.Context) {
	if slices.Contains(r.IgnoreRegions, r.Scope.Region) {
		r.snapshot.IgnoredRegions = []string{r.Scope.Region}
		return
	}
	region := r.in(&snapshot.Region{Name: r.Scope.Region})
	r.snapshot.Regions = []*snapshot.Region{region.region}
	region.list(ctx, listing{snapshot.Groups, region.scopedGroups})
	listings := region.ruleListings()
	var clusterKeys []string
	for _, group := range pointers(region.region.Groups) {
		if slices.ContainsFunc(group.Rules, func(rule snapshot.Rule) bool { return exposure.IsBootstrapAccess(group, rule) }) {
			clusterKeys = append(clusterKeys, owner.TagKeys(owner.ByTags(group.Tags))...)
		}
	}
	if len(clusterKeys) > 0 {
		listings = append(listings, listing{snapshot.Instances, func(ctx context.Context) error {
			return region.instances(ctx, filter("tag-key", clusterKeys...))
		}})
	}
	// A rule can be a stack's member without any tag to say so; that is worth asking only before a change.
	if r.Previous != nil {
		listings = append(listings, listing{snapshot.Stacks, region.stackMembers})
	}
	region.list(ctx, listings...)
}

func (r *regional) scopedGroups(ctx context.Context) (err error) {
	ids := []string{r.Scope.Group}
	if !strings.HasPrefix(r.Scope.Group, "sg-") {
		named, err := GroupsNamed(ctx, r.account, r.region.Name, r.Scope.Group)
		if err != nil {
			return err
		}
		ids = convert(named, func(g snapshot.Group) string { return g.ID })
	}
	r.region.Groups, err = Groups(ctx, r.account, r.region.Name, ids...)
	return err
}
