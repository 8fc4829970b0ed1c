package infra

import (
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"

	"github.com/clustersweep/clustersweep/infra/permissions"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/settings"
)

// A role's name is the stack's, a dash, and one of these or the name of a function.
const (
	readRole      = "read"
	changeRole    = "change"
	schedulerRole = "scheduler"
	// forwardingRole is followed by the region.
	forwardingRole = "forward-"
)

func newRole(scope constructs.Construct, deploy settings.Deploy, name string, trusted awsiam.IPrincipal, policy permissions.Policy) awsiam.Role {
	return newRoleNamed(scope, deploy, name+"-role", name, trusted, policy)
}

func newRoleNamed(
	scope constructs.Construct, deploy settings.Deploy, id, name string, trusted awsiam.IPrincipal, policy permissions.Policy,
) awsiam.Role {
	role := awsiam.NewRole(scope, &id, &awsiam.RoleProps{
		RoleName:       new(deploy.Stack + "-" + name),
		Path:           &deploy.RolePath,
		AssumedBy:      trusted,
		InlinePolicies: &map[string]awsiam.PolicyDocument{"clustersweep": document(policy)},
	})
	if deploy.PermissionsBoundary != "" {
		boundary := awsiam.ManagedPolicy_FromManagedPolicyArn(role, new("Boundary"), new(boundaryARN(deploy.PermissionsBoundary)))
		awsiam.PermissionsBoundary_Of(role).Apply(boundary)
	}
	awscdk.Tags_Of(role).Add(new(owner.KeepTag), &deploy.Stack, nil)
	explainWildcards(role, policy)
	return role
}

// boundaryARN names the policy in the role's own account, since a boundary cannot be another account's.
func boundaryARN(setting string) string {
	account := *awscdk.Aws_ACCOUNT_ID()
	if strings.Contains(setting, ":iam::aws:policy/") {
		account = "aws"
	}
	if _, name, isARN := strings.Cut(setting, ":policy/"); isARN {
		setting = name
	}
	return iamARN(account, "policy/"+setting)
}

// rolePath is a role's path and name, without the leading slash.
func rolePath(deploy settings.Deploy, name string) string {
	return strings.TrimPrefix(deploy.RolePath, "/") + deploy.Stack + "-" + name
}

func roleARN(deploy settings.Deploy, account, name string) string {
	return iamARN(account, "role/"+rolePath(deploy, name))
}

func iamARN(account, resource string) string {
	return "arn:" + *awscdk.Aws_PARTITION() + ":iam::" + account + ":" + resource
}

func document(policy permissions.Policy) awsiam.PolicyDocument {
	var statements []awsiam.PolicyStatement
	for _, s := range policy {
		conditions := map[string]any{}
		for operator, keys := range s.Condition {
			conditions[operator] = keys
		}
		statements = append(statements, awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{
			Sid:        &s.Sid,
			Effect:     awsiam.Effect(strings.ToUpper(string(s.Effect))),
			Actions:    jsii.Strings(s.Action...),
			Resources:  jsii.Strings(s.Resource...),
			Conditions: &conditions,
		}))
	}
	return awsiam.NewPolicyDocument(&awsiam.PolicyDocumentProps{Statements: &statements})
}

// explainWildcards gives cdk-nag the table's own reasons. It excuses wildcard resources only, never actions.
func explainWildcards(holder constructs.IConstruct, policy permissions.Policy) {
	reasons := policy.WildcardReasons()
	if len(reasons) == 0 {
		return
	}
	cdknag.NagSuppressions_AddResourceSuppressions(holder, &[]*cdknag.NagPackSuppression{{
		Id:        new("AwsSolutions-IAM5"),
		Reason:    new(strings.Join(reasons, " ")),
		AppliesTo: &[]any{&cdknag.RegexAppliesTo{Regex: new("/^Resource::/")}},
	}}, nil)
}

func resourceOf(construct constructs.IConstruct) awscdk.CfnResource {
	return construct.Node().DefaultChild().(awscdk.CfnResource) //nolint:forcetypeassert // CDK's convention for its own constructs.
}
