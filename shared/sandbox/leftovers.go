package sandbox

import (
	"cmp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	route53types "github.com/aws/aws-sdk-go-v2/service/route53/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/clustersweep/clustersweep/shared/snapshot"
)

var (
	zoneLimits   = limits{1, 100, 100, "InvalidInput"}
	bucketLimits = limits{1, 10000, 0, "InvalidArgument"}
)

func describeVolumes(v view, in *ec2.DescribeVolumesInput) (*ec2.DescribeVolumesOutput, error) {
	found, next, err := v.search(v.all(snapshot.KindVolume), query{
		filters: in.Filters, fields: fieldTable{"status": stateField("available")}, ids: in.VolumeIds, notFound: "InvalidVolume.NotFound",
		token: in.NextToken, size: in.MaxResults, managed: in.IncludeManagedResources,
	})
	return &ec2.DescribeVolumesOutput{NextToken: next, Volumes: convert(found, func(r *Resource) types.Volume {
		return types.Volume{VolumeId: new(r.ID), CreateTime: new(r.Created), Tags: r.Tags.ec2(), State: types.VolumeState(cmp.Or(r.State, "available"))}
	})}, err
}

func describeSnapshots(v view, in *ec2.DescribeSnapshotsInput) (*ec2.DescribeSnapshotsOutput, error) {
	found, next, err := v.search(v.all(snapshot.KindSnapshot), query{
		filters: in.Filters, ids: in.SnapshotIds, notFound: "InvalidSnapshot.NotFound", token: in.NextToken, size: in.MaxResults,
	})
	return &ec2.DescribeSnapshotsOutput{NextToken: next, Snapshots: convert(found, func(r *Resource) types.Snapshot {
		return types.Snapshot{SnapshotId: new(r.ID), StartTime: new(r.Created), Tags: r.Tags.ec2(), OwnerId: new(v.a.ID), State: types.SnapshotStateCompleted}
	})}, err
}

func describeAddresses(v view, in *ec2.DescribeAddressesInput) (*ec2.DescribeAddressesOutput, error) {
	q := query{filters: in.Filters}
	if err := q.check(); err != nil {
		return nil, err
	}
	return &ec2.DescribeAddressesOutput{Addresses: convert(where(v.all(snapshot.KindElasticIP), q.matches), func(r *Resource) types.Address {
		return types.Address{AllocationId: new(r.ID), PublicIp: optional(r.Name), Tags: r.Tags.ec2(), Domain: types.DomainTypeVpc}
	})}, nil
}

func describeNatGateways(v view, in *ec2.DescribeNatGatewaysInput) (*ec2.DescribeNatGatewaysOutput, error) {
	found, next, err := v.search(v.all(snapshot.KindNATGateway), query{
		filters: in.Filter, fields: fieldTable{"state": stateField("available"), "vpc-id": vpcField},
		ids: in.NatGatewayIds, notFound: "NatGatewayNotFound", token: in.NextToken, size: in.MaxResults,
	})
	return &ec2.DescribeNatGatewaysOutput{NextToken: next, NatGateways: convert(found, func(r *Resource) types.NatGateway {
		return types.NatGateway{
			NatGatewayId: new(r.ID), CreateTime: new(r.Created), Tags: r.Tags.ec2(), VpcId: optional(r.VPC()),
			State: types.NatGatewayState(cmp.Or(r.State, "available")),
		}
	})}, err
}

func listHostedZones(v view, in *route53.ListHostedZonesInput) (*route53.ListHostedZonesOutput, error) {
	found, next, err := page(v, v.all(snapshot.KindHostedZone), in.Marker, in.MaxItems, zoneLimits)
	zones := convert(found, func(r *Resource) route53types.HostedZone {
		return route53types.HostedZone{Id: new("/hostedzone/" + r.ID), Name: new(strings.TrimSuffix(r.Name, ".") + ".")}
	})
	return &route53.ListHostedZonesOutput{HostedZones: zones, NextMarker: next, IsTruncated: next != nil}, err
}

func listTagsForResource(v view, in *route53.ListTagsForResourceInput) (*route53.ListTagsForResourceOutput, error) {
	zone := v.get(snapshot.KindHostedZone, *in.ResourceId)
	if zone == nil {
		return nil, &route53types.NoSuchHostedZone{Message: new("No hosted zone found with ID: " + *in.ResourceId)}
	}
	return &route53.ListTagsForResourceOutput{ResourceTagSet: &route53types.ResourceTagSet{
		ResourceId: in.ResourceId, ResourceType: in.ResourceType,
		Tags: tagList(zone.Tags, func(key, value *string) route53types.Tag { return route53types.Tag{Key: key, Value: value} }),
	}}, nil
}

func listTagsForResources(v view, in *route53.ListTagsForResourcesInput) (*route53.ListTagsForResourcesOutput, error) {
	if len(in.ResourceIds) > 10 {
		return nil, Error("InvalidInput", "resourceIds must have length less than or equal to 10")
	}
	out := &route53.ListTagsForResourcesOutput{}
	for _, id := range in.ResourceIds {
		one, err := listTagsForResource(v, &route53.ListTagsForResourceInput{ResourceType: in.ResourceType, ResourceId: &id})
		if err != nil {
			return nil, err
		}
		out.ResourceTagSets = append(out.ResourceTagSets, *one.ResourceTagSet)
	}
	return out, nil
}

// listBuckets places every bucket in the default region.
func listBuckets(v view, in *s3.ListBucketsInput) (*s3.ListBucketsOutput, error) {
	found, next, err := page(v, v.all(snapshot.KindBucket), in.ContinuationToken, in.MaxBuckets, bucketLimits)
	return &s3.ListBucketsOutput{ContinuationToken: next, Buckets: convert(found, func(r *Resource) s3types.Bucket {
		return s3types.Bucket{Name: new(r.Name), CreationDate: new(r.Created), BucketRegion: new(v.a.regions[0])}
	})}, err
}

func getBucketTagging(v view, in *s3.GetBucketTaggingInput) (*s3.GetBucketTaggingOutput, error) {
	bucket := v.named(snapshot.KindBucket, *in.Bucket)
	switch {
	case bucket == nil:
		return nil, Error("NoSuchBucket", "The specified bucket does not exist")
	case v.region != v.a.regions[0]:
		return nil, Error("PermanentRedirect", "The bucket you are attempting to access must be addressed using the specified endpoint.")
	case len(bucket.Tags) == 0:
		return nil, Error("NoSuchTagSet", "The TagSet does not exist")
	}
	return &s3.GetBucketTaggingOutput{
		TagSet: tagList(bucket.Tags, func(key, value *string) s3types.Tag { return s3types.Tag{Key: key, Value: value} }),
	}, nil
}
