// Package store keeps the engine's state in one DynamoDB table. Every read is consistent, and every
// item carries the format that it was written in.
//
//	partition          sort                    holds
//	journal#JOURNAL    TIME#EVENT#FORMAT       one change, until it expires
//	id#ID              -                       the set of clusters whose footprint has the id
//	clusters           CLUSTER                 the record's version and status, and the name of its body
//	record#CLUSTER     VERSION#HASH#PART       one part of the record's body, which is gzipped JSON
//	snapshots#CLUSTER  TIME                    the head of a healthy snapshot, until it expires
//	snapshot#CLUSTER   TIME#HASH#PART          one part of that snapshot, which is gzipped JSON
//	outbox             SINK                    what waits for a digest to people, as gzipped JSON
//	suppressions       ID                      a suppression that a person added, until a month after its end
//	canary#ID          HOP                     when a canary passed a hop, for a day
//	heartbeat          -                       when the last sweep ran, and the configuration that it ran with
package store

import (
	"context"
	"errors"
	"reflect"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/eksaudit/eksaudit/internal/aws/call"
)

// ErrNewerFormat refuses an item that a later release wrote. It is neither read nor overwritten.
var ErrNewerFormat = errors.New("the table was written by a newer release of eksaudit")

type batchWriter interface {
	BatchWriteItem(context.Context, *dynamodb.BatchWriteItemInput, ...func(*dynamodb.Options)) (*dynamodb.BatchWriteItemOutput, error)
}

type routeClient interface {
	batchWriter
	BatchGetItem(context.Context, *dynamodb.BatchGetItemInput, ...func(*dynamodb.Options)) (*dynamodb.BatchGetItemOutput, error)
}

type sweepClient interface {
	dynamodb.QueryAPIClient
	PutItem(context.Context, *dynamodb.PutItemInput, ...func(*dynamodb.Options)) (*dynamodb.PutItemOutput, error)
}

type auditClient interface {
	sweepClient
	batchWriter
	GetItem(context.Context, *dynamodb.GetItemInput, ...func(*dynamodb.Options)) (*dynamodb.GetItemOutput, error)
	UpdateItem(context.Context, *dynamodb.UpdateItemInput, ...func(*dynamodb.Options)) (*dynamodb.UpdateItemOutput, error)
	DeleteItem(context.Context, *dynamodb.DeleteItemInput, ...func(*dynamodb.Options)) (*dynamodb.DeleteItemOutput, error)
}

// Route is the table as the route function uses it.
type Route struct {
	client routeClient
	table  string
}

// Audit is the table as the audit function uses it.
type Audit struct {
	client auditClient
	table  string
}

// Sweep is the table as the sweep function uses it.
type Sweep struct {
	client sweepClient
	table  string
}

// NewRoute returns an engine.RouteStore.
func NewRoute(cfg aws.Config, table string) *Route {
	return &Route{client: dynamodb.NewFromConfig(cfg), table: table}
}

// NewAudit returns an engine.AuditStore.
func NewAudit(cfg aws.Config, table string) *Audit {
	return &Audit{client: dynamodb.NewFromConfig(cfg), table: table}
}

// NewSweep returns an engine.SweepStore.
func NewSweep(cfg aws.Config, table string) *Sweep {
	return &Sweep{client: dynamodb.NewFromConfig(cfg), table: table}
}

// RouteActions are the IAM actions that Route needs on the table.
func RouteActions() []string { return call.Actions("dynamodb", reflect.TypeFor[routeClient]()) }

// AuditActions are the IAM actions that Audit needs on the table.
func AuditActions() []string { return call.Actions("dynamodb", reflect.TypeFor[auditClient]()) }

// SweepActions are the IAM actions that Sweep needs on the table.
func SweepActions() []string { return call.Actions("dynamodb", reflect.TypeFor[sweepClient]()) }
