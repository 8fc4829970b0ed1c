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
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/sorted"
)

// ruleListings reads what the region's rules refer to, and nothing if they refer to nothing.
func (r *regional) ruleListings() (listings []listing) {
	vpcOf := make(map[string]string, len(r.region.Groups))
	for _, group := range r.region.Groups {
		vpcOf[group.ID] = group.VPC
	}
	var openVPCs, peeredVPCs, lists []string
	for _, group := range pointers(r.region.Groups) {
		if exposure.MayBeOpen(group) {
			openVPCs = append(openVPCs, group.VPC)
		}
		for _, rule := range group.Rules {
			if rule.PrefixList != "" {
				lists = append(lists, rule.PrefixList)
			} else if rule.PeerGroup != "" && vpcOf[rule.PeerGroup] != group.VPC && r.Scope.WholeAccount() && r.Previous == nil {
				peeredVPCs = append(peeredVPCs, group.VPC)
			}
		}
	}
	for _, each := range []struct {
		source snapshot.Source
		ids    []string
		read   func(context.Context, []string) error
	}{
		{snapshot.VPCs, openVPCs, r.vpcRanges}, {snapshot.PrefixLists, lists, r.prefixLists}, {snapshot.StaleRules, peeredVPCs, r.staleRules},
	} {
		if len(each.ids) > 0 {
			listings = append(listings, listing{each.source, func(ctx context.Context) error { return each.read(ctx, sorted.Set(each.ids)) }})
		}
	}
	return listings
}

func (r *regional) vpcRanges(ctx context.Context, ids []string) error {
	r.region.VPCRanges = map[string][]netip.Prefix{}
	input := &ec2.DescribeVpcsInput{}
	if len(ids) <= filterValues {
		input.Filters = []types.Filter{filter("vpc-id", ids...)}
	}
	return eachPage(ctx, ec2.NewDescribeVpcsPaginator(r.ec2(), input), func(page *ec2.DescribeVpcsOutput) {
		for _, vpc := range page.Vpcs {
			cidrs := []*string{vpc.CidrBlock}
			for _, v4 := range vpc.CidrBlockAssociationSet {
				cidrs = appendAssociated(cidrs, v4.CidrBlock, v4.CidrBlockState)
			}
			for _, v6 := range vpc.Ipv6CidrBlockAssociationSet {
				cidrs = appendAssociated(cidrs, v6.Ipv6CidrBlock, v6.Ipv6CidrBlockState)
			}
			r.region.VPCRanges[aws.ToString(vpc.VpcId)] = prefixes(cidrs...)
		}
	})
}

func appendAssociated(cidrs []*string, cidr *string, state *types.VpcCidrBlockState) []*string {
	if state != nil && !strings.HasPrefix(string(state.State), "associat") {
		return cidrs
	}
	return append(cidrs, cidr)
}

func (r *regional) prefixLists(ctx context.Context, ids []string) error {
	r.region.PrefixLists = map[string]snapshot.PrefixList{}
	var described []types.ManagedPrefixList
	pages := ec2.NewDescribeManagedPrefixListsPaginator(r.ec2(), &ec2.DescribeManagedPrefixListsInput{PrefixListIds: ids})
	if err := eachPage(ctx, pages, func(page *ec2.DescribeManagedPrefixListsOutput) { described = append(described, page.PrefixLists...) }); err != nil {
		return err
	}
	return tryEach(ctx, described, func(ctx context.Context, found types.ManagedPrefixList) error {
		list := snapshot.PrefixList{IPv6: aws.ToString(found.AddressFamily) == "IPv6"}
		entries := ec2.NewGetManagedPrefixListEntriesPaginator(r.ec2(), &ec2.GetManagedPrefixListEntriesInput{PrefixListId: found.PrefixListId})
		err := eachPage(ctx, entries, func(page *ec2.GetManagedPrefixListEntriesOutput) {
			list.Ranges = append(list.Ranges, prefixes(convert(page.Entries, func(e types.PrefixListEntry) *string { return e.Cidr })...)...)
		})
		// AWS's own lists state no maximum. Those of the gateway endpoints weigh one, the others about their length.
		list.Weight = cmp.Or(int(aws.ToInt32(found.MaxEntries)), len(list.Ranges))
		if name := aws.ToString(found.PrefixListName); aws.ToString(found.OwnerId) == "AWS" &&
			(strings.HasSuffix(name, ".s3") || strings.HasSuffix(name, ".dynamodb")) {
			list.Weight = 1
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.region.PrefixLists[aws.ToString(found.PrefixListId)] = list
		return err
	})
}

func (r *regional) staleRules(ctx context.Context, vpcs []string) error {
	type reference struct{ group, peer string }
	stale := map[reference]bool{}
	for _, vpc := range vpcs {
		pages := ec2.NewDescribeStaleSecurityGroupsPaginator(r.ec2(), &ec2.DescribeStaleSecurityGroupsInput{VpcId: &vpc})
		err := eachPage(ctx, pages, func(page *ec2.DescribeStaleSecurityGroupsOutput) {
			for _, group := range page.StaleSecurityGroupSet {
				for _, permission := range slices.Concat(group.StaleIpPermissions, group.StaleIpPermissionsEgress) {
					for _, pair := range permission.UserIdGroupPairs {
						stale[reference{aws.ToString(group.GroupId), aws.ToString(pair.GroupId)}] = true
					}
				}
			}
		})
		if err != nil {
			return err
		}
	}
	for _, group := range r.region.Groups {
		for _, rule := range pointers(group.Rules) {
			rule.Stale = rule.Stale || stale[reference{group.ID, rule.PeerGroup}]
		}
	}
	return nil
}

// groupReferences finds the other VPCs that depend on these groups; a peer's reference does not even block deletion.
func (r *regional) groupReferences(ctx context.Context, ids []string) error {
	return tryChunks(ctx, ids, filterValues, func(ctx context.Context, chunk []string) error {
		if err := r.peerReferences(ctx, chunk); err != nil {
			return err
		}
		pages := ec2.NewDescribeSecurityGroupVpcAssociationsPaginator(r.ec2(),
			&ec2.DescribeSecurityGroupVpcAssociationsInput{Filters: []types.Filter{filter("group-id", chunk...)}})
		return eachPage(ctx, pages, func(page *ec2.DescribeSecurityGroupVpcAssociationsOutput) {
			for _, association := range page.SecurityGroupVpcAssociations {
				if association.State != types.SecurityGroupVpcAssociationStateDisassociated {
					add(r.reading, &r.region.Peers, snapshot.Peer{Group: aws.ToString(association.GroupId), VPC: aws.ToString(association.VpcId)})
				}
			}
		})
	})
}

func (r *regional) peerReferences(ctx context.Context, ids []string) error {
	got, err := r.ec2().DescribeSecurityGroupReferences(ctx, &ec2.DescribeSecurityGroupReferencesInput{GroupId: ids})
	// One group that went since the listing fails the whole call, so halve until it is alone.
	if half := len(ids) / 2; cloud.IsNotFound(err) && half > 0 {
		return cmp.Or(r.peerReferences(ctx, ids[:half]), r.peerReferences(ctx, ids[half:]))
	} else if err != nil {
		return unlessNotFound(err)
	}
	for _, reference := range got.SecurityGroupReferenceSet {
		add(r.reading, &r.region.Peers, snapshot.Peer{Group: aws.ToString(reference.GroupId), VPC: aws.ToString(reference.ReferencingVpcId)})
	}
	return nil
}
