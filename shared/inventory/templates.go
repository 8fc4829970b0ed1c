package inventory

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustersweep/clustersweep/shared/bootstrapca"
	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/sorted"
)

const templatePageSize = 200

// TemplateNamed reads a launch template without its versions, as it is now; nil if there is none.
func TemplateNamed(ctx context.Context, account *cloud.Account, region, name string) (*snapshot.Template, error) {
	got, err := cloud.Client(account, region, ec2.NewFromConfig).DescribeLaunchTemplates(ctx,
		&ec2.DescribeLaunchTemplatesInput{LaunchTemplateNames: []string{name}})
	if err != nil || len(got.LaunchTemplates) == 0 {
		return nil, unlessNotFound(err)
	}
	template := templateOf(region, got.LaunchTemplates[0])
	return &template, nil
}

// TemplateVersions reads every version of a launch template, oldest first. They may hold user data.
func TemplateVersions(ctx context.Context, account *cloud.Account, region, id string) (versions []types.LaunchTemplateVersion, err error) {
	pages := ec2.NewDescribeLaunchTemplateVersionsPaginator(cloud.Client(account, region, ec2.NewFromConfig), &ec2.DescribeLaunchTemplateVersionsInput{
		LaunchTemplateId: &id, IncludeManagedResources: aws.Bool(true), MaxResults: aws.Int32(templatePageSize),
	})
	err = eachPage(ctx, pages, func(page *ec2.DescribeLaunchTemplateVersionsOutput) {
		versions = append(versions, page.LaunchTemplateVersions...)
	})
	slices.SortFunc(versions, func(a, b types.LaunchTemplateVersion) int {
		return cmp.Compare(aws.ToInt64(a.VersionNumber), aws.ToInt64(b.VersionNumber))
	})
	return versions, err
}

func templateOf(region string, found types.LaunchTemplate) snapshot.Template {
	template := snapshot.Template{
		Resource:       ec2Resource(snapshot.KindTemplate, region, found.LaunchTemplateId, found.Tags, found.CreateTime),
		DefaultVersion: aws.ToInt64(found.DefaultVersionNumber), InstanceTags: snapshot.Tags{},
	}
	template.Name, template.Managed = aws.ToString(found.LaunchTemplateName), managed(found.Operator)
	return template
}

func (r *regional) templates(ctx context.Context) error {
	pages := ec2.NewDescribeLaunchTemplatesPaginator(r.ec2(), &ec2.DescribeLaunchTemplatesInput{
		IncludeManagedResources: aws.Bool(true), MaxResults: aws.Int32(templatePageSize),
	})
	err := eachPage(ctx, pages, func(page *ec2.DescribeLaunchTemplatesOutput) {
		for _, found := range page.LaunchTemplates {
			r.region.Templates = append(r.region.Templates, templateOf(r.region.Name, found))
		}
	})
	if err != nil {
		return err
	}
	// Only a call per template shows the versions other than the latest and the default.
	return tryEach(ctx, pointers(r.region.Templates), func(ctx context.Context, template *snapshot.Template) error {
		versions, err := TemplateVersions(ctx, r.account, r.region.Name, template.ID)
		for _, version := range versions {
			addVersion(template, version)
		}
		template.Uses.Profiles, template.Uses.Groups = sorted.Set(template.Uses.Profiles), sorted.Set(template.Uses.Groups)
		return unlessNotFound(err)
	})
}

func addVersion(template *snapshot.Template, found types.LaunchTemplateVersion) {
	data := cmp.Or(found.LaunchTemplateData, &types.ResponseLaunchTemplateData{})
	version := snapshot.TemplateVersion{
		Number: aws.ToInt64(found.VersionNumber), Created: aws.ToTime(found.CreateTime), HasUserData: aws.ToString(data.UserData) != "",
	}
	if version.HasUserData {
		version.CAs, _ = bootstrapca.EmbeddedCAs(*data.UserData) // Most user data is somebody's own script; no verdict depends on it.
	}
	template.Versions = append(template.Versions, version)
	if version.Created.After(template.Created) {
		template.Created = version.Created
	}
	uses := &template.Uses
	if profile := data.IamInstanceProfile; profile != nil {
		uses.Profiles = append(uses.Profiles, names(profile.Arn, profile.Name)...)
	}
	uses.Groups = slices.Concat(uses.Groups, data.SecurityGroupIds, data.SecurityGroups)
	for _, eni := range data.NetworkInterfaces {
		uses.Groups = append(uses.Groups, eni.Groups...)
	}
	for _, given := range data.TagSpecifications {
		if given.ResourceType == types.ResourceTypeInstance {
			maps.Copy(template.InstanceTags, ec2Tags(given.Tags))
		}
	}
}
