package sandbox

import (
	"cmp"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scaling "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustersweep/clustersweep/shared/snapshot"
)

var (
	fleetLimits   = limits{1, 1000, 0, "InvalidParameterValue"}
	scalingLimits = limits{1, 100, 50, "ValidationError"}
)

func fleetTemplate(template *Resource) *types.FleetLaunchTemplateSpecification {
	return &types.FleetLaunchTemplateSpecification{LaunchTemplateId: new(template.ID), Version: new("$Latest")}
}

func (v view) profileSpecification(r *Resource) *types.IamInstanceProfileSpecification {
	if arn := v.a.arnOf(r.first(snapshot.KindProfile)); arn != nil {
		return &types.IamInstanceProfileSpecification{Arn: arn}
	}
	return nil
}

func describeFleets(v view, in *ec2.DescribeFleetsInput) (*ec2.DescribeFleetsOutput, error) {
	found, next, err := v.search(v.all(snapshot.KindFleet), query{
		filters: in.Filters, fields: fieldTable{"fleet-state": stateField("active")}, ids: in.FleetIds, notFound: "InvalidFleetId.NotFound",
		token: in.NextToken, size: in.MaxResults, limits: fleetLimits,
	})
	return &ec2.DescribeFleetsOutput{NextToken: next, Fleets: convert(found, func(r *Resource) types.FleetData {
		return types.FleetData{
			FleetId: new(r.ID), CreateTime: new(r.Created), Tags: r.Tags.ec2(), Type: types.FleetTypeMaintain,
			FleetState: types.FleetStateCode(cmp.Or(r.State, "active")),
			LaunchTemplateConfigs: convert(r.Used(snapshot.KindTemplate), func(template *Resource) types.FleetLaunchTemplateConfig {
				return types.FleetLaunchTemplateConfig{LaunchTemplateSpecification: fleetTemplate(template)}
			}),
		}
	})}, err
}

func describeSpotFleetRequests(v view, in *ec2.DescribeSpotFleetRequestsInput) (*ec2.DescribeSpotFleetRequestsOutput, error) {
	found, next, err := v.search(v.all(KindSpotFleet), query{
		ids: in.SpotFleetRequestIds, notFound: "InvalidSpotFleetRequestId.NotFound", token: in.NextToken, size: in.MaxResults, limits: fleetLimits,
	})
	return &ec2.DescribeSpotFleetRequestsOutput{NextToken: next, SpotFleetRequestConfigs: convert(found, v.spotFleet)}, err
}

func (v view) spotFleet(r *Resource) types.SpotFleetRequestConfig {
	config := &types.SpotFleetRequestConfigData{
		LaunchTemplateConfigs: convert(r.Used(snapshot.KindTemplate), func(template *Resource) types.LaunchTemplateConfig {
			return types.LaunchTemplateConfig{LaunchTemplateSpecification: fleetTemplate(template)}
		}),
	}
	if len(config.LaunchTemplateConfigs) == 0 {
		config.LaunchSpecifications = []types.SpotFleetLaunchSpecification{
			{IamInstanceProfile: v.profileSpecification(r), SecurityGroups: groupIdentifiers(r)},
		}
	}
	return types.SpotFleetRequestConfig{
		SpotFleetRequestId: new(r.ID), CreateTime: new(r.Created), Tags: r.Tags.ec2(), SpotFleetRequestConfig: config,
		SpotFleetRequestState: types.BatchState(cmp.Or(r.State, "active")),
	}
}

func describeSpotInstanceRequests(v view, in *ec2.DescribeSpotInstanceRequestsInput) (*ec2.DescribeSpotInstanceRequestsOutput, error) {
	found, next, err := v.search(v.all(snapshot.KindSpotRequest), query{
		filters: in.Filters, fields: fieldTable{"state": stateField("open")},
		ids: in.SpotInstanceRequestIds, notFound: "InvalidSpotInstanceRequestID.NotFound", token: in.NextToken, size: in.MaxResults,
	})
	return &ec2.DescribeSpotInstanceRequestsOutput{NextToken: next, SpotInstanceRequests: convert(found, func(r *Resource) types.SpotInstanceRequest {
		return types.SpotInstanceRequest{
			SpotInstanceRequestId: new(r.ID), CreateTime: new(r.Created), Tags: r.Tags.ec2(), State: types.SpotInstanceState(cmp.Or(r.State, "open")),
			LaunchSpecification: &types.LaunchSpecification{IamInstanceProfile: v.profileSpecification(r), SecurityGroups: groupIdentifiers(r)},
		}
	})}, err
}

func describeAutoScalingGroups(v view, in *autoscaling.DescribeAutoScalingGroupsInput) (*autoscaling.DescribeAutoScalingGroupsOutput, error) {
	found, next, err := page(v, v.all(snapshot.KindScalingGroup), in.NextToken, in.MaxRecords, scalingLimits)
	return &autoscaling.DescribeAutoScalingGroupsOutput{NextToken: next, AutoScalingGroups: convert(found, v.scalingGroup)}, err
}

// scalingGroup puts templates after the first into the overrides of a mixed instances policy.
func (v view) scalingGroup(r *Resource) scaling.AutoScalingGroup {
	group := scaling.AutoScalingGroup{
		AutoScalingGroupName: new(r.Name), AutoScalingGroupARN: v.a.arnOf(r), CreatedTime: new(r.Created), Status: optional(r.State),
		MinSize: new(int32(0)), DesiredCapacity: new(int32(0)), MaxSize: new(int32(1)),
		Tags: tagList(r.Tags, func(key, value *string) scaling.TagDescription { return scaling.TagDescription{Key: key, Value: value} }),
	}
	if config := r.first(snapshot.KindLaunchConfig); config != nil {
		group.LaunchConfigurationName = new(config.Name)
	}
	templates := convert(r.Used(snapshot.KindTemplate), func(t *Resource) *scaling.LaunchTemplateSpecification {
		return &scaling.LaunchTemplateSpecification{LaunchTemplateId: new(t.ID), LaunchTemplateName: new(t.Name), Version: new("$Latest")}
	})
	if len(templates) == 1 {
		group.LaunchTemplate = templates[0]
	} else if len(templates) > 1 {
		overrides := convert(templates[1:], func(t *scaling.LaunchTemplateSpecification) scaling.LaunchTemplateOverrides {
			return scaling.LaunchTemplateOverrides{LaunchTemplateSpecification: t}
		})
		group.MixedInstancesPolicy = &scaling.MixedInstancesPolicy{
			LaunchTemplate: &scaling.LaunchTemplate{LaunchTemplateSpecification: templates[0], Overrides: overrides},
		}
	}
	return group
}

func describeLaunchConfigurations(v view, in *autoscaling.DescribeLaunchConfigurationsInput) (*autoscaling.DescribeLaunchConfigurationsOutput, error) {
	found, next, err := page(v, v.all(snapshot.KindLaunchConfig), in.NextToken, in.MaxRecords, scalingLimits)
	configs := convert(found, func(r *Resource) scaling.LaunchConfiguration {
		return scaling.LaunchConfiguration{
			LaunchConfigurationName: new(r.Name), LaunchConfigurationARN: v.a.arnOf(r), CreatedTime: new(r.Created), UserData: base64Of(r.UserData),
			IamInstanceProfile: v.a.arnOf(r.first(snapshot.KindProfile)), SecurityGroups: r.groupIDs(),
		}
	})
	return &autoscaling.DescribeLaunchConfigurationsOutput{NextToken: next, LaunchConfigurations: configs}, err
}
