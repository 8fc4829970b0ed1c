package evidence

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/launch"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

func (q *inquiry) profile(ctx context.Context) (err error) {
	name := q.failure.Profile
	if name == "" {
		return errNoSubject
	} else if !snapshot.IsProfileName(name) {
		return nil
	}
	q.facts.Profile, err = remember(q.Reader, func() (launch.Profile, error) {
		return readProfile(ctx, cloud.Client(q.Account, "", iam.NewFromConfig), name)
	}, "profile", name)
	return err
}

func readProfile(ctx context.Context, client *iam.Client, name string) (launch.Profile, error) {
	out, err := client.GetInstanceProfile(ctx, &iam.GetInstanceProfileInput{InstanceProfileName: &name})
	if err == nil {
		profile := out.InstanceProfile
		return launch.Profile{ARN: aws.ToString(profile.Arn), Created: aws.ToTime(profile.CreateDate), HasRole: len(profile.Roles) > 0}, nil
	}
	if cloud.IsNotFound(err) && snapshot.IsRoleName(name) {
		_, err = client.GetRole(ctx, &iam.GetRoleInput{RoleName: &name})
	}
	if cloud.IsNotFound(err) {
		return launch.Profile{}, nil
	}
	return launch.Profile{IsRole: err == nil}, err
}
