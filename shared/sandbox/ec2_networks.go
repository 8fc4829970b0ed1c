package sandbox

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustersweep/clustersweep/shared/snapshot"
)

var prefixListLimits = limits{1, 100, 0, "InvalidParameterValue"}

func isIPv6(cidr string) bool { return strings.Contains(cidr, ":") }

func (r *Resource) hasIPv6() bool { return slices.ContainsFunc(r.Ranges, isIPv6) }

func describeVpcs(v view, in *ec2.DescribeVpcsInput) (*ec2.DescribeVpcsOutput, error) {
	found, next, err := v.search(v.all(snapshot.KindVPC), query{
		filters: in.Filters, fields: fieldTable{"vpc-id": idField}, ids: in.VpcIds, notFound: "InvalidVpcID.NotFound",
		token: in.NextToken, size: in.MaxResults,
	})
	return &ec2.DescribeVpcsOutput{NextToken: next, Vpcs: convert(found, v.vpc)}, err
}

func (v view) vpc(r *Resource) types.Vpc {
	vpc := types.Vpc{VpcId: new(r.ID), OwnerId: new(v.a.ID), IsDefault: new(r.Name == defaultName), State: types.VpcStateAvailable, Tags: r.Tags.ec2()}
	associated := &types.VpcCidrBlockState{State: types.VpcCidrBlockStateCodeAssociated}
	for _, cidr := range r.Ranges {
		if isIPv6(cidr) {
			vpc.Ipv6CidrBlockAssociationSet = append(vpc.Ipv6CidrBlockAssociationSet,
				types.VpcIpv6CidrBlockAssociation{Ipv6CidrBlock: &cidr, Ipv6CidrBlockState: associated})
			continue
		}
		vpc.CidrBlockAssociationSet = append(vpc.CidrBlockAssociationSet, types.VpcCidrBlockAssociation{CidrBlock: &cidr, CidrBlockState: associated})
		vpc.CidrBlock = vpc.CidrBlockAssociationSet[0].CidrBlock
	}
	return vpc
}

func describeManagedPrefixLists(v view, in *ec2.DescribeManagedPrefixListsInput) (*ec2.DescribeManagedPrefixListsOutput, error) {
	found, next, err := v.search(v.all(KindPrefixList), query{
		filters: in.Filters, fields: fieldTable{"prefix-list-id": idField, "prefix-list-name": nameField},
		ids: in.PrefixListIds, notFound: "InvalidPrefixListID.NotFound", token: in.NextToken, size: in.MaxResults, limits: prefixListLimits,
	})
	return &ec2.DescribeManagedPrefixListsOutput{NextToken: next, PrefixLists: convert(found, func(r *Resource) types.ManagedPrefixList {
		family := "IPv4"
		if r.hasIPv6() {
			family = "IPv6"
		}
		return types.ManagedPrefixList{
			PrefixListId: new(r.ID), PrefixListName: new(r.Name), OwnerId: new(v.a.ID), AddressFamily: &family, Tags: r.Tags.ec2(),
			MaxEntries: new(int32(len(r.Ranges))), //nolint:gosec // Far below the limit.
		}
	})}, err
}

func getManagedPrefixListEntries(v view, in *ec2.GetManagedPrefixListEntriesInput) (*ec2.GetManagedPrefixListEntriesOutput, error) {
	list := v.get(KindPrefixList, *in.PrefixListId)
	if list == nil {
		return nil, Error("InvalidPrefixListID.NotFound", "The prefix list ID '%s' does not exist", *in.PrefixListId)
	}
	ranges, next, err := pageOfTexts(v, list.Ranges, in.NextToken, in.MaxResults, prefixListLimits)
	entries := convert(ranges, func(cidr string) types.PrefixListEntry { return types.PrefixListEntry{Cidr: &cidr} })
	return &ec2.GetManagedPrefixListEntriesOutput{NextToken: next, Entries: entries}, err
}
