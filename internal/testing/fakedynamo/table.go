// Package fakedynamo is one DynamoDB table in memory, for tests. It enforces the service's limits,
// and knows only the expressions that the store uses: any other is an error.
package fakedynamo

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/smithy-go/middleware"
)

// Item is one item, or a key.
type Item = map[string]types.AttributeValue

// Table has the deployment's keys. Its zero value is empty, and it is safe for concurrent calls.
type Table struct {
	// Before, if set, is told of each call, such as "PutItem". An error fails the call before it acts.
	Before func(operation string) error

	mu sync.Mutex
	// partitions holds the items by partition key and then by sort key.
	partitions map[string]map[string]Item
	used       Units
}

// Config makes SDK clients whose calls reach the table, and never a network.
func (t *Table) Config() aws.Config { return Intercept(t.Answer) }

// Intercept makes SDK clients that hand each call's input to a function, and return its output.
func Intercept(answer func(operation string, input any) (output any, err error)) aws.Config {
	step := middleware.InitializeMiddlewareFunc("Intercept", func(ctx context.Context, in middleware.InitializeInput, _ middleware.InitializeHandler) (out middleware.InitializeOutput, _ middleware.Metadata, err error) {
		if err = ctx.Err(); err == nil {
			out.Result, err = answer(middleware.GetOperationName(ctx), in.Parameters)
		}
		return out, middleware.Metadata{}, err
	})
	add := func(stack *middleware.Stack) error { return stack.Initialize.Add(step, middleware.After) }
	return aws.Config{Region: "eu-west-1", APIOptions: []func(*middleware.Stack) error{add}}
}

// Items gives every item, in the order of their keys.
func (t *Table) Items() []Item {
	t.mu.Lock()
	defer t.mu.Unlock()
	var items []Item
	for _, name := range slices.Sorted(maps.Keys(t.partitions)) {
		for _, sort := range slices.Sorted(maps.Keys(t.partitions[name])) {
			items = append(items, maps.Clone(t.partitions[name][sort]))
		}
	}
	return items
}

// Put stores items as they are.
func (t *Table) Put(items ...Item) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, item := range items {
		t.put(item)
	}
}

// stored returns the item that has the same key as this one, or nil.
func (t *Table) stored(like Item) Item {
	at := keyOf(like)
	return t.partitions[at.partition][at.sort]
}

func (t *Table) put(item Item) {
	if t.partitions == nil {
		t.partitions = map[string]map[string]Item{}
	}
	at := keyOf(item)
	if t.partitions[at.partition] == nil {
		t.partitions[at.partition] = map[string]Item{}
	}
	t.chargeWrite(max(sizeOf(item), sizeOf(t.stored(item))))
	t.partitions[at.partition][at.sort] = maps.Clone(item)
}

func (t *Table) remove(like Item) {
	t.chargeWrite(sizeOf(t.stored(like)))
	delete(t.partitions[keyOf(like).partition], keyOf(like).sort)
}

func (t *Table) get(like Item) Item {
	item := t.stored(like)
	t.chargeRead(sizeOf(item))
	return maps.Clone(item)
}

// Answer handles one call, for a fake that also serves other services.
func (t *Table) Answer(operation string, input any) (any, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.Before != nil {
		if err := t.Before(operation); err != nil {
			return nil, err
		}
	}
	switch in := input.(type) {
	case *dynamodb.GetItemInput:
		return &dynamodb.GetItemOutput{Item: t.get(in.Key)}, checkLimits(in.Key)
	case *dynamodb.PutItemInput:
		terms := terms{in.ExpressionAttributeNames, in.ExpressionAttributeValues}
		return &dynamodb.PutItemOutput{}, t.writeIf(t.put, in.Item, terms, in.ConditionExpression, in.ReturnValuesOnConditionCheckFailure)
	case *dynamodb.DeleteItemInput:
		terms := terms{in.ExpressionAttributeNames, in.ExpressionAttributeValues}
		return &dynamodb.DeleteItemOutput{}, t.writeIf(t.remove, in.Key, terms, in.ConditionExpression, in.ReturnValuesOnConditionCheckFailure)
	case *dynamodb.UpdateItemInput:
		return t.updateItem(in)
	case *dynamodb.QueryInput:
		return t.query(in)
	case *dynamodb.BatchGetItemInput:
		return t.batchGet(in)
	case *dynamodb.BatchWriteItemInput:
		return &dynamodb.BatchWriteItemOutput{}, t.batchWrite(in)
	}
	return nil, fmt.Errorf("the fake table has no %s", operation)
}
