package inventory

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// over is true of the states from which a fleet or request launches nothing more.
func over[State ~string](state State) bool {
	return slices.ContainsFunc([]string{"deleted", "cancelled", "closed", "failed"}, func(prefix string) bool {
		return strings.HasPrefix(string(state), prefix)
	})
}

func (r *regional) fleets(ctx context.Context) error {
	return eachPage(ctx, ec2.NewDescribeFleetsPaginator(r.ec2(), &ec2.DescribeFleetsInput{}), func(page *ec2.DescribeFleetsOutput) {
		for _, found := range page.Fleets {
			fleet := snapshot.Launcher{Resource: ec2Resource(snapshot.KindFleet, r.region.Name, found.FleetId, found.Tags, found.CreateTime)}
			for _, config := range found.LaunchTemplateConfigs {
				fleet.Uses.Templates = append(fleet.Uses.Templates, fleetTemplate(config.LaunchTemplateSpecification)...)
			}
			if !over(found.FleetState) {
				add(r.reading, &r.region.Launchers, fleet)
			}
		}
	})
}

func (r *regional) spotFleets(ctx context.Context) error {
	pages := ec2.NewDescribeSpotFleetRequestsPaginator(r.ec2(), &ec2.DescribeSpotFleetRequestsInput{})
	return eachPage(ctx, pages, func(page *ec2.DescribeSpotFleetRequestsOutput) {
		for _, found := range page.SpotFleetRequestConfigs {
			if !over(found.SpotFleetRequestState) {
				add(r.reading, &r.region.Launchers, r.spotFleetOf(found))
			}
		}
	})
}

func (r *regional) spotFleetOf(found types.SpotFleetRequestConfig) snapshot.Launcher {
	fleet := snapshot.Launcher{Resource: ec2Resource(snapshot.KindFleet, r.region.Name, found.SpotFleetRequestId, found.Tags, found.CreateTime)}
	config := found.SpotFleetRequestConfig
	if config == nil {
		return fleet
	}
	for _, template := range config.LaunchTemplateConfigs {
		fleet.Uses.Templates = append(fleet.Uses.Templates, fleetTemplate(template.LaunchTemplateSpecification)...)
	}
	tags := snapshot.Tags{}
	for _, launch := range config.LaunchSpecifications {
		addLaunch(&fleet.Uses, launch.IamInstanceProfile, launch.SecurityGroups, launch.NetworkInterfaces)
		for _, given := range launch.TagSpecifications {
			maps.Copy(tags, ec2Tags(given.Tags))
		}
	}
	maps.Copy(tags, fleet.Tags)
	fleet.Tags = tags
	return fleet
}

func (r *regional) spotRequests(ctx context.Context) error {
	pages := ec2.NewDescribeSpotInstanceRequestsPaginator(r.ec2(), &ec2.DescribeSpotInstanceRequestsInput{MaxResults: aws.Int32(ec2PageSize)})
	return eachPage(ctx, pages, func(page *ec2.DescribeSpotInstanceRequestsOutput) {
		for _, found := range page.SpotInstanceRequests {
			request := snapshot.Launcher{Resource: ec2Resource(snapshot.KindSpotRequest, r.region.Name, found.SpotInstanceRequestId, found.Tags, found.CreateTime)}
			if launch := found.LaunchSpecification; launch != nil {
				addLaunch(&request.Uses, launch.IamInstanceProfile, launch.SecurityGroups, launch.NetworkInterfaces)
			}
			if !over(found.State) {
				add(r.reading, &r.region.Launchers, request)
			}
		}
	})
}

func fleetTemplate(template *types.FleetLaunchTemplateSpecification) []string {
	if template == nil {
		return nil
	}
	return templateReference(template.LaunchTemplateId, template.LaunchTemplateName)
}

// templateReference keeps a name whole: a template's may hold slashes.
func templateReference(id, name *string) []string {
	return slices.DeleteFunc([]string{aws.ToString(id), aws.ToString(name)}, func(s string) bool { return s == "" })
}

func addLaunch(uses *snapshot.Uses, profile *types.IamInstanceProfileSpecification, groups []types.GroupIdentifier,
	interfaces []types.InstanceNetworkInterfaceSpecification,
) {
	if profile != nil {
		uses.Profiles = append(uses.Profiles, names(profile.Arn, profile.Name)...)
	}
	uses.Groups = append(uses.Groups, groupIDs(groups)...)
	for _, eni := range interfaces {
		uses.Groups = append(uses.Groups, eni.Groups...)
	}
}
