package store

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/shared/engine"
)

// Statuses implements engine.SweepStore.
func (s *Sweep) Statuses(ctx context.Context) ([]engine.Status, error) {
	return queryAll(ctx, s.client, partitionQuery(s.table, headsPartition), func(head item) (engine.Status, error) {
		return decodeStatus(head), nil
	})
}

// Load implements engine.AuditStore.
func (s *Audit) Load(ctx context.Context, cluster engine.ClusterKey) (engine.Record, error) {
	head, err := s.get(ctx, headsPartition, cluster.String())
	if err != nil {
		return engine.Record{}, err
	}
	if len(head) == 0 {
		return engine.Record{Status: engine.Status{Cluster: cluster}}, nil
	}
	parts, err := s.parts(ctx, partsPartition(cluster), textOf(head, bodyAttr))
	if err != nil {
		return engine.Record{}, err
	}
	return decodeRecord(head, parts)
}

// Save implements engine.AuditStore. It writes the body, then points the head at it. That one
// conditional write commits a record of any size.
func (s *Audit) Save(ctx context.Context, record engine.Record) error {
	head, parts, err := encodeRecord(record)
	if err != nil {
		return err
	}
	if err := writeAll(ctx, s.client, s.table, puts(parts)); err != nil {
		return err
	}
	put := &dynamodb.PutItemInput{TableName: &s.table, Item: head, ReturnValuesOnConditionCheckFailure: returnRival}
	put.ConditionExpression, put.ExpressionAttributeNames, put.ExpressionAttributeValues = fence(record.Version)
	if _, err := s.client.PutItem(ctx, put); err != nil {
		return fenced(err)
	}
	// The record is safe, and the next save removes whatever this leaves behind.
	_ = s.removeParts(ctx, record.Status.Cluster, record.Version+1, textOf(head, bodyAttr))
	return nil
}

// Delete implements engine.AuditStore.
func (s *Audit) Delete(ctx context.Context, record engine.Record) error {
	cluster := record.Status.Cluster
	remove := &dynamodb.DeleteItemInput{TableName: &s.table, Key: key(headsPartition, cluster.String()), ReturnValuesOnConditionCheckFailure: returnRival}
	remove.ConditionExpression, remove.ExpressionAttributeNames, remove.ExpressionAttributeValues = fence(record.Version)
	if _, err := s.client.DeleteItem(ctx, remove); err != nil {
		return fenced(err)
	}
	return s.removeParts(ctx, cluster, record.Version+1, "")
}

// removeParts deletes the parts of every version up to the one given, apart from those of the body
// to keep. A later version's may belong to a save that is under way.
func (s *Audit) removeParts(ctx context.Context, cluster engine.ClusterKey, upTo int64, keep string) error {
	partition := partsPartition(cluster)
	query := narrowed(partitionQuery(s.table, partition), "#sk < :sk", versionPrefix(upTo+1))
	query.ProjectionExpression, query.ExpressionAttributeNames["#format"] = aws.String("#sk, #format"), formatAttr
	parts, err := queryAll(ctx, s.client, query, func(part item) (item, error) { return part, nil })
	if err != nil {
		return err
	}
	var deletes []types.WriteRequest
	for _, part := range parts {
		name := textOf(part, deployment.SortKey)
		if checkFormat(part) == nil && (keep == "" || !strings.HasPrefix(name, keep)) {
			deletes = append(deletes, types.WriteRequest{DeleteRequest: &types.DeleteRequest{Key: key(partition, name)}})
		}
	}
	return writeAll(ctx, s.client, s.table, deletes)
}

// returnRival has a failed condition say what is there instead.
const returnRival = types.ReturnValuesOnConditionCheckFailureAllOld

// fence is the condition that the head is still at the version that was loaded, in a known format.
func fence(version int64) (condition *string, names map[string]string, values item) {
	if version == 0 {
		return aws.String("attribute_not_exists(#format)"), map[string]string{"#format": formatAttr}, nil
	}
	return aws.String("#version = :version AND #format <= :format"),
		map[string]string{"#version": versionAttr, "#format": formatAttr},
		item{":version": number(version), ":format": number(format)}
}

func fenced(err error) error {
	if failure, failed := errors.AsType[*types.ConditionalCheckFailedException](err); failed {
		return cmp.Or(checkFormat(failure.Item), engine.ErrConflict)
	}
	return err
}
