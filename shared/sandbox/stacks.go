package sandbox

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/clustersweep/clustersweep/shared/snapshot"
)

var (
	stackLimits = limits{usual: 100, code: "ValidationError"}
	memberTypes = map[snapshot.Kind]string{
		snapshot.KindProfile: "AWS::IAM::InstanceProfile", snapshot.KindRole: "AWS::IAM::Role", snapshot.KindUser: "AWS::IAM::User",
		snapshot.KindGroup: "AWS::EC2::SecurityGroup", snapshot.KindTemplate: "AWS::EC2::LaunchTemplate", snapshot.KindVPC: "AWS::EC2::VPC",
	}
)

func stackStatus(r *Resource) types.StackStatus {
	return types.StackStatus(cmp.Or(r.State, "CREATE_COMPLETE"))
}

func listStacks(v view, in *cloudformation.ListStacksInput) (*cloudformation.ListStacksOutput, error) {
	stacks := where(v.all(KindStack), func(r *Resource) bool {
		return len(in.StackStatusFilter) == 0 || slices.Contains(in.StackStatusFilter, stackStatus(r))
	})
	found, next, err := page(v, stacks, in.NextToken, nil, stackLimits)
	return &cloudformation.ListStacksOutput{NextToken: next, StackSummaries: convert(found, func(r *Resource) types.StackSummary {
		return types.StackSummary{StackName: new(r.Name), StackId: v.a.arnOf(r), CreationTime: new(r.Created), StackStatus: stackStatus(r)}
	})}, err
}

func listStackResources(v view, in *cloudformation.ListStackResourcesInput) (*cloudformation.ListStackResourcesOutput, error) {
	stacks := where(v.all(KindStack), func(r *Resource) bool { return r.Name == *in.StackName || v.a.ARN(r) == *in.StackName })
	if len(stacks) == 0 {
		return nil, Error("ValidationError", "Stack with id %s does not exist", *in.StackName)
	}
	members, next, err := page(v, slices.SortedFunc(slices.Values(stacks[0].Uses), bySerial), in.NextToken, nil, stackLimits)
	return &cloudformation.ListStackResourcesOutput{NextToken: next, StackResourceSummaries: convert(members, stackMember)}, err
}

func stackMember(r *Resource) types.StackResourceSummary {
	physicalID := r.ID
	if isIAM(r.Kind) {
		physicalID = r.Name
	}
	return types.StackResourceSummary{
		LogicalResourceId: new(newID("Member", r.serial)), PhysicalResourceId: &physicalID, LastUpdatedTimestamp: new(r.Created),
		ResourceType: new(cmp.Or(memberTypes[r.Kind], "Custom::Resource")), ResourceStatus: types.ResourceStatusCreateComplete,
	}
}
