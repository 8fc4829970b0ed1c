package inventory

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

var memberKinds = map[string]snapshot.Kind{"AWS::IAM::Role": snapshot.KindRole, "AWS::IAM::InstanceProfile": snapshot.KindProfile}

// stackMembers lists every stack's resources, since IAM resources carry no tag that would reveal their stack.
func (r *regional) stackMembers(ctx context.Context) error {
	client := cloud.Client(r.account, r.region.Name, cloudformation.NewFromConfig)
	existing := slices.DeleteFunc(types.StackStatus("").Values(), func(s types.StackStatus) bool { return s == types.StackStatusDeleteComplete })
	var stacks []types.StackSummary
	pages := cloudformation.NewListStacksPaginator(client, &cloudformation.ListStacksInput{StackStatusFilter: existing})
	if err := eachPage(ctx, pages, func(page *cloudformation.ListStacksOutput) { stacks = append(stacks, page.StackSummaries...) }); err != nil {
		return err
	}
	r.region.StackMembers = map[string]string{}
	return tryEach(ctx, stacks, func(ctx context.Context, stack types.StackSummary) error {
		// Asked for by id, a stack that was deleted meanwhile still answers.
		members := cloudformation.NewListStackResourcesPaginator(client, &cloudformation.ListStackResourcesInput{StackName: stack.StackId})
		return eachPage(ctx, members, func(page *cloudformation.ListStackResourcesOutput) {
			r.mu.Lock()
			defer r.mu.Unlock()
			for _, member := range page.StackResourceSummaries {
				for _, id := range names(member.PhysicalResourceId) {
					if member.ResourceStatus != types.ResourceStatusDeleteComplete {
						r.region.StackMembers[snapshot.MemberKey(memberKinds[aws.ToString(member.ResourceType)], id)] = aws.ToString(stack.StackName)
					}
				}
			}
		})
	})
}
