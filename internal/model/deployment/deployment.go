// Package deployment holds the names that the stack, its functions and the CLI must agree on.
package deployment

// The stacks.
const (
	HomeStack      = "eksaudit"
	ForwarderStack = "eksaudit-forwarder"
)

// RoleTag marks the auditor's own roles, which never count as a cluster's administrator.
const RoleTag = "eksaudit:auditor"

// KubernetesGroup is the group that the auditor's role is put in, and AWSAuthRole the Role that lets it get aws-auth.
const (
	KubernetesGroup = "eksaudit"
	AWSAuthRole     = "eksaudit-read-aws-auth"
)

// The environment of the functions.
const (
	EnvTable     = "EKSAUDIT_TABLE"
	EnvQueueURL  = "EKSAUDIT_QUEUE_URL"
	EnvTextTopic = "EKSAUDIT_TEXT_TOPIC"
	EnvJSONTopic = "EKSAUDIT_JSON_TOPIC"
	// EnvChatTopic is set only where notify.chat is on.
	EnvChatTopic = "EKSAUDIT_CHAT_TOPIC"
	// EnvNoIAMForwarder is set only where Layout.NoIAMForwarder is.
	EnvNoIAMForwarder = "EKSAUDIT_NO_IAM_FORWARDER"
	// EnvRegions lists the audited regions, with commas between, where a template's parameter gives them.
	EnvRegions = "EKSAUDIT_REGIONS"
	// EnvOwnRoles lists the functions' role names, with commas between, so that route ignores them.
	EnvOwnRoles = "EKSAUDIT_OWN_ROLES"
)

// ConfigFile is the configuration's name, in a working directory and beside a function's binary.
const ConfigFile = "eksaudit.yaml"

// The attributes of the table that the stack declares. Both keys are strings; there is no index.
const (
	PartitionKey = "pk"
	SortKey      = "sk"
	ExpiryKey    = "expires"
)

// SuppressionsPartition is the only one that the CLI writes to, so a policy can allow just that.
const SuppressionsPartition = "suppressions"

// AuditConcurrency is how many audits run at once. Each gets that share of the API rate budget.
const AuditConcurrency = 2

// MemoryMB is each function's. It also sets the share of a processor, which TLS and decoding need
// more than memory.
const MemoryMB = 256

// MetricNamespace is where the functions' metrics go.
const MetricNamespace = "eksaudit"

// The metrics. Each is billed by the month.
const (
	// MetricDropped counts the events and nudges that could not be understood.
	MetricDropped = "DroppedInputs"
	// MetricOverdue counts the clusters that are waiting for an audit or a delivery, and the steps of
	// the sweep that failed. Every sweep that ends reports it.
	MetricOverdue = "Overdue"
	// MetricNoTrail counts the regions that need a logging trail and have none, or whose trails cannot be listed.
	MetricNoTrail = "RegionsWithoutTrail"
	// MetricHubRefused counts the clusters whose findings Security Hub refuses. It is reported only
	// while there are some.
	MetricHubRefused = "SecurityHubRefused"
)

// Metrics are those that a healthy deployment is billed for.
func Metrics() []string { return []string{MetricDropped, MetricOverdue, MetricNoTrail} }
