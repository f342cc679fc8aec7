package doctor

import (
	"context"
	"errors"
	"slices"

	"al.essio.dev/pkg/shellescape"
	"github.com/aws/smithy-go"

	"github.com/eksaudit/eksaudit/internal/model/canary"
	"github.com/eksaudit/eksaudit/internal/model/suppression"
	"github.com/eksaudit/eksaudit/shared/engine"
	"github.com/eksaudit/eksaudit/shared/store"
)

type tableAPI interface {
	Heartbeat(context.Context) (engine.Heartbeat, error)
	Records(context.Context) ([]store.Loaded, error)
	Suppressions(context.Context) ([]suppression.Stored, error)
	CanarySteps(context.Context, canary.ID) ([]canary.Step, error)
}

// Reason is the error without the request's id and the SDK's count of attempts.
func Reason(err error) string {
	operation, ofCall := errors.AsType[*smithy.OperationError](err)
	refusal, refused := errors.AsType[smithy.APIError](err)
	if ofCall && refused {
		return operation.Operation() + " failed with " + refusal.ErrorCode() + ": " + refusal.ErrorMessage()
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "the time limit (--timeout) ended before AWS answered"
	}
	return err.Error()
}

func awsCommand(region string, words ...string) string {
	return shellescape.QuoteCommand(slices.Concat([]string{"aws"}, words, []string{"--region", region}))
}
