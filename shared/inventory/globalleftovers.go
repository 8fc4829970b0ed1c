package inventory

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	route53types "github.com/aws/aws-sdk-go-v2/service/route53/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

const (
	zoneTagBatch = 10
	// S3 names each bucket's region only in a paged listing.
	bucketPageSize = 1000
)

func (r *reading) readGlobalLeftovers(ctx context.Context, suspected bool) {
	marked := slices.ContainsFunc(r.snapshot.Roles, func(role snapshot.Role) bool {
		_, found := owner.MarkOf(role.Tags)
		return found
	})
	if (suspected || marked) && r.Scope.WholeAccount() {
		r.gap("", snapshot.ProviderTags, "", r.providerDetails(ctx))
	}
	if r.Previous != nil {
		for _, earlier := range r.Previous.Leftovers {
			if earlier.Kind == snapshot.KindHostedZone || earlier.Kind == snapshot.KindBucket {
				add(r, &r.snapshot.Leftovers, earlier)
			}
		}
	} else if suspected {
		together(
			func() { r.gap("", snapshot.HostedZones, "", r.hostedZones(ctx)) },
			func() { r.gap("", snapshot.Buckets, "", r.buckets(ctx)) },
		)
	}
}

func (r *reading) providerDetails(ctx context.Context) error {
	return tryEach(ctx, pointers(r.snapshot.Leftovers), func(ctx context.Context, provider *snapshot.Leftover) error {
		if provider.Kind != snapshot.KindProvider {
			return nil
		}
		if i := slices.IndexFunc(r.Known.Providers, func(known snapshot.Leftover) bool { return known.ID == provider.ID }); i >= 0 {
			*provider = r.Known.Providers[i]
			return nil
		}
		got, err := r.iam().GetOpenIDConnectProvider(ctx, &iam.GetOpenIDConnectProviderInput{OpenIDConnectProviderArn: &provider.ID})
		if err == nil {
			provider.Tags, provider.Created = iamTags(got.Tags), aws.ToTime(got.CreateDate)
		}
		return unlessNotFound(err)
	})
}

// addOfInterest keeps the names of other people's zones and buckets out of the snapshot.
func (r *reading) addOfInterest(all []snapshot.Leftover) {
	add(r, &r.snapshot.Leftovers, slices.DeleteFunc(all, func(l snapshot.Leftover) bool { return !ofInterest(l.Tags) })...)
}

func (r *reading) hostedZones(ctx context.Context) error {
	client := cloud.Client(r.account, "", route53.NewFromConfig)
	var zones []snapshot.Leftover
	err := eachPage(ctx, route53.NewListHostedZonesPaginator(client, &route53.ListHostedZonesInput{}), func(page *route53.ListHostedZonesOutput) {
		for _, zone := range page.HostedZones {
			zones = append(zones, snapshot.Leftover{Resource: snapshot.Resource{
				Kind: snapshot.KindHostedZone, ID: strings.TrimPrefix(aws.ToString(zone.Id), "/hostedzone/"), Name: aws.ToString(zone.Name),
			}})
		}
	})
	err = cmp.Or(err, fillTags(ctx, zones, zoneTagBatch, leftoverID, func(ctx context.Context, ids []string) (map[string]snapshot.Tags, error) {
		got, err := client.ListTagsForResources(ctx, &route53.ListTagsForResourcesInput{ResourceType: route53types.TagResourceTypeHostedzone, ResourceIds: ids})
		if err != nil {
			return nil, err
		}
		tags := map[string]snapshot.Tags{}
		for _, found := range got.ResourceTagSets {
			tags[aws.ToString(found.ResourceId)] = tagsOf(found.Tags, func(t route53types.Tag) (*string, *string) { return t.Key, t.Value })
		}
		return tags, nil
	}))
	r.addOfInterest(zones)
	return err
}

func (r *reading) buckets(ctx context.Context) error {
	var listed []s3types.Bucket
	pages := s3.NewListBucketsPaginator(cloud.Client(r.account, "", s3.NewFromConfig), &s3.ListBucketsInput{MaxBuckets: aws.Int32(bucketPageSize)})
	if err := eachPage(ctx, pages, func(page *s3.ListBucketsOutput) { listed = append(listed, page.Buckets...) }); err != nil {
		return err
	}
	return tryEach(ctx, listed, func(ctx context.Context, found s3types.Bucket) error {
		region, name := aws.ToString(found.BucketRegion), aws.ToString(found.Name)
		if slices.Contains(r.IgnoreRegions, region) {
			return nil
		}
		got, err := cloud.Client(r.account, region, s3.NewFromConfig).GetBucketTagging(ctx, &s3.GetBucketTaggingInput{Bucket: &name})
		// Buckets whose own policy shuts everybody out are common, and no installer makes one.
		if cloud.IsDenied(err) && strings.Contains(err.Error(), "resource-based policy") {
			return nil
		} else if err != nil {
			return unlessNotFound(err)
		}
		r.addOfInterest([]snapshot.Leftover{{Resource: snapshot.Resource{
			Kind: snapshot.KindBucket, ID: "s3://" + name, Name: name, Created: aws.ToTime(found.CreationDate),
			Tags: tagsOf(got.TagSet, func(t s3types.Tag) (*string, *string) { return t.Key, t.Value }),
		}}})
		return nil
	})
}
