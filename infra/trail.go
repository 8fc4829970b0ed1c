package infra

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudtrail"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"
)

const trailDays = 90

// addTrail is for an account without one: EventBridge hears of API calls only while a trail logs them.
func (h *home) addTrail() {
	deploy := h.Settings.Deploy
	bucket := awss3.NewBucket(h.Home, new("TrailLogs"), &awss3.BucketProps{
		BlockPublicAccess: awss3.BlockPublicAccess_BLOCK_ALL(),
		Encryption:        awss3.BucketEncryption_S3_MANAGED,
		EnforceSSL:        new(true),
		LifecycleRules:    &[]*awss3.LifecycleRule{{Expiration: awscdk.Duration_Days(new(float64(trailDays)))}},
		RemovalPolicy:     awscdk.RemovalPolicy_RETAIN,
	})
	cdknag.NagSuppressions_AddResourceSuppressions(bucket, &[]*cdknag.NagPackSuppression{{
		Id: new("AwsSolutions-S1"), Reason: new("Only CloudTrail writes here, and its digest files show any tampering."),
	}}, nil)

	props := &awscloudtrail.TrailProps{
		TrailName:        &h.name,
		Bucket:           bucket,
		ManagementEvents: awscloudtrail.ReadWriteType_WRITE_ONLY,
	}
	if deploy.AccessDenied {
		props.ManagementEvents = awscloudtrail.ReadWriteType_ALL
	}
	if organization := deploy.Organization; organization != nil && organization.Trail {
		props.IsOrganizationTrail, props.OrgId = new(true), &organization.ID
	}
	awscloudtrail.NewTrail(h.Home, new("Trail"), props)
}
