package sandbox

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// TemplateData is what a launch template version launches.
type TemplateData = types.ResponseLaunchTemplateData

// Version is one version of a launch template.
type Version struct {
	Number      int64
	Created     time.Time
	Description string
	Data        *TemplateData
}

type placedVersion struct {
	Version
	template *Resource
}

func (p placedVersion) position() int { return p.template.serial<<16 + int(p.Number) }

var templateLimits = limits{1, 200, 200, "InvalidParameterValue"}

func base64Of(text string) *string { return optional(base64.StdEncoding.EncodeToString([]byte(text))) }

func (a *Account) versionOf(draft *Resource) Version {
	data := &TemplateData{
		InstanceType: types.InstanceTypeM5Xlarge, SecurityGroupIds: draft.groupIDs(), UserData: base64Of(draft.UserData),
	}
	if profile := draft.first(snapshot.KindProfile); profile != nil {
		data.IamInstanceProfile = &types.LaunchTemplateIamInstanceProfileSpecification{Arn: a.arnOf(profile)}
	}
	return Version{Number: 1, Created: draft.Created, Description: draft.Description, Data: data}
}

// intoTemplate moves what belongs to a version out of the draft.
func (a *Account) intoTemplate(draft *Resource) *Resource {
	draft.Versions, draft.DefaultVersion = []Version{a.versionOf(draft)}, 1
	draft.Uses, draft.UserData, draft.Description = nil, "", ""
	return draft
}

// TemplateVersion adds a version, without making it the default. Tags go to the instances that it launches.
func (a *Account) TemplateVersion(template *Resource, options ...Option) *Resource {
	a.org.Lock()
	defer a.org.Unlock()
	draft := a.draft(snapshot.KindTemplate, template.Name, options)
	version := a.versionOf(draft)
	if len(draft.Tags) > 0 {
		version.Data.TagSpecifications = []types.LaunchTemplateTagSpecification{{ResourceType: types.ResourceTypeInstance, Tags: draft.Tags.ec2()}}
	}
	return a.view(template.Region).addVersion(template, version)
}

func (v view) addVersion(template *Resource, version Version) *Resource {
	return v.update(template, func(r *Resource) {
		version.Number = r.latestVersion().Number + 1
		r.Versions = append(r.Versions, version)
	})
}

func (r *Resource) latestVersion() Version { return r.Versions[len(r.Versions)-1] }

func (r *Resource) version(name string) (Version, error) {
	for _, version := range r.Versions {
		if name == strconv.FormatInt(version.Number, 10) ||
			name == "$Default" && version.Number == r.DefaultVersion || name == "$Latest" && version.Number == r.latestVersion().Number {
			return version, nil
		}
	}
	return Version{}, Error("InvalidLaunchTemplateId.VersionNotFound", "Could not find launch template version %s for %s", name, r.ID)
}

func (v view) template(id, name *string) (*Resource, error) {
	if (id == nil) == (name == nil) {
		return nil, Error("InvalidParameterCombination", "Either a launch template ID or a launch template name must be specified")
	}
	if template := cmp.Or(v.get(snapshot.KindTemplate, aws.ToString(id)), v.named(snapshot.KindTemplate, aws.ToString(name))); template != nil {
		return template, nil
	}
	if id != nil {
		return nil, Error("InvalidLaunchTemplateId.NotFound", "The specified launch template, with template ID %s, does not exist.", *id)
	}
	return nil, Error("InvalidLaunchTemplateName.NotFoundException", "The specified launch template, with template name %s, does not exist.", *name)
}

func launchTemplate(r *Resource) types.LaunchTemplate {
	return types.LaunchTemplate{
		LaunchTemplateId: new(r.ID), LaunchTemplateName: new(r.Name), CreateTime: new(r.Created), Tags: r.Tags.ec2(),
		DefaultVersionNumber: new(r.DefaultVersion), LatestVersionNumber: new(r.latestVersion().Number),
		Operator: &types.OperatorResponse{Managed: new(r.Managed)},
	}
}

func launchTemplateVersion(p placedVersion) types.LaunchTemplateVersion {
	return types.LaunchTemplateVersion{
		LaunchTemplateId: new(p.template.ID), LaunchTemplateName: new(p.template.Name), VersionNumber: &p.Number, CreateTime: &p.Created,
		DefaultVersion: new(p.Number == p.template.DefaultVersion), VersionDescription: optional(p.Description), LaunchTemplateData: new(*p.Data),
	}
}

func describeLaunchTemplates(v view, in *ec2.DescribeLaunchTemplatesInput) (*ec2.DescribeLaunchTemplatesOutput, error) {
	ids := slices.Clone(in.LaunchTemplateIds)
	for _, name := range in.LaunchTemplateNames {
		template, err := v.template(nil, &name)
		if err != nil {
			return nil, err
		}
		ids = append(ids, template.ID)
	}
	found, next, err := v.search(v.all(snapshot.KindTemplate), query{
		filters: in.Filters, fields: fieldTable{"launch-template-name": nameField}, ids: ids, notFound: "InvalidLaunchTemplateId.NotFound",
		token: in.NextToken, size: in.MaxResults, limits: templateLimits, managed: in.IncludeManagedResources,
	})
	return &ec2.DescribeLaunchTemplatesOutput{NextToken: next, LaunchTemplates: convert(found, launchTemplate)}, err
}

// templatesAsked are the one named or, where only $Latest and $Default are wanted, all.
func (v view) templatesAsked(in *ec2.DescribeLaunchTemplateVersionsInput) ([]*Resource, error) {
	numbered := slices.ContainsFunc(in.Versions, func(name string) bool { return name != "$Latest" && name != "$Default" })
	if in.LaunchTemplateId == nil && in.LaunchTemplateName == nil && len(in.Versions) > 0 && !numbered {
		return v.all(snapshot.KindTemplate), nil
	}
	template, err := v.template(in.LaunchTemplateId, in.LaunchTemplateName)
	return []*Resource{template}, err
}

func describeLaunchTemplateVersions(v view, in *ec2.DescribeLaunchTemplateVersionsInput) (*ec2.DescribeLaunchTemplateVersionsOutput, error) {
	templates, err := v.templatesAsked(in)
	if err != nil {
		return nil, err
	}
	var versions []placedVersion
	for _, template := range where(templates, func(r *Resource) bool { return !r.Managed || aws.ToBool(in.IncludeManagedResources) }) {
		wanted := map[int64]bool{}
		for _, name := range in.Versions {
			version, err := template.version(name)
			if err != nil {
				return nil, err
			}
			wanted[version.Number] = true
		}
		for _, version := range template.Versions {
			if len(wanted) == 0 || wanted[version.Number] {
				versions = append(versions, placedVersion{version, template})
			}
		}
	}
	versions, next, err := page(v, versions, in.NextToken, in.MaxResults, templateLimits)
	return &ec2.DescribeLaunchTemplateVersionsOutput{NextToken: next, LaunchTemplateVersions: convert(versions, launchTemplateVersion)}, err
}

// sentVersion goes through JSON because EC2's request and response types share their fields' names.
func (v view) sentVersion(data *types.RequestLaunchTemplateData, description *string) (Version, error) {
	version := Version{Number: 1, Created: v.a.Now(), Description: aws.ToString(description)}
	text, err := json.Marshal(data)
	if err != nil {
		return Version{}, err
	}
	err = json.Unmarshal(text, &version.Data)
	return version, err
}

func createLaunchTemplate(v view, in *ec2.CreateLaunchTemplateInput) (*ec2.CreateLaunchTemplateOutput, error) {
	tags, tagsErr := acceptEC2Tags(in.TagSpecifications, types.ResourceTypeLaunchTemplate)
	version, dataErr := v.sentVersion(in.LaunchTemplateData, in.VersionDescription)
	if err := cmp.Or(tagsErr, dataErr); err != nil {
		return nil, err
	}
	template := v.current().named(snapshot.KindTemplate, *in.LaunchTemplateName)
	if _, repeated := v.a.tokens[*in.ClientToken]; template != nil && !repeated {
		return nil, Error("InvalidLaunchTemplateName.AlreadyExistsException", "Launch template name already in use.")
	}
	if template == nil {
		template = v.insert(&Resource{Kind: snapshot.KindTemplate, Name: *in.LaunchTemplateName, Tags: tags, Versions: []Version{version}, DefaultVersion: 1})
		v.a.tokens[*in.ClientToken] = version
	}
	return &ec2.CreateLaunchTemplateOutput{LaunchTemplate: new(launchTemplate(template))}, nil
}

func createLaunchTemplateVersion(v view, in *ec2.CreateLaunchTemplateVersionInput) (*ec2.CreateLaunchTemplateVersionOutput, error) {
	template, templateErr := v.template(in.LaunchTemplateId, in.LaunchTemplateName)
	version, dataErr := v.sentVersion(in.LaunchTemplateData, in.VersionDescription)
	if err := cmp.Or(templateErr, dataErr); err != nil {
		return nil, err
	}
	if _, repeated := v.a.tokens[*in.ClientToken]; !repeated {
		v.a.tokens[*in.ClientToken] = v.addVersion(template, version).latestVersion()
	}
	created := launchTemplateVersion(placedVersion{v.a.tokens[*in.ClientToken], template})
	return &ec2.CreateLaunchTemplateVersionOutput{LaunchTemplateVersion: &created}, nil
}

func modifyLaunchTemplate(v view, in *ec2.ModifyLaunchTemplateInput) (*ec2.ModifyLaunchTemplateOutput, error) {
	template, err := v.template(in.LaunchTemplateId, in.LaunchTemplateName)
	if err != nil {
		return nil, err
	}
	version, err := template.version(aws.ToString(in.DefaultVersion))
	if err != nil {
		return nil, err
	}
	template = v.update(template, func(r *Resource) { r.DefaultVersion = version.Number })
	return &ec2.ModifyLaunchTemplateOutput{LaunchTemplate: new(launchTemplate(template))}, nil
}

// deleteLaunchTemplate does not look for scaling groups that use the template, because EC2 does not.
func deleteLaunchTemplate(v view, in *ec2.DeleteLaunchTemplateInput) (*ec2.DeleteLaunchTemplateOutput, error) {
	template, err := v.template(in.LaunchTemplateId, in.LaunchTemplateName)
	if err != nil {
		return nil, err
	}
	v.remove(template)
	return &ec2.DeleteLaunchTemplateOutput{LaunchTemplate: new(launchTemplate(template))}, nil
}
