// Package iamcheck asks IAM whether the roles in a cluster's Secrets can do what their requests ask for. It only reads.
package iamcheck

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"golang.org/x/sync/errgroup"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/credentials"
	"github.com/clustersweep/clustersweep/shared/finding"
)

// The policy simulator is throttled sooner than the rest of IAM.
const rolesAtOnce = 3

// Checker checks roles in one account.
type Checker struct {
	Account *cloud.Account
	// Region is the cluster's. Issuer is its service account issuer, if that is known.
	Region, Issuer string
}

// Result is what IAM said.
type Result struct {
	Findings []finding.Finding
	Gaps     []finding.Gap
	// Roles counts those that were checked without a gap, and Skipped says what could not be put to IAM.
	Roles   int
	Skipped []string
}

// Check finds roles that do not exist, do not trust their service accounts, or lack a requested action.
// A call that fails is a gap; the only error is that of the context.
func (c Checker) Check(ctx context.Context, bindings []credentials.Binding) (Result, error) {
	results := make([]Result, len(bindings))
	var group errgroup.Group
	group.SetLimit(rolesAtOnce)
	for i, binding := range bindings {
		group.Go(func() error {
			results[i] = c.check(ctx, binding)
			return ctx.Err()
		})
	}
	err := group.Wait()
	var all Result
	for _, one := range results {
		all.Findings, all.Gaps = append(all.Findings, one.Findings...), append(all.Gaps, one.Gaps...)
		all.Roles, all.Skipped = all.Roles+one.Roles, append(all.Skipped, one.Skipped...)
	}
	return all, err
}

func (c Checker) check(ctx context.Context, binding credentials.Binding) Result {
	switch role := binding.Secret.Role; {
	case !binding.Secret.NamesRole:
		return Result{Skipped: []string{fmt.Sprintf("the permissions of %s: its Secret names no role", binding.Request.Name.Name)}}
	case role.ARN == "":
		return Result{Findings: []finding.Finding{binding.RoleNotFound("")}}
	case role.Account != c.Account.ID:
		return Result{Gaps: gap(binding, "role", cloud.Problem{
			Cause: "the role is in account " + role.Account + ", and the credentials are for " + c.Account.ID,
			Fix:   "use that account's --profile, or --offline",
		})}
	}
	answer, err := c.client().GetRole(ctx, &iam.GetRoleInput{RoleName: &binding.Secret.Role.Name})
	switch {
	case cloud.IsNotFound(err):
		return Result{Findings: []finding.Finding{binding.RoleNotFound("")}}
	case err != nil:
		return Result{Gaps: gap(binding, "role", cloud.Explain(err))}
	case !strings.EqualFold(aws.ToString(answer.Role.Arn), binding.Secret.Role.ARN):
		return Result{Findings: []finding.Finding{binding.RoleNotFound(aws.ToString(answer.Role.Arn))}}
	}
	return c.checkRole(ctx, binding, aws.ToString(answer.Role.AssumeRolePolicyDocument))
}

func (c Checker) checkRole(ctx context.Context, binding credentials.Binding, encodedTrust string) Result {
	var result Result
	trust, err := url.PathUnescape(encodedTrust)
	if err == nil {
		result.Findings, err = binding.CheckTrust(trust, c.Issuer)
	}
	if err != nil {
		result.Gaps = gap(binding, "trust policy", cloud.Problem{Cause: err.Error(), Fix: "read it with aws iam get-role"})
	}
	var refusals []credentials.Refusal
	questions, skipped := binding.Questions(c.Region)
	for _, question := range questions {
		refused, err := c.simulate(ctx, binding.Secret.Role.ARN, question)
		if refusals = append(refusals, refused...); err != nil {
			result.Gaps = append(result.Gaps, gap(binding, "permissions", cloud.Explain(err))...)
			break
		}
	}
	if result.Skipped = skipped; len(refusals) > 0 {
		result.Findings = append(result.Findings, binding.MissingPermission(refusals))
	}
	if len(result.Gaps) == 0 {
		result.Roles = 1
	}
	return result
}

func (c Checker) client() *iam.Client { return cloud.Client(c.Account, "", iam.NewFromConfig) }

func gap(binding credentials.Binding, source string, problem cloud.Problem) []finding.Gap {
	role := binding.Secret.Role
	return []finding.Gap{{Account: role.Account, Source: source, Resource: role.Name, Reason: problem.Cause, Fix: problem.Fix}}
}
