package iamcheck

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/credentials"
)

// simulate asks about all the actions at once. The simulator rejects some mixtures, and those are asked one by one.
func (c Checker) simulate(ctx context.Context, roleARN string, question credentials.Question) ([]credentials.Refusal, error) {
	refusals, err := c.ask(ctx, roleARN, question)
	if cloud.Code(err) != "InvalidInput" || len(question.Actions) == 1 {
		return refusals, err
	}
	for _, action := range question.Actions {
		single := question
		single.Actions = []string{action}
		refused, err := c.ask(ctx, roleARN, single)
		if refusals = append(refusals, refused...); err != nil {
			return refusals, err
		}
	}
	return refusals, nil
}

func (c Checker) ask(ctx context.Context, roleARN string, question credentials.Question) (refusals []credentials.Refusal, err error) {
	input := &iam.SimulatePrincipalPolicyInput{PolicySourceArn: &roleARN, ActionNames: question.Actions}
	if question.Resource != "*" {
		input.ResourceArns = []string{question.Resource}
	}
	for _, value := range question.Context {
		input.ContextEntries = append(input.ContextEntries, types.ContextEntry{
			ContextKeyName: &value.Key, ContextKeyType: types.ContextKeyTypeEnum(value.Type), ContextKeyValues: []string{value.Value},
		})
	}
	var results []types.EvaluationResult
	for pages := iam.NewSimulatePrincipalPolicyPaginator(c.client(), input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		results = append(results, page.EvaluationResults...)
	}
	for _, action := range question.Actions {
		at := slices.IndexFunc(results, func(r types.EvaluationResult) bool { return strings.EqualFold(aws.ToString(r.EvalActionName), action) })
		if at < 0 {
			return refusals, fmt.Errorf("the policy simulator said nothing about %s", action)
		}
		if results[at].EvalDecision != types.PolicyEvaluationDecisionTypeAllowed {
			refusals = append(refusals, credentials.Refusal{Statement: question.Statement, Action: action, Obstacle: obstacleIn(results[at])})
		}
	}
	return refusals, nil
}

func obstacleIn(result types.EvaluationResult) credentials.Obstacle {
	switch organization, boundary := result.OrganizationsDecisionDetail, result.PermissionsBoundaryDecisionDetail; {
	case organization != nil && !organization.AllowedByOrganizations:
		return credentials.Organization
	case result.EvalDecision == types.PolicyEvaluationDecisionTypeExplicitDeny:
		return credentials.Denied
	case boundary != nil && !boundary.AllowedByPermissionsBoundary:
		return credentials.Boundary
	}
	return credentials.NotAllowed
}
