// Package deployment holds the names on which the CDK app, the functions and the command line agree.
package deployment

// The functions; each has a folder of that name under functions/.
const (
	ProfileCreated   = "profile-created"
	ClusterDestroyed = "cluster-destroyed"
	GroupChanged     = "group-changed"
	LaunchFailed     = "launch-failed"
	AccessDenied     = "access-denied"
	Schedule         = "schedule"
	Remediate        = "remediate"
)

// The functions' environment.
const (
	EnvStack     = "CLUSTERSWEEP_STACK"
	EnvAccount   = "CLUSTERSWEEP_ACCOUNT"
	EnvPartition = "CLUSTERSWEEP_PARTITION"
	// EnvSettings is the path of clustersweep.yaml, relative to the function's folder unless absolute.
	EnvSettings = "CLUSTERSWEEP_SETTINGS"
	EnvTable    = "CLUSTERSWEEP_TABLE"
	// EnvWorkQueue is the URL of remediate's FIFO queue.
	EnvWorkQueue = "CLUSTERSWEEP_WORK_QUEUE"
	// EnvDeadLetters is the URL of the function's own dead-letter queue.
	EnvDeadLetters = "CLUSTERSWEEP_DEAD_LETTERS"
	EnvTopic       = "CLUSTERSWEEP_TOPIC"
	// EnvChatTopic is empty unless chat alerts are on.
	EnvChatTopic = "CLUSTERSWEEP_CHAT_TOPIC"
	EnvBus       = "CLUSTERSWEEP_BUS"
	// EnvReadRole and EnvChangeRole are the member accounts' roles, as path and name without a leading slash.
	EnvReadRole   = "CLUSTERSWEEP_READ_ROLE"
	EnvChangeRole = "CLUSTERSWEEP_CHANGE_ROLE"
)

// The home stack's outputs, through which --stack finds a deployment.
const (
	OutputTable = "Table"
	OutputBus   = "Bus"
	OutputTopic = "Topic"
	// OutputWorkQueue and OutputWorkDeadLetters are FIFO queues' URLs.
	OutputWorkQueue       = "WorkQueue"
	OutputWorkDeadLetters = "WorkDeadLetters"
	// OutputEventDeadLetters is the URL of the standard queue that the other functions and the rules share.
	OutputEventDeadLetters = "EventDeadLetters"
	// OutputForwardingRegions is a comma-separated list.
	OutputForwardingRegions = "ForwardingRegions"
	OutputMode              = "Mode"
	// OutputSafeguards is the Safeguards fingerprint of the deployed settings.
	OutputSafeguards = "Safeguards"
)

// The attributes of the ledger's table.
const (
	PartitionKey = "pk"
	SortKey      = "sk"
	ExpiresKey   = "expires"
)

// BusName is the home bus of a stack.
func BusName(stack string) string { return stack }

// QueueName is the queue in front of a function.
func QueueName(stack, function string) string {
	if function == Remediate {
		return stack + "-" + function + ".fifo"
	}
	return stack + "-" + function
}

// ForwardingRulePrefix begins the name of every rule that forwards from a default bus.
func ForwardingRulePrefix(stack string) string { return stack + "-forward" }

// Tick is the message that a schedule puts on the schedule function's queue.
type Tick struct {
	Task Task `json:"task"`
	// Rule names the cleanup rule of a RunRule task.
	Rule string `json:"rule,omitempty"`
}

// Task is what a tick asks for.
type Task string

// The tasks.
const (
	Dispatch Task = "dispatch" // every minute: send the checks that are due
	Sweep    Task = "sweep"    // hourly
	Digest   Task = "digest"   // daily
	RunRule  Task = "rule"
)

// The embedded metrics. Their namespace is the stack's name, and they have no dimension.
const (
	MetricSweepsFinished = "SweepsFinished"
	// MetricSweepsOverdue counts accounts whose last finished sweep is too old.
	MetricSweepsOverdue  = "SweepsOverdue"
	MetricFindings       = "Findings"
	MetricChanges        = "Changes"
	MetricFailures       = "Failures"
	MetricCapReached     = "CapReached"
	MetricBlindAccounts  = "BlindAccounts"
	MetricLaunchFailures = "LaunchFailures"
)

// The attributes of a message that a function itself put on its dead-letter queue.
const (
	AttributeReason = "Reason"
	// AttributeSource is the ARN of the queue that the message came from.
	AttributeSource = "SourceQueue"
)
