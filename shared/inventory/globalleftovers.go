package inventory

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

const (
	// S3 names each bucket's region only in a paged listing.
	bucketPageSize = 1000
	// S3 limits the calls to a bucket, not those of an account, so these take nothing from an install.
	bucketReads = 32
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
	} else if suspected && !r.postponesBulk() {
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

func (r *reading) buckets(ctx context.Context) error {
	var listed []s3types.Bucket
	pages := s3.NewListBucketsPaginator(cloud.Client(r.account, "", s3.NewFromConfig), &s3.ListBucketsInput{MaxBuckets: aws.Int32(bucketPageSize)})
	if err := eachPage(ctx, pages, func(page *s3.ListBucketsOutput) { listed = append(listed, page.Buckets...) }); err != nil {
		return err
	}
	// Sweeps read every bucket for a cluster that the ledger knows, so its check may stop at those that bear its name.
	if r.postponesBulk() && slices.Contains(r.Suspects, verdict.Key(r.Scope.Cluster)) {
		named := func(b s3types.Bucket) bool {
			return strings.Contains(aws.ToString(b.Name), strings.ToLower(r.Scope.Cluster))
		}
		err := r.bucketTags(ctx, slices.DeleteFunc(slices.Clone(listed), func(b s3types.Bucket) bool { return !named(b) }))
		if err != nil || !r.anyOwner(r.snapshot.Examines) {
			return err
		}
		listed = slices.DeleteFunc(listed, named)
	}
	return r.bucketTags(ctx, listed)
}

func (r *reading) bucketTags(ctx context.Context, buckets []s3types.Bucket) error {
	return tryAtOnce(ctx, buckets, bucketReads, func(ctx context.Context, found s3types.Bucket) error {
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
