package inventory

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustersweep/clustersweep/shared/exposure"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// leftoverListings reads the kinds that are only reported. They are costly, so only a suspicion has them read.
func (r *regional) leftoverListings(suspected bool) []listing {
	balancers := listing{snapshot.LoadBalancers, r.loadBalancers}
	switch {
	case r.Previous != nil:
		for _, earlier := range r.Previous.Regions {
			if earlier.Name == r.region.Name {
				r.region.Leftovers = slices.Clone(earlier.Leftovers)
			}
		}
	case suspected:
		return []listing{
			{snapshot.Volumes, r.volumes},
			{snapshot.VolumeSnapshots, r.volumeSnapshots},
			{snapshot.Addresses, r.addresses},
			{snapshot.NATGateways, r.natGateways},
			{snapshot.OwnedVPCs, r.ownedVPCs},
			balancers,
			{snapshot.TargetGroups, r.targetGroups},
		}
	case slices.ContainsFunc(r.region.Groups, func(g snapshot.Group) bool {
		return slices.ContainsFunc(g.Rules, func(rule snapshot.Rule) bool { return exposure.LoadBalancerOf(rule) != "" })
	}):
		return []listing{balancers}
	}
	return nil
}

func ownedByAnyCluster() types.Filter { return filter("tag-key", owner.TagKeyPattern) }

func (r *regional) addLeftover(kind snapshot.Kind, id *string, tags []types.Tag, created *time.Time, attachedTo *string) {
	if resource := ec2Resource(kind, r.region.Name, id, tags, created); ofInterest(resource.Tags) {
		add(r.reading, &r.region.Leftovers, snapshot.Leftover{Resource: resource, AttachedTo: aws.ToString(attachedTo)})
	}
}

func (r *regional) volumes(ctx context.Context) error {
	pages := ec2.NewDescribeVolumesPaginator(r.ec2(), &ec2.DescribeVolumesInput{
		Filters: []types.Filter{ownedByAnyCluster()}, IncludeManagedResources: aws.Bool(true), MaxResults: aws.Int32(ec2PageSize / 2),
	})
	return eachPage(ctx, pages, func(page *ec2.DescribeVolumesOutput) {
		for _, volume := range page.Volumes {
			instances := convert(volume.Attachments, func(a types.VolumeAttachment) *string { return a.InstanceId })
			if volume.State != types.VolumeStateDeleting && volume.State != types.VolumeStateDeleted {
				r.addLeftover(snapshot.KindVolume, volume.VolumeId, volume.Tags, volume.CreateTime, cmp.Or(instances...))
			}
		}
	})
}

func (r *regional) volumeSnapshots(ctx context.Context) error {
	pages := ec2.NewDescribeSnapshotsPaginator(r.ec2(), &ec2.DescribeSnapshotsInput{
		OwnerIds: []string{"self"}, Filters: []types.Filter{ownedByAnyCluster()}, MaxResults: aws.Int32(ec2PageSize),
	})
	return eachPage(ctx, pages, func(page *ec2.DescribeSnapshotsOutput) {
		for _, found := range page.Snapshots {
			r.addLeftover(snapshot.KindSnapshot, found.SnapshotId, found.Tags, found.StartTime, nil)
		}
	})
}

func (r *regional) addresses(ctx context.Context) error {
	got, err := r.ec2().DescribeAddresses(ctx, &ec2.DescribeAddressesInput{Filters: []types.Filter{ownedByAnyCluster()}})
	if err != nil {
		return err
	}
	for _, address := range got.Addresses {
		r.addLeftover(snapshot.KindElasticIP, address.AllocationId, address.Tags, nil, address.NetworkInterfaceId)
	}
	return nil
}

func (r *regional) natGateways(ctx context.Context) error {
	return eachPage(ctx, ec2.NewDescribeNatGatewaysPaginator(r.ec2(), &ec2.DescribeNatGatewaysInput{}), func(page *ec2.DescribeNatGatewaysOutput) {
		for _, gateway := range page.NatGateways {
			if gateway.State == types.NatGatewayStateAvailable || gateway.State == types.NatGatewayStatePending {
				r.addLeftover(snapshot.KindNATGateway, gateway.NatGatewayId, gateway.Tags, gateway.CreateTime, nil)
			}
		}
	})
}

func (r *regional) ownedVPCs(ctx context.Context) error {
	pages := ec2.NewDescribeVpcsPaginator(r.ec2(), &ec2.DescribeVpcsInput{Filters: []types.Filter{ownedByAnyCluster()}})
	return eachPage(ctx, pages, func(page *ec2.DescribeVpcsOutput) {
		for _, vpc := range page.Vpcs {
			r.addLeftover(snapshot.KindVPC, vpc.VpcId, vpc.Tags, nil, nil)
		}
	})
}
