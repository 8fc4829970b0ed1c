package doctor

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/deployment"
)

// grant is a statement of a policy that the stack wrote.
type grant struct {
	Effect           string
	Action, Resource oneOrMore
	Condition        json.RawMessage
}

type oneOrMore []string

func (list *oneOrMore) UnmarshalJSON(data []byte) error {
	if strings.HasPrefix(string(data), `"`) {
		data = []byte("[" + string(data) + "]")
	}
	return json.Unmarshal(data, (*[]string)(list))
}

// permissions asks IAM's simulator whether remediate can use what its role grants, since a permissions
// boundary or a service control policy can take that away without failing the deployment.
func (d *Doctor) permissions(ctx context.Context, _ string) (Check, error) {
	name := d.Stack + "-" + deployment.Remediate
	redeploy := Check{Result: Failed, Detail: "the role " + name + " is gone, or grants nothing", Fix: "run `make deploy`"}
	role, err := d.iam().GetRole(ctx, &iam.GetRoleInput{RoleName: &name})
	if cloud.IsNotFound(err) {
		return redeploy, nil
	} else if err != nil {
		return Check{}, err
	}
	grants, err := d.grantsOf(ctx, name)
	if err != nil || len(grants) == 0 {
		return redeploy, err
	}
	var refused []string
	allowed := 0
	for _, g := range grants {
		results, err := d.simulate(ctx, role.Role.Arn, g)
		if err != nil {
			return Check{}, err
		}
		for _, result := range results {
			if result.EvalDecision == types.PolicyEvaluationDecisionTypeAllowed {
				allowed++
			} else {
				refused = append(refused, aws.ToString(result.EvalActionName)+refusedBy(result))
			}
		}
	}
	if slices.Sort(refused); len(refused) > 0 {
		return Check{
			Result: Failed, Detail: "IAM's simulator refuses " + name + ": " + strings.Join(slices.Compact(refused), ", "),
			Fix: "have that policy allow these actions for the role; docs/permissions.md says what each is for",
		}, nil
	}
	return okf("IAM's simulator allows %s its %d unconditional grants", name, allowed), nil
}

func (d *Doctor) iam() *iam.Client { return cloud.Client(d.Account, "", iam.NewFromConfig) }

// grantsOf leaves out statements with a condition, whose context only a real call has.
func (d *Doctor) grantsOf(ctx context.Context, role string) (grants []grant, err error) {
	for pages := iam.NewListRolePoliciesPaginator(d.iam(), &iam.ListRolePoliciesInput{RoleName: &role}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, name := range page.PolicyNames {
			out, err := d.iam().GetRolePolicy(ctx, &iam.GetRolePolicyInput{RoleName: &role, PolicyName: &name})
			if err != nil {
				return nil, err
			}
			var policy struct{ Statement []grant }
			document, err := url.PathUnescape(aws.ToString(out.PolicyDocument))
			if err == nil {
				err = json.Unmarshal([]byte(document), &policy)
			}
			if err != nil {
				return nil, fmt.Errorf("reading the policy %s of %s: %w", name, role, err)
			}
			grants = append(grants, policy.Statement...)
		}
	}
	return slices.DeleteFunc(grants, func(g grant) bool { return g.Effect != "Allow" || g.Condition != nil || len(g.Resource) == 0 }), nil
}

func (d *Doctor) simulate(ctx context.Context, role *string, g grant) (results []types.EvaluationResult, err error) {
	input := &iam.SimulatePrincipalPolicyInput{PolicySourceArn: role, ActionNames: g.Action, ContextEntries: []types.ContextEntry{{
		ContextKeyName: aws.String("aws:RequestedRegion"), ContextKeyType: types.ContextKeyTypeEnumString,
		ContextKeyValues: []string{d.Account.Region()},
	}}}
	if resource := g.Resource[0]; resource != "*" {
		input.ResourceArns = []string{strings.NewReplacer("ec2:*:*:", "ec2:"+d.Account.Region()+":"+d.Account.ID+":",
			"ec2:*:", "ec2:"+d.Account.Region()+":", "*", "example").Replace(resource)}
	}
	for pages := iam.NewSimulatePrincipalPolicyPaginator(d.iam(), input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		results = append(results, page.EvaluationResults...)
	}
	return results, nil
}

func refusedBy(result types.EvaluationResult) string {
	switch {
	case result.OrganizationsDecisionDetail != nil && !result.OrganizationsDecisionDetail.AllowedByOrganizations:
		return " (service control policy)"
	case result.PermissionsBoundaryDecisionDetail != nil && !result.PermissionsBoundaryDecisionDetail.AllowedByPermissionsBoundary:
		return " (permissions boundary)"
	}
	return " (a policy of the role)"
}
