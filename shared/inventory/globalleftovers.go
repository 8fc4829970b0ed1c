package inventory

import (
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

// S3 names each bucket's region only in a paged listing.
const bucketPageSize = 1000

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
func (r *reading) addOfInterest(resource snapshot.Resource) {
	if ofInterest(resource.Tags) {
		add(r, &r.snapshot.Leftovers, snapshot.Leftover{Resource: resource})
	}
}

// hostedZones makes one call at a time, and none for a single cluster's check:
// Route 53 allows an account five a second, which installs need too.
func (r *reading) hostedZones(ctx context.Context) error {
	if !r.Scope.WholeAccount() {
		return nil
	}
	client := cloud.Client(r.account, "", route53.NewFromConfig)
	var zones []route53types.HostedZone
	pages := route53.NewListHostedZonesPaginator(client, &route53.ListHostedZonesInput{})
	if err := eachPage(ctx, pages, func(page *route53.ListHostedZonesOutput) { zones = append(zones, page.HostedZones...) }); err != nil {
		return err
	}
	for _, zone := range zones {
		id := strings.TrimPrefix(aws.ToString(zone.Id), "/hostedzone/")
		got, err := client.ListTagsForResource(ctx, &route53.ListTagsForResourceInput{ResourceType: route53types.TagResourceTypeHostedzone, ResourceId: &id})
		if cloud.IsNotFound(err) {
			continue
		} else if err != nil {
			return err
		}
		r.addOfInterest(snapshot.Resource{
			Kind: snapshot.KindHostedZone, ID: id, Name: aws.ToString(zone.Name),
			Tags: tagsOf(got.ResourceTagSet.Tags, func(t route53types.Tag) (*string, *string) { return t.Key, t.Value }),
		})
	}
	return nil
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
		r.addOfInterest(snapshot.Resource{
			Kind: snapshot.KindBucket, ID: "s3://" + name, Name: name, Created: aws.ToTime(found.CreationDate),
			Tags: tagsOf(got.TagSet, func(t s3types.Tag) (*string, *string) { return t.Key, t.Value }),
		})
		return nil
	})
}
