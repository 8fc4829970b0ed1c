package permissions

import (
	"slices"

	"github.com/clustersweep/clustersweep/shared/settings"
)

// Scan is what a person needs to look: scan, explain, diagnose and check credentials.
func Scan() Policy {
	return Policy{read(slices.Concat(scanReads(), launchReads(), []string{"cloudtrail:LookupEvents", "iam:SimulatePrincipalPolicy"}))}
}

// Clean is what clean and destroyed need besides Scan.
func Clean(partition string) Policy {
	c := Changes{Partition: partition, Account: "*", Codes: settings.ChangingCodes()}
	policy := append(c.removals(), c.tagAtCreation())
	return append(policy, c.protections(policy)...)
}

// Undo is what undo needs besides Clean. To create roles and give them policies is an administrator's power,
// which is why no function has it.
func Undo() Policy {
	return Policy{allow("PutBack", "Recreate what was removed, as it was.", slices.Concat(
		actions("iam", "CreateInstanceProfile TagInstanceProfile AddRoleToInstanceProfile PassRole CreateRole TagRole PutRolePolicy AttachRolePolicy"),
		actions("ec2", `CreateSecurityGroup AuthorizeSecurityGroupIngress AuthorizeSecurityGroupEgress CreateTags
			CreateLaunchTemplate CreateLaunchTemplateVersion ModifyLaunchTemplate`),
	), "*")}
}

// Operate is what a person needs to work with a deployment: --stack, status, pause, dead-letters and doctor.
func Operate(partition, stack string) Policy {
	arn := func(service, resource string) string { return "arn:" + partition + ":" + service + ":*:*:" + resource }
	return Policy{
		allow("FindStack", "Find the deployment.", actions("cloudformation", "DescribeStacks"), arn("cloudformation", "stack/"+stack+"/*")),
		allow("Ledger", "Use its ledger.", actions("dynamodb", "GetItem Query PutItem DeleteItem"), arn("dynamodb", "table/"+stack+"-*")),
		allow("DeadLetters", "Count, list and redrive dead letters.",
			actions("sqs", "GetQueueAttributes ReceiveMessage ChangeMessageVisibility DeleteMessage SendMessage"), arn("sqs", stack+"-*")),
		allow("Publish", "Report a destroy, and send doctor's test events.",
			actions("events", "DescribeEventBus PutEvents"), arn("events", "event-bus/"+stack), arn("events", "event-bus/default")),
		allow("Doctor", "Check the deployment.", slices.Concat(
			actions("cloudtrail", "DescribeTrails GetTrailStatus GetEventSelectors"), actions("ec2", "DescribeRegions"), actions("events", "ListRules"),
			actions("iam", "GetRole ListRolePolicies GetRolePolicy SimulatePrincipalPolicy"), actions("sns", "GetTopicAttributes"),
		), "*"),
	}
}

// Accounts is what --accounts needs where the command runs, to reach others through a role.
func Accounts(partition, role string) Policy {
	return Policy{
		discoverAccounts(),
		allow("Reach", "Work in the other accounts.", actions("sts", "AssumeRole"), "arn:"+partition+":iam::*:role/"+role),
	}
}
