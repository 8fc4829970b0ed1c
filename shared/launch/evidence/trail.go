package evidence

import (
	"context"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail/types"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/launch"
)

// TrailMemory is how far back LookupEvents reaches.
const TrailMemory = 90 * 24 * time.Hour

const trailPageSize = 50

// Trail adds a region's launches since a time, from CloudTrail's event history.
func (r *Reader) Trail(ctx context.Context, region string, since time.Time, in *launch.Input) error {
	client := cloud.Client(r.Account, region, cloudtrail.NewFromConfig)
	for _, call := range launch.Calls() {
		pages := cloudtrail.NewLookupEventsPaginator(client, &cloudtrail.LookupEventsInput{
			LookupAttributes: []types.LookupAttribute{{AttributeKey: types.LookupAttributeKeyEventName, AttributeValue: &call}},
			StartTime:        &since, MaxResults: aws.Int32(trailPageSize),
		})
		err := eachPage(ctx, pages, func(page *cloudtrail.LookupEventsOutput) {
			for _, event := range page.Events {
				in.ReadEvents("CloudTrail event "+aws.ToString(event.EventId), strings.NewReader(aws.ToString(event.CloudTrailEvent)))
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
