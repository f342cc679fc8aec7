package question

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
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
	iamARN     = regexp.MustCompile(`^arn:aws[a-z-]*:iam::\d{12}:(root|(role|user)/([!-~]+/)?[\w+=,.@-]{1,64})$`)
	sessionARN = regexp.MustCompile(`^arn:(aws[a-z-]*):sts::(\d{12}):assumed-role/([\w+=,.@-]{1,64})/([\w+=,.@-]{1,64})$`)
)

// ParsePrincipal also takes what aws sts get-caller-identity prints.
func ParsePrincipal(text string) (Principal, error) {
	if parts := sessionARN.FindStringSubmatch(text); parts != nil {
		return Principal{ARN: ref.IAM(parts[1], parts[2], "role/"+parts[3]), Session: parts[4]}, nil
	}
	if !iamARN.MatchString(text) {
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

var serviceAccount = regexp.MustCompile(`^(?:system:serviceaccount:([a-z0-9-]{1,63}):|([a-z0-9-]{1,63})/)([a-z0-9.-]{1,253})$`)

// ParseCaller also takes a service account's user name, by which one in a namespace named nodes can be told.
func ParseCaller(text string) (Caller, error) {
	if name, isNodes := cutNodes(text); isNodes {
		return Caller{Nodes: End{Kind: Nodes, Name: name}}, nil
	}
	if parts := serviceAccount.FindStringSubmatch(text); parts != nil {
		return Caller{Namespace: cmp.Or(parts[1], parts[2]), ServiceAccount: parts[3]}, nil
	}
	if principal, err := ParsePrincipal(text); err == nil && strings.Contains(principal.ARN, ":role/") {
		return Caller{RoleARN: principal.ARN}, nil
	}
	return Caller{}, fmt.Errorf("%.160q is not a role's ARN, nodes, nodes/NAME, or a service account as NAMESPACE/NAME", text)
}

var (
	action      = regexp.MustCompile(`^[A-Za-z0-9-]{1,64}:[A-Za-z0-9-]{1,128}$`)
	resourceARN = regexp.MustCompile(`^arn:aws[a-z-]*:[a-z0-9-]+:[a-z0-9*-]*:(\d{12}|aws|\*|):\PC+$`)
	keyARN      = regexp.MustCompile(`^arn:[^:]+:kms:[^:*]+:\d+:key/[\w-]+$`)
)

// longestARN is IAM's limit.
const longestARN = 2048

// CheckAction refuses a pattern, since each action has an answer of its own.
func CheckAction(text string) error {
	if !action.MatchString(text) {
		return fmt.Errorf("%.80q is not one action, such as s3:GetObject", text)
	}
	return nil
}

// CheckResource takes "" for a resource that is not given.
func CheckResource(text string) error {
	switch {
	case strings.HasPrefix(text, "s3://"):
		return errors.New("give an object of S3 by its ARN, as in arn:aws:s3:::BUCKET/KEY")
	case text != "" && text != "*" && (len(text) > longestARN || !resourceARN.MatchString(text)):
		return fmt.Errorf("%.160q is not an ARN", text)
	}
	return nil
}

// IsKey reports whether a resource is one KMS key, whose own policy has a say.
func IsKey(resource string) bool { return keyARN.MatchString(resource) }

// AsksTrust reports whether a call is one to STS for one role, whose trust policy has a say.
func AsksTrust(action, resource string) bool {
	return strings.HasPrefix(strings.ToLower(action), "sts:") && strings.Contains(resource, ":role/") && !strings.Contains(resource, "*")
}
