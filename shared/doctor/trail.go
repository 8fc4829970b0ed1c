package doctor

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail/types"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/deployment"
)

// trail looks for a trail that logs the region's changes, without which EventBridge hears of no API call.
func (d *Doctor) trail(ctx context.Context, region string) (Check, error) {
	// Shadow trails are those of other regions, and of the organization, that cover this one.
	out, err := cloud.Client(d.Account, region, cloudtrail.NewFromConfig).
		DescribeTrails(ctx, &cloudtrail.DescribeTrailsInput{IncludeShadowTrails: aws.Bool(true)})
	if err != nil {
		return Check{}, err
	}
	check := Check{
		Result: Failed, Detail: "no trail covers this region, so only the hourly sweep sees what happens in it",
		Fix: "set deploy.create_trail to true and run `make deploy`, or extend a trail of yours to every region",
	}
	var unread error
	for _, trail := range out.TrailList {
		flaw, err := d.flawOf(ctx, trail, region)
		switch name := aws.ToString(trail.Name); {
		case err != nil:
			unread = err
		case flaw == "":
			return okf("%s logs changes", name), nil
		default:
			check.Detail, check.Fix = "the trail "+name+" "+flaw, "change that in CloudTrail; a second trail that logs the same events is billed"
		}
	}
	return check, unread
}

func (d *Doctor) flawOf(ctx context.Context, trail types.Trail, region string) (string, error) {
	if region == deployment.IAMRegion(region) && !aws.ToBool(trail.IncludeGlobalServiceEvents) {
		return "leaves out global services, and so IAM", nil
	}
	client := cloud.Client(d.Account, cmp.Or(aws.ToString(trail.HomeRegion), region), cloudtrail.NewFromConfig)
	status, err := client.GetTrailStatus(ctx, &cloudtrail.GetTrailStatusInput{Name: trail.TrailARN})
	if err != nil {
		return "", err
	}
	if !aws.ToBool(status.IsLogging) {
		return "is not logging", nil
	}
	selectors, err := client.GetEventSelectors(ctx, &cloudtrail.GetEventSelectorsInput{TrailName: trail.TrailARN})
	if err != nil {
		return "", err
	}
	// A trail without selectors logs every management event.
	if len(selectors.EventSelectors)+len(selectors.AdvancedEventSelectors) > 0 &&
		!slices.ContainsFunc(selectors.EventSelectors, selectsWrites) && !slices.ContainsFunc(selectors.AdvancedEventSelectors, matchesWrites) {
		return "does not log management write events", nil
	}
	return "", nil
}

func selectsWrites(selector types.EventSelector) bool {
	return (selector.IncludeManagementEvents == nil || *selector.IncludeManagementEvents) && selector.ReadWriteType != types.ReadWriteTypeReadOnly
}

func matchesWrites(selector types.AdvancedEventSelector) bool {
	equals := map[string][]string{}
	for _, field := range selector.FieldSelectors {
		equals[aws.ToString(field.Field)] = field.Equals
	}
	return slices.Contains(equals["eventCategory"], "Management") && (equals["readOnly"] == nil || slices.Contains(equals["readOnly"], "false"))
}
