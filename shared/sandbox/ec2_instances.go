package sandbox

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustersweep/clustersweep/shared/snapshot"
)

func describeRegions(v view, _ *ec2.DescribeRegionsInput) (*ec2.DescribeRegionsOutput, error) {
	return &ec2.DescribeRegionsOutput{Regions: convert(v.a.regions, func(name string) types.Region {
		return types.Region{RegionName: &name, OptInStatus: new("opt-in-not-required")}
	})}, nil
}

var instanceFields = fieldTable{
	"instance-id": idField, "instance-state-name": stateField("running"), "vpc-id": vpcField,
	"instance.group-id": (*Resource).groupIDs, "network-interface.group-id": (*Resource).groupIDs,
}

func describeInstances(v view, in *ec2.DescribeInstancesInput) (*ec2.DescribeInstancesOutput, error) {
	found, next, err := v.search(v.all(snapshot.KindInstance), query{
		filters: in.Filters, fields: instanceFields, ids: in.InstanceIds, notFound: "InvalidInstanceID.NotFound",
		token: in.NextToken, size: in.MaxResults, managed: in.IncludeManagedResources,
	})
	return &ec2.DescribeInstancesOutput{NextToken: next, Reservations: convert(found, func(r *Resource) types.Reservation {
		return types.Reservation{OwnerId: new(v.a.ID), Instances: []types.Instance{v.instance(r)}}
	})}, err
}

func (v view) instance(r *Resource) types.Instance {
	instance := types.Instance{
		InstanceId: new(r.ID), LaunchTime: new(r.Created), Tags: r.Tags.ec2(),
		State: &types.InstanceState{Name: types.InstanceStateName(cmp.Or(r.State, "running"))},
	}
	if profile := r.first(snapshot.KindProfile); profile != nil {
		instance.IamInstanceProfile = &types.IamInstanceProfile{Arn: v.a.arnOf(profile), Id: new(profile.ID)}
	}
	if r.State == terminated {
		return instance
	}
	instance.VpcId, instance.SecurityGroups = new(r.VPC()), groupIdentifiers(r)
	added := where(v.all(snapshot.KindInterface), func(eni *Resource) bool { return eni.uses(r) })
	instance.NetworkInterfaces = convert(append([]*Resource{primaryInterface(r)}, added...), func(eni *Resource) types.InstanceNetworkInterface {
		return types.InstanceNetworkInterface{NetworkInterfaceId: new(eni.ID), VpcId: new(eni.VPC()), Groups: groupIdentifiers(eni)}
	})
	return instance
}

func groupIdentifiers(r *Resource) []types.GroupIdentifier {
	return convert(r.Used(snapshot.KindGroup), func(group *Resource) types.GroupIdentifier {
		return types.GroupIdentifier{GroupId: new(group.ID), GroupName: new(group.Name)}
	})
}

func primaryInterface(instance *Resource) *Resource {
	return &Resource{
		Kind: snapshot.KindInterface, ID: "eni-" + strings.TrimPrefix(instance.ID, "i-"), Managed: instance.Managed,
		Uses: append(slices.Clip(instance.Uses), instance), serial: instance.serial,
	}
}

// interfaces include the one that each instance has.
func (v view) interfaces() []*Resource {
	all := v.all(snapshot.KindInterface)
	for _, instance := range v.all(snapshot.KindInstance) {
		if instance.State != terminated {
			all = append(all, primaryInterface(instance))
		}
	}
	slices.SortFunc(all, bySerial)
	return all
}

func interfaceStatus(r *Resource) string {
	if r.first(snapshot.KindInstance) != nil {
		return "in-use"
	}
	return cmp.Or(r.State, "available")
}

var interfaceFields = fieldTable{
	"network-interface-id": idField, "group-id": (*Resource).groupIDs, "vpc-id": vpcField,
	"status": func(r *Resource) []string { return []string{interfaceStatus(r)} },
}

func describeNetworkInterfaces(v view, in *ec2.DescribeNetworkInterfacesInput) (*ec2.DescribeNetworkInterfacesOutput, error) {
	found, next, err := v.search(v.interfaces(), query{
		filters: in.Filters, fields: interfaceFields, ids: in.NetworkInterfaceIds, notFound: "InvalidNetworkInterfaceID.NotFound",
		token: in.NextToken, size: in.MaxResults, managed: in.IncludeManagedResources,
	})
	return &ec2.DescribeNetworkInterfacesOutput{NextToken: next, NetworkInterfaces: convert(found, networkInterface)}, err
}

func networkInterface(r *Resource) types.NetworkInterface {
	eni := types.NetworkInterface{
		NetworkInterfaceId: new(r.ID), VpcId: new(r.VPC()), Description: new(r.Description), TagSet: r.Tags.ec2(),
		Groups: groupIdentifiers(r), Status: types.NetworkInterfaceStatus(interfaceStatus(r)),
	}
	if instance := r.first(snapshot.KindInstance); instance != nil {
		eni.Attachment = &types.NetworkInterfaceAttachment{InstanceId: new(instance.ID), Status: types.AttachmentStatusAttached}
	}
	return eni
}
