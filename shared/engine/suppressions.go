package engine

import (
	"context"
	"fmt"

	"github.com/eksaudit/eksaudit/internal/model/suppression"
	"github.com/eksaudit/eksaudit/shared/config"
)

// SuppressionReader gives the suppressions that people have added to the table, always in the same order.
type SuppressionReader interface {
	Suppressions(ctx context.Context) ([]suppression.Stored, error)
}

// withSuppressions reads them each time, so that one holds from the moment that it is stored.
func withSuppressions(ctx context.Context, settings config.Config, reader SuppressionReader) (config.Config, error) {
	if reader == nil {
		return settings, nil
	}
	stored, err := reader.Suppressions(ctx)
	if err != nil {
		return settings, fmt.Errorf("read the suppressions: %w", err)
	}
	return suppression.Apply(settings, stored), nil
}
