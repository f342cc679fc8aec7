package question

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model/ref"
)

// Principal is an IAM role, a user or an account's root.
type Principal struct {
	ARN string
	// Session is set where the ARN was a session's, which leaves out its role's path.
	Session string
}

var (
	iamARN     = pattern(`^arn:aws[a-z-]*:iam::\d{12}:(root|(role|user)/([!-~]+/)?[\w+=,.@-]{1,64})$`)
	sessionARN = pattern(`^arn:(aws[a-z-]*):sts::(\d{12}):assumed-role/([\w+=,.@-]{1,64})/([\w+=,.@-]{1,64})$`)
)

// ParsePrincipal also takes what aws sts get-caller-identity prints.
func ParsePrincipal(text string) (Principal, error) {
	if parts := sessionARN().FindStringSubmatch(text); parts != nil {
		return Principal{ARN: ref.IAM(parts[1], parts[2], "role/"+parts[3]), Session: parts[4]}, nil
	}
	if !iamARN().MatchString(text) {
		return Principal{}, fmt.Errorf("%.160q is not the ARN of a role, a user or a role's session, as aws sts get-caller-identity prints it", text)
	}
	return Principal{ARN: text}, nil
}

// Caller is who makes a call to AWS: a role, a service account, or nodes.
type Caller struct {
	RoleARN                   string
	Namespace, ServiceAccount string
	Nodes                     End
}

var serviceAccount = pattern(`^(?:system:serviceaccount:([a-z0-9-]{1,63}):|([a-z0-9-]{1,63})/)([a-z0-9.-]{1,253})$`)

// ParseCaller also takes a service account's user name, by which one in a namespace named nodes can be told.
func ParseCaller(text string) (Caller, error) {
	if name, isNodes := cutNodes(text); isNodes {
		return Caller{Nodes: End{Kind: Nodes, Name: name}}, nil
	}
	if parts := serviceAccount().FindStringSubmatch(text); parts != nil {
		return Caller{Namespace: cmp.Or(parts[1], parts[2]), ServiceAccount: parts[3]}, nil
	}
	if principal, err := ParsePrincipal(text); err == nil && strings.Contains(principal.ARN, ":role/") {
		return Caller{RoleARN: principal.ARN}, nil
	}
	return Caller{}, fmt.Errorf("%.160q is not a role's ARN, nodes, nodes/NAME, or a service account as NAMESPACE/NAME", text)
}

var (
	action      = pattern(`^[A-Za-z0-9-]{1,64}:[A-Za-z0-9-]{1,128}$`)
	resourceARN = pattern(`^arn:aws[a-z-]*:[a-z0-9-]+:[a-z0-9*-]*:(\d{12}|aws|\*|):\PC+$`)
	keyARN      = pattern(`^arn:[^:]+:kms:[^:*]+:\d+:key/[\w-]+$`)
)

// longestARN is IAM's limit.
const longestARN = 2048

// CheckAction refuses a pattern, since each action has an answer of its own.
func CheckAction(text string) error {
	if !action().MatchString(text) {
		return fmt.Errorf("%.80q is not one action, such as s3:GetObject", text)
	}
	return nil
}

var (
	// withoutResource are the usual actions that only the resource * allows. AWS publishes no short list of them.
	withoutResource = pattern(`(?i)^((ec2|autoscaling|elasticloadbalancing):Describe\w+|ecr:GetAuthorizationToken|s3:ListAllMyBuckets|sts:GetCallerIdentity)$`)
	usesKey         = pattern(`(?i)^kms:(Decrypt|Encrypt|ReEncrypt\w+|GenerateDataKey\w*|GenerateMac|Sign|Verify\w*|CreateGrant)$`)
	onObject        = pattern(`(?i)^s3:(Get|Put|Delete)Object(Version|Acl|Tagging)?$`)
	bucketARN       = pattern(`^arn:[^:]+:s3:::[^/*]+$`)
	wholeSecret     = pattern(`-[A-Za-z0-9]{6}$|\*`)
)

// TakesResource is false for an action that is known to be allowed on everything or on nothing.
func TakesResource(action string) bool { return !withoutResource().MatchString(action) }

// UsesKey reports whether an action needs its KMS key to be enabled.
func UsesKey(action string) bool { return usesKey().MatchString(action) }

// AsIAMSeesIt turns the ARNs that people give for a bucket or a secret into those that the action is authorized on.
func AsIAMSeesIt(action, resource string) string {
	bucket, _, _ := strings.Cut(resource, "/")
	switch {
	case onObject().MatchString(action) && bucketARN().MatchString(resource):
		return resource + "/*"
	case strings.EqualFold(action, "s3:ListBucket") && bucketARN().MatchString(bucket):
		return bucket
	case strings.Contains(resource, ":secretsmanager:") && !wholeSecret().MatchString(resource):
		return resource + "-*"
	}
	return resource
}

// CheckResource takes "" for a resource that is not given.
func CheckResource(action, text string) error {
	switch {
	case UsesKey(action) && strings.Contains(text, ":alias/"):
		return errors.New("give the key's own ARN, since no policy matches a key by its alias")

	case strings.HasPrefix(text, "s3://"):
		return errors.New("give an object of S3 by its ARN, as in arn:aws:s3:::BUCKET/KEY")
	case text != "" && text != "*" && (len(text) > longestARN || !resourceARN().MatchString(text)):
		return fmt.Errorf("%.160q is not an ARN", text)
	}
	return nil
}

// IsKey reports whether a resource is one KMS key, whose own policy has a say.
func IsKey(resource string) bool { return keyARN().MatchString(resource) }

// AsksTrust reports whether a call is one to STS for one role, whose trust policy has a say.
func AsksTrust(action, resource string) bool {
	return strings.HasPrefix(strings.ToLower(action), "sts:") && strings.Contains(resource, ":role/") && !strings.Contains(resource, "*")
}
