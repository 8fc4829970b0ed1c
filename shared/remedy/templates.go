package remedy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/inventory"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

func (r *Remedy) prepareTemplate(ctx context.Context, step plan.Step, _ *snapshot.Snapshot) (backup plan.Backup, err error) {
	target := step.Targets[0]
	now, err := inventory.TemplateNamed(ctx, r.reader, target.Region, target.Name)
	if err != nil || now == nil {
		return backup, cmp.Or(err, ErrGone)
	}
	versions, err := inventory.TemplateVersions(ctx, r.reader, target.Region, target.ID)
	if err := verify(target, now.Resource, err); err != nil {
		return backup, err
	}
	for _, version := range versions {
		data := cmp.Or(version.LaunchTemplateData, &types.ResponseLaunchTemplateData{})
		if aws.ToString(data.UserData) != "" || aws.ToTime(version.CreateTime).After(target.Created) {
			return plan.Backup{}, fmt.Errorf("%w: it has a new version", ErrChanged)
		}
		encoded, err := json.Marshal(data)
		if err != nil {
			return backup, err
		}
		number := aws.ToInt64(version.VersionNumber)
		backup.TemplateVersions = append(backup.TemplateVersions, plan.TemplateVersion{
			Number: number, Default: number == now.DefaultVersion, Description: aws.ToString(version.VersionDescription), Data: encoded,
		})
	}
	return backup, nil
}

func (r *Remedy) removeTemplate(ctx context.Context, change Change) error {
	target := change.target()
	_, err := r.ec2(target.Region).DeleteLaunchTemplate(ctx, &ec2.DeleteLaunchTemplateInput{LaunchTemplateId: &target.ID})
	return ignoring(cloud.IsNotFound, err)
}

func (r *Remedy) restoreTemplate(ctx context.Context, change Change, restored *Restored) error {
	old, versions := change.target(), change.Backup.TemplateVersions
	if len(versions) == 0 {
		return errors.New("the journal entry lacks the template's versions")
	}
	present, err := r.recreateTemplate(ctx, old, versions[0], restored)
	id, recreated := restored.NewIDs[old.ID]
	if err != nil || !recreated {
		return err
	}
	for _, version := range versions[min(present, len(versions)):] {
		data, err := r.templateData(ctx, old.Region, version)
		if err != nil {
			return err
		}
		if err := r.settling(cloud.IsNotFound, func() error {
			_, err := r.ec2(old.Region).CreateLaunchTemplateVersion(ctx, &ec2.CreateLaunchTemplateVersionInput{
				LaunchTemplateId: &id, LaunchTemplateData: data, VersionDescription: optional(version.Description),
			})
			return err
		}); err != nil {
			return err
		}
	}
	restored.Notes = append(restored.Notes, fmt.Sprintf("Template %s has a new id, %s.", old.Name, id))
	if versions[len(versions)-1].Number != int64(len(versions)) {
		restored.Notes = append(restored.Notes, "Its versions are numbered from 1 again, without the gaps that they had.")
	}
	if i := slices.IndexFunc(versions, func(v plan.TemplateVersion) bool { return v.Default }); i > 0 {
		_, err = r.ec2(old.Region).ModifyLaunchTemplate(ctx, &ec2.ModifyLaunchTemplateInput{LaunchTemplateId: &id, DefaultVersion: new(strconv.Itoa(i + 1))})
	}
	return err
}

// recreateTemplate returns the number of versions that the template has afterwards.
func (r *Remedy) recreateTemplate(ctx context.Context, old snapshot.Resource, first plan.TemplateVersion, restored *Restored) (int, error) {
	data, err := r.templateData(ctx, old.Region, first)
	if err != nil {
		return 0, err
	}
	created, err := r.ec2(old.Region).CreateLaunchTemplate(ctx, &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: &old.Name, LaunchTemplateData: data, VersionDescription: optional(first.Description),
		TagSpecifications: ec2Tags(types.ResourceTypeLaunchTemplate, restoredTags(old)),
	})
	if err == nil {
		restored.NewIDs[old.ID] = aws.ToString(created.LaunchTemplate.LaunchTemplateId)
		return 1, nil
	} else if cloud.Code(err) != "InvalidLaunchTemplateName.AlreadyExistsException" {
		return 0, err
	}
	existing, readErr := inventory.TemplateNamed(ctx, r.reader, old.Region, old.Name)
	if existing == nil {
		return 0, cmp.Or(readErr, err)
	}
	if err := restored.adopt(old, existing.Resource); err != nil {
		return 0, err
	}
	versions, err := inventory.TemplateVersions(ctx, r.reader, old.Region, existing.ID)
	return len(versions), err
}

// templateData turns what EC2 described into what it takes, which has the same fields, and follows restored groups.
func (r *Remedy) templateData(ctx context.Context, region string, version plan.TemplateVersion) (*types.RequestLaunchTemplateData, error) {
	var data types.RequestLaunchTemplateData
	if err := json.Unmarshal(version.Data, &data); err != nil {
		return nil, fmt.Errorf("version %d in the journal entry is damaged: %w", version.Number, err)
	}
	lists := [][]string{data.SecurityGroupIds}
	for _, eni := range data.NetworkInterfaces {
		lists = append(lists, eni.Groups)
	}
	for _, ids := range lists {
		for i, id := range ids {
			current, err := r.currentGroupID(ctx, region, id)
			if err != nil {
				return nil, err
			}
			ids[i] = current
		}
	}
	return &data, nil
}
