package call

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/eksaudit/eksaudit/internal/model/accessdenied"
)

// Cause is why a call failed.
type Cause int

// The causes.
const (
	// None is the cause of a nil error.
	None Cause = iota
	// Other is mostly an error code that has no meaning of its own for an audit.
	Other
	NotFound
	Denied
	Throttled
	BadCredentials
	NoCredentials
	Unreachable
	// NoReply is a reply whose headers or body hung.
	NoReply
	// BadReply is one that was cut, empty or not AWS's.
	BadReply
	// EndlessPages is a list whose page token repeats or never ends.
	EndlessPages
	// TimedOut and Canceled mean that the caller's context ended.
	TimedOut
	Canceled
)

// UnknownError is the answer of a stand-in for AWS that cannot tell. No call failed, and its text is the whole reason.
type UnknownError string

func (e UnknownError) Error() string { return string(e) }

// causedError is a failure whose cause only this package's middleware can see.
type causedError struct {
	cause Cause
	error
}

func (e causedError) Unwrap() error { return e.error }

// causes lists not-found codes one by one, since a wrong guess would report a deletion.
var causes = map[string]Cause{
	"ResourceNotFoundException":                   NotFound, // EKS
	"NoSuchEntity":                                NotFound, // IAM
	"NotFoundException":                           NotFound, // KMS
	"FileSystemNotFound":                          NotFound,
	"MountTargetNotFound":                         NotFound,
	"PolicyNotFound":                              NotFound, // EFS
	"RegistryPolicyNotFoundException":             NotFound,
	"LoadBalancerNotFound":                        NotFound,
	"TargetGroupNotFound":                         NotFound,
	"QueueDoesNotExist":                           NotFound,
	"AWS.SimpleQueueService.NonExistentQueue":     NotFound,
	"NoSuchHostedZone":                            NotFound,
	"InvalidVpcID.NotFound":                       NotFound,
	"InvalidLaunchTemplateId.NotFound":            NotFound,
	"InvalidLaunchTemplateId.VersionNotFound":     NotFound,
	"InvalidLaunchTemplateName.NotFoundException": NotFound,

	"AccessDenied":          Denied,
	"AccessDeniedException": Denied,
	"UnauthorizedOperation": Denied,

	"AuthFailure":                 BadCredentials,
	"ExpiredToken":                BadCredentials,
	"ExpiredTokenException":       BadCredentials,
	"InvalidClientTokenId":        BadCredentials,
	"InvalidSignatureException":   BadCredentials,
	"RequestExpired":              BadCredentials,
	"SignatureDoesNotMatch":       BadCredentials,
	"UnrecognizedClientException": BadCredentials,
}

// credentialsStep is how the SDK, which has no type for it, marks a failure to get credentials.
const credentialsStep = "get identity: "

// CauseOf classifies the error of a call.
func CauseOf(err error) Cause {
	if err == nil {
		return None
	}
	// This comes first: a credential provider's own calls fail with codes that are not about the read.
	if strings.Contains(err.Error(), credentialsStep) {
		return NoCredentials
	}
	if reply, is := errors.AsType[*smithyhttp.ResponseError](err); is && reply.HTTPStatusCode() == http.StatusTooManyRequests {
		return Throttled
	}
	if caused, is := errors.AsType[causedError](err); is {
		return caused.cause
	}
	if refusal, is := errors.AsType[smithy.APIError](err); is {
		if _, is := retry.DefaultThrottleErrorCodes[refusal.ErrorCode()]; is {
			return Throttled
		}
		return cmp.Or(causes[refusal.ErrorCode()], Other)
	}
	switch _, unsent := errors.AsType[*smithyhttp.RequestSendError](err); {
	case unsent:
		return Unreachable
	case errors.Is(err, context.DeadlineExceeded):
		return TimedOut
	case errors.Is(err, context.Canceled):
		return Canceled
	}
	return Other
}

// DeniedBySCP reports whether AWS says that a service control policy denied the call.
func DeniedBySCP(err error) bool {
	return CauseOf(err) == Denied && accessdenied.Parse(rootCause(err)).By == accessdenied.ServiceControlPolicy
}

// Refused reports whether AWS answered with an error that another attempt would get too.
func Refused(err error) bool {
	_, answered := errors.AsType[smithy.APIError](err)
	return answered && CauseOf(err) != Throttled && !retry.NewStandard().IsErrorRetryable(err)
}

// Action returns the IAM action of the call that failed.
func Action(err error) string {
	if operation, is := errors.AsType[*smithy.OperationError](err); is {
		return serviceOf(operation.Service()) + ":" + operation.Operation()
	}
	return "a read"
}

var outcomes = map[Cause]string{
	Denied:        "was denied",
	Throttled:     "was throttled until time ran out",
	NoCredentials: "had no AWS credentials",
	Unreachable:   "could not reach AWS",
	NoReply:       "got no whole reply in " + attemptTimeout.String(),
	BadReply:      "got a reply that was cut, empty or not from AWS",
	EndlessPages:  "kept returning more pages",
	TimedOut:      "timed out",
	Canceled:      "was interrupted",
}

// Outcome words a failure to follow its Action, the same way every time, so that it never looks like
// news. It quotes nothing but the code: messages hold request ids and session names.
func Outcome(err error) string {
	refusal, answered := errors.AsType[smithy.APIError](err)
	switch cause := CauseOf(err); {
	case DeniedBySCP(err):
		return "was denied by a service control policy"
	case cause == BadCredentials:
		return "was refused because the AWS credentials are invalid or expired (" + refusal.ErrorCode() + ")"
	case outcomes[cause] != "":
		return outcomes[cause]
	case answered:
		return "failed with " + refusal.ErrorCode()
	}
	return "got no usable reply"
}

// plainError is one line for people, over the SDK's error for programs.
type plainError struct {
	line  string
	cause error
}

func (e plainError) Error() string { return e.line }
func (e plainError) Unwrap() error { return e.cause }

// Explain words an error that ends a whole task, with the root cause where that helps to fix it.
func Explain(err error) error {
	line := Action(err) + " " + Outcome(err)
	switch CauseOf(err) {
	case Canceled:
		return context.Canceled
	case NoCredentials:
		line = "no usable AWS credentials; sign in, or set AWS_PROFILE (" + rootCause(err) + ")"
	case Denied, Unreachable, BadReply, EndlessPages, Other:
		line += ": " + rootCause(err)
	default:
	}
	return plainError{line: strings.Join(strings.Fields(line), " "), cause: err}
}

func rootCause(err error) string {
	if refusal, is := errors.AsType[smithy.APIError](err); is {
		return cmp.Or(refusal.ErrorMessage(), refusal.ErrorCode())
	}
	if network, is := errors.AsType[*net.OpError](err); is {
		return network.Error()
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err.Error()
}

// RefusedWith reports whether AWS answered with one of these error codes.
func RefusedWith(err error, codes ...string) bool {
	refusal, is := errors.AsType[smithy.APIError](err)
	return is && slices.Contains(codes, refusal.ErrorCode())
}
