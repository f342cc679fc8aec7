package store

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/eksaudit/eksaudit/internal/model/digest"
)

const (
	outboxPartition = "outbox"
	// fullOutbox leaves the other half of an item for what one more notice can add.
	fullOutbox = maxData / 2
)

// LoadOutbox implements engine.OutboxStore.
func (s *Audit) LoadOutbox(ctx context.Context, sink string) (digest.Outbox, error) {
	stored, err := s.get(ctx, outboxPartition, sink)
	if err != nil || len(stored) == 0 {
		return digest.Outbox{Sink: sink}, err
	}
	return decodeOutbox(stored)
}

// SaveOutbox implements engine.OutboxStore.
func (s *Audit) SaveOutbox(ctx context.Context, outbox digest.Outbox) error {
	body, err := zipJSON(outbox)
	if err != nil {
		return fmt.Errorf("cannot encode the outbox: %w", err)
	}
	stored := newItem(outboxPartition, outbox.Sink, &types.AttributeValueMemberB{Value: body})
	stored[versionAttr] = number(outbox.Version + 1)
	put := &dynamodb.PutItemInput{TableName: &s.table, Item: stored, ReturnValuesOnConditionCheckFailure: returnRival}
	put.ConditionExpression, put.ExpressionAttributeNames, put.ExpressionAttributeValues = fence(outbox.Version)
	_, err = s.client.PutItem(ctx, put)
	return fenced(err)
}

// Outboxes implements engine.OutboxReader.
func (s *Sweep) Outboxes(ctx context.Context) ([]digest.Outbox, error) {
	return queryAll(ctx, s.client, partitionQuery(s.table, outboxPartition), decodeOutbox)
}

func decodeOutbox(stored item) (digest.Outbox, error) {
	if err := checkFormat(stored); err != nil {
		return digest.Outbox{}, err
	}
	body := joinParts([]item{stored})
	outbox := digest.Outbox{Version: numberOf(stored, versionAttr), Full: len(body) > fullOutbox}
	if err := unzipJSON(body, &outbox); err != nil {
		return digest.Outbox{}, fmt.Errorf("cannot decode %s: %w", nameOf(stored), err)
	}
	return outbox, nil
}
