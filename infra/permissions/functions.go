package permissions

import (
	"slices"

	"github.com/clustersweep/clustersweep/shared/deployment"
)

// Resources are what a function's policy names. All but the first three are ARNs.
type Resources struct {
	Partition, Region, Account string

	// Logs, Queue and DeadLetters are the function's own.
	Logs, Queue, DeadLetters   string
	WorkQueue, Table, Bus, Key string
	Topics                     []string

	// Organization is its id. It and the members' roles are empty where there are none.
	Organization         string
	ReadRole, ChangeRole string
	SecurityHub          bool
}

// needs is what a function does, beyond taking messages from its queue and writing its log.
type needs struct {
	// ledger names DynamoDB operations.
	ledger string
	// reads are made in the home account directly, and in members through the read role.
	reads []string

	queuesWork, alerts, discoversAccounts, remediates bool
}

func needsOf(function string) needs {
	return map[string]needs{
		deployment.ProfileCreated:   {ledger: "GetItem PutItem"},
		deployment.ClusterDestroyed: {ledger: "GetItem Query PutItem", reads: actions("ec2", "DescribeInstances"), queuesWork: true},
		deployment.GroupChanged:     {ledger: "GetItem Query PutItem DeleteItem", reads: groupReads(), queuesWork: true, alerts: true},
		deployment.LaunchFailed:     {ledger: "GetItem Query PutItem DeleteItem", reads: launchReads(), queuesWork: true, alerts: true},
		deployment.AccessDenied:     {ledger: "GetItem PutItem DeleteItem", alerts: true},
		deployment.Schedule:         {ledger: "GetItem Query PutItem DeleteItem", queuesWork: true, alerts: true, discoversAccounts: true},
		deployment.Remediate: {
			ledger: "GetItem Query PutItem DeleteItem", reads: append(scanReads(), "cloudtrail:LookupEvents"), alerts: true, remediates: true,
		},
	}[function]
}

// Function is the policy of a function's role. It holds nothing that changes IAM or EC2: that is Change.
func Function(name string, r Resources) Policy {
	n := needsOf(name)
	policy := Policy{
		allow("Log", "Write its own log, which carries the metrics.", actions("logs", "CreateLogStream PutLogEvents"), r.Logs),
		allow("Receive", "Take messages from its own queue.", actions("sqs", "ReceiveMessage DeleteMessage GetQueueAttributes"), r.Queue),
		allow("Bury", "Set aside a message that cannot be decoded.", actions("sqs", "SendMessage"), r.DeadLetters),
		allow("Ledger", "Keep sightings, due checks, alert state and the journal.", actions("dynamodb", n.ledger), r.Table),
	}
	if len(n.reads) > 0 {
		policy = append(policy, read(n.reads))
	}
	if n.queuesWork {
		policy = append(policy, allow("QueueWork", "Hand work to remediate.", actions("sqs", "SendMessage"), r.WorkQueue))
	}
	if n.alerts {
		policy = append(policy, alerting(r)...)
	}
	if n.remediates && r.SecurityHub {
		policy = append(policy, allow("SecurityHub", "Mirror findings, with `alerts.security_hub`.", actions("securityhub", "BatchImportFindings"),
			"arn:"+r.Partition+":securityhub:"+r.Region+":"+r.Account+":product/"+r.Account+"/default"))
	}
	if r.Organization != "" {
		policy = append(policy, reachMembers(n, r)...)
	}
	return policy
}

func alerting(r Resources) Policy {
	return Policy{
		allow("Alert", "Send alerts.", actions("sns", "Publish"), r.Topics...),
		allow("EncryptAlerts", "Let SNS encrypt them.", actions("kms", "GenerateDataKey Decrypt"), r.Key),
		allow("AlertEvents", "Put alerts on the bus, for your own rules.", actions("events", "PutEvents"), r.Bus),
	}
}

func reachMembers(n needs, r Resources) Policy {
	assume := func(sid, why, role string) Statement {
		return allow(sid, why, actions("sts", "AssumeRole"), role).when("StringEquals", "aws:ResourceOrgID", r.Organization)
	}
	var policy Policy
	if n.discoversAccounts {
		policy = append(policy, discoverAccounts())
	}
	if len(n.reads) > 0 {
		policy = append(policy, assume("ReadMembers", "Read any member of the organization, since accounts come and go.", r.ReadRole))
	}
	if n.remediates && r.ChangeRole != "" {
		policy = append(policy, assume("ChangeMembers", "Change any member that has the change role.", r.ChangeRole))
	}
	return policy
}

func discoverAccounts() Statement {
	return allow("DiscoverAccounts", "Walk the organization, whose units are not known beforehand.",
		actions("organizations", "ListRoots ListAccountsForParent ListOrganizationalUnitsForParent"), "*")
}

// MemberRead is the read role of a member account: what the deployed functions read, together.
func MemberRead(functions []string) Policy {
	var reads []string
	for _, function := range functions {
		reads = slices.Concat(reads, needsOf(function).reads)
	}
	return Policy{read(reads)}
}

// Forwarder is the role with which a default bus forwards events.
func Forwarder(homeBus string) Policy {
	return Policy{allow("Forward", "Send events to the home bus.", actions("events", "PutEvents"), homeBus)}
}

// Scheduler is the role of the schedules.
func Scheduler(queue string) Policy {
	return Policy{allow("Tick", "Wake the schedule function.", actions("sqs", "SendMessage"), queue)}
}
