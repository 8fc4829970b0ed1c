package inventory

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// ListTagsForResources takes this many zones.
const zoneTagBatch = 10

// hostedZones makes one call at a time: Route 53 allows an account five a second, which installs need too.
// For that reason a check of one cluster leaves zones to the sweep.
func (r *reading) hostedZones(ctx context.Context) error {
	client, nameOf := cloud.Client(r.account, "", route53.NewFromConfig), map[string]string{}
	err := eachPage(ctx, route53.NewListHostedZonesPaginator(client, &route53.ListHostedZonesInput{}), func(page *route53.ListHostedZonesOutput) {
		for _, zone := range page.HostedZones {
			nameOf[zoneID(zone.Id)] = aws.ToString(zone.Name)
		}
	})
	if err != nil {
		return err
	}
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(nameOf)), zoneTagBatch) {
		sets, err := zoneTags(ctx, client, ids)
		for _, set := range sets {
			id := zoneID(set.ResourceId)
			r.addOfInterest(snapshot.Resource{
				Kind: snapshot.KindHostedZone, ID: id, Name: nameOf[id],
				Tags: tagsOf(set.Tags, func(t types.Tag) (*string, *string) { return t.Key, t.Value }),
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func zoneID(id *string) string { return strings.TrimPrefix(aws.ToString(id), "/hostedzone/") }

// zoneTags reads a full batch in one call. One zone that is gone or denied fails that call, and they are then read singly.
func zoneTags(ctx context.Context, client *route53.Client, ids []string) (sets []types.ResourceTagSet, err error) {
	if len(ids) == zoneTagBatch {
		got, err := client.ListTagsForResources(ctx, &route53.ListTagsForResourcesInput{ResourceType: types.TagResourceTypeHostedzone, ResourceIds: ids})
		if err == nil {
			return got.ResourceTagSets, nil
		} else if !cloud.IsNotFound(err) && !cloud.IsDenied(err) {
			return nil, err
		}
	}
	for _, id := range ids {
		got, err := client.ListTagsForResource(ctx, &route53.ListTagsForResourceInput{ResourceType: types.TagResourceTypeHostedzone, ResourceId: &id})
		if err == nil {
			sets = append(sets, types.ResourceTagSet{ResourceId: &id, Tags: got.ResourceTagSet.Tags})
		} else if !cloud.IsNotFound(err) {
			return sets, err
		}
	}
	return sets, nil
}
