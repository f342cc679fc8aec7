package store

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/engine"
)

const (
	heartbeatPartition = "heartbeat"
	// maxFailureText fits a denial that names a caller, an action and a resource.
	maxFailureText = 1024
)

// Beat implements engine.SweepStore.
func (s *Sweep) Beat(ctx context.Context, beat engine.Heartbeat) error {
	stored, err := encodeHeartbeat(beat)
	if err != nil {
		return err
	}
	return putUnlessNewer(ctx, s.client, s.table, stored)
}

func putUnlessNewer(ctx context.Context, client sweepClient, table string, stored item) error {
	_, err := client.PutItem(ctx, &dynamodb.PutItemInput{
		TableName:                 &table,
		Item:                      stored,
		ConditionExpression:       aws.String("attribute_not_exists(#format) OR #format <= :format"),
		ExpressionAttributeNames:  map[string]string{"#format": formatAttr},
		ExpressionAttributeValues: item{":format": number(format)},
	})
	if conditionFailed(err) {
		return fmt.Errorf("%w: %s", ErrNewerFormat, nameOf(stored))
	}
	return err
}

func encodeHeartbeat(beat engine.Heartbeat) (item, error) {
	beat.Failures = lists.Map(beat.Failures, func(failure string) string {
		return strings.ToValidUTF8(failure[:min(len(failure), maxFailureText)], "")
	})
	data, err := json.Marshal(beat)
	if err == nil && len(data) > maxData {
		beat.AWSAuthByCluster, beat.Suppressions, beat.ConfiguredClusters, beat.Abridged = nil, nil, nil, true
		data, err = json.Marshal(beat)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot encode the heartbeat: %w", err)
	}
	return newItem(heartbeatPartition, "-", text(string(data))), nil
}
