package inventory

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

const scalingPageSize = 100

func (r *regional) autoscaling() *autoscaling.Client {
	return cloud.Client(r.account, r.region.Name, autoscaling.NewFromConfig)
}

func (r *regional) scalingGroups(ctx context.Context) error {
	pages := autoscaling.NewDescribeAutoScalingGroupsPaginator(r.autoscaling(),
		&autoscaling.DescribeAutoScalingGroupsInput{MaxRecords: aws.Int32(scalingPageSize)})
	return eachPage(ctx, pages, func(page *autoscaling.DescribeAutoScalingGroupsOutput) {
		add(r.reading, &r.region.Launchers, convert(page.AutoScalingGroups, r.scalingGroupOf)...)
	})
}

func (r *regional) scalingGroupOf(found types.AutoScalingGroup) snapshot.Launcher {
	group := r.launcher(snapshot.KindScalingGroup, found.AutoScalingGroupName,
		tagsOf(found.Tags, func(t types.TagDescription) (*string, *string) { return t.Key, t.Value }))
	group.Ending = aws.ToString(found.Status) == "Delete in progress"
	templates := []*types.LaunchTemplateSpecification{found.LaunchTemplate}
	if mixed := found.MixedInstancesPolicy; mixed != nil && mixed.LaunchTemplate != nil {
		templates = append(templates, mixed.LaunchTemplate.LaunchTemplateSpecification)
		for _, override := range mixed.LaunchTemplate.Overrides {
			templates = append(templates, override.LaunchTemplateSpecification)
		}
	}
	for _, template := range templates {
		if template != nil {
			launchFrom(&group, template.LaunchTemplateId, template.LaunchTemplateName, template.Version)
		}
	}
	return group
}

// launcher starts one of a kind that has a name for its id.
func (r *regional) launcher(kind snapshot.Kind, name *string, tags snapshot.Tags) snapshot.Launcher {
	return snapshot.Launcher{Resource: snapshot.Resource{
		Kind: kind, ID: aws.ToString(name), Name: aws.ToString(name), Region: r.region.Name, Tags: tags,
	}}
}

func launchFrom(launcher *snapshot.Launcher, id, name, version *string) {
	references := templateReference(id, name)
	if launcher.TemplateVersions == nil {
		launcher.TemplateVersions = map[string]string{}
	}
	launcher.Uses.Templates = append(launcher.Uses.Templates, references...)
	launcher.TemplateVersions[cmp.Or(references...)] = cmp.Or(aws.ToString(version), "$Default")
}

func (r *regional) launchConfigurations(ctx context.Context) error {
	pages := autoscaling.NewDescribeLaunchConfigurationsPaginator(r.autoscaling(),
		&autoscaling.DescribeLaunchConfigurationsInput{MaxRecords: aws.Int32(scalingPageSize)})
	return eachPage(ctx, pages, func(page *autoscaling.DescribeLaunchConfigurationsOutput) {
		for _, found := range page.LaunchConfigurations {
			config := r.launcher(snapshot.KindLaunchConfig, found.LaunchConfigurationName, nil)
			config.Uses = snapshot.Uses{Profiles: names(found.IamInstanceProfile), Groups: found.SecurityGroups}
			add(r.reading, &r.region.Launchers, config)
		}
	})
}
