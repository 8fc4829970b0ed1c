package permissions

import (
	"slices"

	"github.com/clustersweep/clustersweep/shared/sorted"
)

func read(reads []string) Statement {
	return allow("Read", "Read the account. Listings take no resource, and the rest is asked of whatever they return.",
		sorted.Set(reads), "*")
}

// scanReads are the calls of shared/inventory.
func scanReads() []string {
	return slices.Concat(
		groupReads(),
		actions("autoscaling", "DescribeAutoScalingGroups DescribeLaunchConfigurations"),
		actions("cloudformation", "ListStacks ListStackResources"),
		actions("ec2", `DescribeRegions DescribeNetworkInterfaces DescribeLaunchTemplates DescribeLaunchTemplateVersions
			DescribeFleets DescribeSpotFleetRequests DescribeSpotInstanceRequests
			DescribeSecurityGroupReferences DescribeSecurityGroupVpcAssociations DescribeStaleSecurityGroups
			DescribeAddresses DescribeNatGateways DescribeSnapshots DescribeVolumes`),
		actions("eks", "ListClusters DescribeCluster ListNodegroups DescribeNodegroup"),
		actions("elasticloadbalancing", "DescribeLoadBalancers DescribeTargetGroups DescribeTags"),
		actions("iam", `GetAccountAuthorizationDetails GetAccountSummary ListOpenIDConnectProviders GetOpenIDConnectProvider
			ListInstanceProfiles GetInstanceProfile ListInstanceProfileTags ListInstanceProfilesForRole
			GetRole ListRolePolicies GetRolePolicy ListAttachedRolePolicies`),
		actions("route53", "ListHostedZones ListTagsForResource ListTagsForResources"),
		actions("s3", "ListAllMyBuckets GetBucketTagging"),
	)
}

// groupReads are those that it makes for one group.
func groupReads() []string {
	return actions("ec2", `DescribeSecurityGroups DescribeSecurityGroupRules DescribeVpcs DescribeInstances
		DescribeManagedPrefixLists GetManagedPrefixListEntries`)
}

// launchReads are the calls of shared/launch/evidence about a failure.
func launchReads() []string {
	return slices.Concat(
		actions("autoscaling", "DescribeAutoScalingGroups"),
		actions("ec2", "DescribeAvailabilityZones DescribeInstances DescribeInstanceTypeOfferings DescribeSecurityGroups DescribeSubnets"),
		actions("iam", "GetInstanceProfile GetRole"),
	)
}
