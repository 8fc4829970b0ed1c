package sandbox

import (
	"reflect"
	"sync"
)

type operation func(view) (any, error)

// operations are keyed by the type of their input.
type operations map[reflect.Type]operation

type entry struct {
	input  reflect.Type
	answer operation
}

func op[In, Out any](answer func(view, *In) (*Out, error)) entry {
	return entry{reflect.TypeFor[*In](), func(v view) (any, error) {
		return answer(v, v.call.Input.(*In)) //nolint:forcetypeassert // The key holds the type.
	}}
}

var builtIns = sync.OnceValue(func() operations {
	table := operations{}
	for _, e := range []entry{
		op(getCallerIdentity), op(assumeRole),
		op(listRoots), op(listAccountsForParent), op(listUnitsForParent),

		op(listInstanceProfiles), op(listInstanceProfilesForRole), op(listInstanceProfileTags), op(getInstanceProfile),
		op(createInstanceProfile), op(deleteInstanceProfile), op(addRoleToInstanceProfile), op(removeRoleFromInstanceProfile),
		op(getRole), op(listRolePolicies), op(getRolePolicy), op(listAttachedRolePolicies), op(createRole), op(deleteRole),
		op(putRolePolicy), op(deleteRolePolicy), op(attachRolePolicy), op(detachRolePolicy),
		op(getAccountAuthorizationDetails), op(getAccountSummary), op(listOpenIDConnectProviders), op(getOpenIDConnectProvider),

		op(describeRegions), op(describeInstances), op(describeNetworkInterfaces), op(describeVpcs),
		op(describeManagedPrefixLists), op(getManagedPrefixListEntries),
		op(describeSecurityGroups), op(describeSecurityGroupRules), op(describeSecurityGroupReferences),
		op(describeSecurityGroupVpcAssociations), op(describeStaleSecurityGroups), op(createSecurityGroup), op(deleteSecurityGroup),
		op(authorizeIngress), op(authorizeEgress), op(revokeIngress), op(revokeEgress),
		op(describeLaunchTemplates), op(describeLaunchTemplateVersions), op(createLaunchTemplate),
		op(createLaunchTemplateVersion), op(modifyLaunchTemplate), op(deleteLaunchTemplate),

		op(describeFleets), op(describeSpotFleetRequests), op(describeSpotInstanceRequests),
		op(describeAutoScalingGroups), op(describeLaunchConfigurations),
		op(listClusters), op(describeCluster), op(listNodegroups), op(describeNodegroup), op(listStacks), op(listStackResources),

		op(describeVolumes), op(describeSnapshots), op(describeAddresses), op(describeNatGateways),
		op(describeClassicBalancers), op(describeClassicTags), op(describeBalancers), op(describeTargetGroups), op(describeBalancerTags),
		op(listHostedZones), op(listTagsForResource), op(listTagsForResources), op(listBuckets), op(getBucketTagging),
	} {
		table[e.input] = e.answer
	}
	return table
})
