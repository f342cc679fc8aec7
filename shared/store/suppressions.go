package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/model/suppression"
)

// suppressionRetention is how long the table still says who added and ended a suppression.
const suppressionRetention = 30 * 24 * time.Hour

// Suppressions implements engine.SuppressionReader.
func (s *Audit) Suppressions(ctx context.Context) ([]suppression.Stored, error) {
	return suppressions(ctx, s.client, s.table)
}

// Suppressions implements engine.SuppressionReader.
func (s *Sweep) Suppressions(ctx context.Context) ([]suppression.Stored, error) {
	return suppressions(ctx, s.client, s.table)
}

// Suppressions gives those that the functions read, with the ones that ended lately.
func (r *Reader) Suppressions(ctx context.Context) ([]suppression.Stored, error) {
	return r.audit.Suppressions(ctx)
}

// suppressions passes over an item that is newer or not valid. People write here, and a bad item must
// neither stop every audit nor silence everything.
func suppressions(ctx context.Context, client dynamodb.QueryAPIClient, table string) ([]suppression.Stored, error) {
	items, err := queryAll(ctx, client, partitionQuery(table, deployment.SuppressionsPartition), func(stored item) (item, error) { return stored, nil })
	var all []suppression.Stored
	for _, stored := range items {
		if each, err := decodeData[suppression.Stored](stored); err == nil && each.Validate() == nil {
			each.ID = textOf(stored, deployment.SortKey)
			all = append(all, each)
		}
	}
	slices.SortStableFunc(all, func(a, b suppression.Stored) int { return a.AddedAt.Compare(b.AddedAt) })
	return all, err
}

// PutSuppression is the CLI's one write to the table. It replaces a suppression of the same id.
func PutSuppression(ctx context.Context, cfg aws.Config, table string, s suppression.Stored) error {
	data, err := json.Marshal(s)
	end, badDay := time.Parse(time.DateOnly, s.Until)
	if err := errors.Join(err, badDay); err != nil {
		return fmt.Errorf("cannot encode the suppression: %w", err)
	}
	if !s.EndedAt.IsZero() {
		end = s.EndedAt
	}
	stored := newItem(deployment.SuppressionsPartition, s.ID, text(string(data)))
	stored[deployment.ExpiryKey] = number(end.Add(suppressionRetention).Unix())
	return putUnlessNewer(ctx, dynamodb.NewFromConfig(cfg), table, stored)
}
