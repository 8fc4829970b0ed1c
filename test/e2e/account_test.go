//go:build e2e

package e2e

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"
	"github.com/aws/aws-sdk-go-v2/service/organizations"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/clustersweep/clustersweep/shared/cloud"
)

const trustEC2 = `{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"}, "Action": "sts:AssumeRole"}]}`

// account is one of moto's, as its administrator sees it. Its clients work in the clusters' region.
type account struct {
	ID       string
	key      string
	config   aws.Config
	regional aws.Config
	ctx      context.Context
	iam      *iam.Client
	ec2      *ec2.Client

	vpc, subnet string
}

// must is for building and reading the made-up accounts, where an error is the test's own.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (w *world) newAccount(id string) *account {
	a := &account{ID: id, key: w.gateway.keyFor("arn:aws:iam::" + id + ":root"), ctx: w.t.Context()}
	a.config = configFor(w.gateway.url, a.key)
	a.regional = a.config.Copy()
	a.regional.Region = clusterRegion
	a.iam, a.ec2 = iam.NewFromConfig(a.config), ec2.NewFromConfig(a.regional)
	a.vpc = *must(a.ec2.CreateVpc(a.ctx, &ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/16")})).Vpc.VpcId
	a.subnet = *must(a.ec2.CreateSubnet(a.ctx, &ec2.CreateSubnetInput{VpcId: &a.vpc, CidrBlock: new("10.0.0.0/24")})).Subnet.SubnetId
	return a
}

func (w *world) accountByID(id string) *account {
	accounts := []*account{w.owner, w.enforcing, w.reporting}
	return accounts[slices.IndexFunc(accounts, func(a *account) bool { return a.ID == id })]
}

// foundOrganization makes two members, one of them in a unit, and the trail that a deployment expects to find.
func (w *world) foundOrganization() (root, unit string) {
	ctx, client := w.t.Context(), organizations.NewFromConfig(w.direct)
	w.organization = *must(client.CreateOrganization(ctx, &organizations.CreateOrganizationInput{FeatureSet: "ALL"})).Organization.Id
	root = *must(client.ListRoots(ctx, nil)).Roots[0].Id
	unit = *must(client.CreateOrganizationalUnit(ctx, &organizations.CreateOrganizationalUnitInput{Name: new("ci"), ParentId: &root})).OrganizationalUnit.Id
	member := func(name string) *account {
		created := must(client.CreateAccount(ctx, &organizations.CreateAccountInput{AccountName: &name, Email: new(name + "@example.com")}))
		return w.newAccount(*created.CreateAccountStatus.AccountId)
	}
	w.enforcing, w.reporting = member("ci"), member("production")
	must(client.MoveAccount(ctx, &organizations.MoveAccountInput{AccountId: &w.enforcing.ID, SourceParentId: &root, DestinationParentId: &unit}))

	trails := cloudtrail.NewFromConfig(w.direct)
	must(trails.CreateTrail(ctx, &cloudtrail.CreateTrailInput{
		Name: new("audit"), S3BucketName: new(w.owner.bucket("audit")), IsMultiRegionTrail: new(true), IncludeGlobalServiceEvents: new(true),
	}))
	must(trails.StartLogging(ctx, &cloudtrail.StartLoggingInput{Name: new("audit")}))
	return root, unit
}

func (a *account) bucket(name string) string {
	name += "-" + a.ID
	must(s3.NewFromConfig(a.regional).CreateBucket(a.ctx, &s3.CreateBucketInput{
		Bucket: &name, CreateBucketConfiguration: &s3types.CreateBucketConfiguration{LocationConstraint: clusterRegion},
	}))
	return name
}

func ownedKey(cluster string) *string { return new("kubernetes.io/cluster/" + cluster) }

func ownedInEC2(kind ec2types.ResourceType, cluster string) []ec2types.TagSpecification {
	return []ec2types.TagSpecification{{ResourceType: kind, Tags: []ec2types.Tag{{Key: ownedKey(cluster), Value: new("owned")}}}}
}

func (a *account) role(name string, tags ...iamtypes.Tag) string {
	must(a.iam.CreateRole(a.ctx, &iam.CreateRoleInput{RoleName: &name, AssumeRolePolicyDocument: new(trustEC2), Tags: tags}))
	return name
}

// ownRole is a cluster's role, with a policy of each kind.
func (a *account) ownRole(cluster string) string {
	name := a.role(cluster+"-worker-role", iamtypes.Tag{Key: ownedKey(cluster), Value: new("owned")})
	policy := `{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "ec2:DescribeRegions", "Resource": "*"}]}`
	must(a.iam.PutRolePolicy(a.ctx, &iam.PutRolePolicyInput{RoleName: &name, PolicyName: &name, PolicyDocument: &policy}))
	managed := must(a.iam.CreatePolicy(a.ctx, &iam.CreatePolicyInput{PolicyName: &name, PolicyDocument: &policy})).Policy.Arn
	must(a.iam.AttachRolePolicy(a.ctx, &iam.AttachRolePolicyInput{RoleName: &name, PolicyArn: managed}))
	return name
}

func (a *account) profile(name, role string) string {
	must(a.iam.CreateInstanceProfile(a.ctx, &iam.CreateInstanceProfileInput{InstanceProfileName: &name}))
	must(a.iam.AddRoleToInstanceProfile(a.ctx, &iam.AddRoleToInstanceProfileInput{InstanceProfileName: &name, RoleName: &role}))
	return name
}

func (a *account) group(cluster, suffix string) string {
	name := cluster + "-" + suffix
	return *must(a.ec2.CreateSecurityGroup(a.ctx, &ec2.CreateSecurityGroupInput{
		GroupName: &name, Description: &name, VpcId: &a.vpc, TagSpecifications: ownedInEC2(ec2types.ResourceTypeSecurityGroup, cluster),
	})).GroupId
}

func port(number int32, from ec2types.IpPermission) []ec2types.IpPermission {
	from.IpProtocol, from.FromPort, from.ToPort = new("tcp"), &number, &number
	return []ec2types.IpPermission{from}
}

func anywhere() ec2types.IpPermission {
	return ec2types.IpPermission{IpRanges: []ec2types.IpRange{{CidrIp: new("0.0.0.0/0")}}}
}

func peer(group string) ec2types.IpPermission {
	return ec2types.IpPermission{UserIdGroupPairs: []ec2types.UserIdGroupPair{{GroupId: &group}}}
}

func (a *account) allow(group string, permissions []ec2types.IpPermission) {
	must(a.ec2.AuthorizeSecurityGroupIngress(a.ctx, &ec2.AuthorizeSecurityGroupIngressInput{GroupId: &group, IpPermissions: permissions}))
}

func (a *account) instance(cluster, group string) string {
	return *must(a.ec2.RunInstances(a.ctx, &ec2.RunInstancesInput{
		ImageId: new("ami-12345678"), MinCount: new(int32(1)), MaxCount: new(int32(1)), SubnetId: &a.subnet, SecurityGroupIds: []string{group},
		TagSpecifications: ownedInEC2(ec2types.ResourceTypeInstance, cluster),
	})).Instances[0].InstanceId
}

func (a *account) template(cluster string) string {
	return *must(a.ec2.CreateLaunchTemplate(a.ctx, &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: new(cluster + "-worker"), LaunchTemplateData: &ec2types.RequestLaunchTemplateData{InstanceType: "m5.large"},
		TagSpecifications: ownedInEC2(ec2types.ResourceTypeLaunchTemplate, cluster),
	})).LaunchTemplate.LaunchTemplateId
}

// findProfile is nil for a profile that does not exist, as findRole is for a role.
func (a *account) findProfile(name string) *iamtypes.InstanceProfile {
	found, err := a.iam.GetInstanceProfile(a.ctx, &iam.GetInstanceProfileInput{InstanceProfileName: &name})
	if cloud.IsNotFound(err) {
		return nil
	}
	return must(found, err).InstanceProfile
}

func (a *account) findRole(name string) *iamtypes.Role {
	found, err := a.iam.GetRole(a.ctx, &iam.GetRoleInput{RoleName: &name})
	if cloud.IsNotFound(err) {
		return nil
	}
	return must(found, err).Role
}

func (a *account) findGroups(filter, value string) []ec2types.SecurityGroup {
	return must(a.ec2.DescribeSecurityGroups(a.ctx, &ec2.DescribeSecurityGroupsInput{
		Filters: []ec2types.Filter{{Name: &filter, Values: []string{value}}},
	})).SecurityGroups
}

func (a *account) templateIDs() (ids []string) {
	for _, template := range must(a.ec2.DescribeLaunchTemplates(a.ctx, nil)).LaunchTemplates {
		ids = append(ids, *template.LaunchTemplateId)
	}
	return ids
}

// sources lists the IPv4 ranges that a group lets in.
func (a *account) sources(group string) (ranges []string) {
	for _, permission := range a.findGroups("group-id", group)[0].IpPermissions {
		for _, r := range permission.IpRanges {
			ranges = append(ranges, *r.CidrIp)
		}
	}
	return ranges
}

func (a *account) profileTags(name string) []string {
	if profile := a.findProfile(name); profile != nil {
		return keysOf(profile.Tags)
	}
	return nil
}

func (a *account) roleTags(name string) []string {
	if role := a.findRole(name); role != nil {
		return keysOf(role.Tags)
	}
	return nil
}

func keysOf(tags []iamtypes.Tag) (keys []string) {
	for _, tag := range tags {
		keys = append(keys, *tag.Key)
	}
	return keys
}

func (a *account) ec2Tags(id string) (keys []string) {
	found := must(a.ec2.DescribeTags(a.ctx, &ec2.DescribeTagsInput{Filters: []ec2types.Filter{{Name: new("resource-id"), Values: []string{id}}}}))
	for _, tag := range found.Tags {
		keys = append(keys, *tag.Key)
	}
	return keys
}
