package permissions

import "slices"

func read(reads []string) Statement {
	return allow("Read", "Read the account. Listings take no resource, and the rest is asked of whatever they return.",
		slices.Compact(slices.Sorted(slices.Values(reads))), "*")
}

// scanReads are the calls of shared/inventory.
func scanReads() []string {
	return slices.Concat(groupReads(), actions("ec2", "DescribeRegions"))
}

// groupReads are those that it makes for one group.
func groupReads() []string {
	return actions("ec2", "DescribeSecurityGroups")
}

// launchReads are the calls of shared/launch.
func launchReads() []string {
	return slices.Concat(
		actions("ec2", "DescribeAvailabilityZones DescribeInstances DescribeInstanceTypeOfferings DescribeSecurityGroups DescribeSubnets"),
		actions("iam", "GetInstanceProfile GetRole"),
		actions("autoscaling", "DescribeAutoScalingGroups"),
	)
}

// deniedReads tell whose role or user was denied.
func deniedReads() []string { return actions("iam", "GetRole") }
