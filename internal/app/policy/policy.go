// Package policy builds the least IAM policy that the commands need.
package policy

import (
	"github.com/eksaudit/eksaudit/internal/aws/history"
	"github.com/eksaudit/eksaudit/internal/aws/organization"
	"github.com/eksaudit/eksaudit/internal/aws/readpolicy"
	"github.com/eksaudit/eksaudit/internal/aws/trails"
	"github.com/eksaudit/eksaudit/internal/model/canary"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/shared/collect"
)

const assumeRole = "sts:AssumeRole"

// Options say what to allow beyond a scan of one region.
type Options struct {
	Since, AllRegions, Doctor, Canary, SCPs, Org bool
	// Suppress, Audit and SendTest allow writes to the deployment's own table, queue and topics.
	Suppress, Audit, SendTest bool
	// RoleARN is a role to assume first, and RoleName the one that Org assumes in each account.
	RoleARN, RoleName string
}

// Document is an IAM policy.
type Document struct {
	Version   string
	Statement []readpolicy.Statement
}

// For gives a policy that holds in any account and region.
func For(options Options) (Document, error) {
	actions := collect.Actions()
	if options.Since {
		actions = append(actions, history.Actions()...)
	}
	if options.AllRegions {
		actions = append(actions, "ec2:DescribeRegions")
	}
	if options.SCPs {
		actions = append(actions, organization.Actions()...)
	}
	if options.Org {
		actions = append(actions, organization.AccountActions()...)
	}
	statements, err := readpolicy.Statements(actions, readpolicy.Scope{})
	if options.RoleARN != "" {
		statements = append(statements, allow(options.RoleARN, assumeRole))
	}
	if options.Org {
		inMembers := allow("arn:*:iam::*:role/"+options.RoleName, assumeRole)
		inMembers.Condition.StringEquals.ResourceOrgID = "${aws:PrincipalOrgID}"
		statements = append(statements, inMembers)
	}
	writes := deploymentWrites(options)
	if options.Doctor || options.Canary || len(writes) > 0 {
		statements = append(statements, doctorStatements...)
	}
	if options.Canary {
		statements = append(statements, canaryStatements...)
	}
	return Document{"2012-10-17", append(statements, writes...)}, err
}

func allow(resource string, actions ...string) readpolicy.Statement {
	return readpolicy.Statement{Effect: "Allow", Actions: actions, Resources: []string{resource}}
}

func anywhere(service, resource string) string { return "arn:*:" + service + ":*:*:" + resource }

// onTable covers the table of a stack set too, since CloudFormation names a table after its stack.
func onTable(actions ...string) readpolicy.Statement {
	statement := allow(anywhere("dynamodb", "table/"+deployment.Name("*")), actions...)
	statement.Resources = append(statement.Resources, anywhere("dynamodb", "table/StackSet-"+deployment.Name("*")))
	return statement
}

// doctorStatements allow every read of a deployment.
var doctorStatements = []readpolicy.Statement{
	allow("*", append(trails.Actions(), "eks:ListClusters", "events:ListRules", "lambda:ListEventSourceMappings")...),
	allow(anywhere("cloudformation", "stack/*"+deployment.HomeStack+"*/*"), "cloudformation:DescribeStackResources", "cloudformation:DescribeStacks"),
	onTable("dynamodb:GetItem", "dynamodb:Query"),
	allow(anywhere("eks", "cluster/*"), "eks:DescribeCluster"),
	allow(anywhere("events", "rule/"+deployment.Name("*")), "events:ListTargetsByRule"),
	allow(anywhere("lambda", "function:"+deployment.Name("*")), "lambda:GetFunctionConfiguration"),
	allow(anywhere("securityhub", "hub/default"), "securityhub:DescribeHub"),
	allow(anywhere("sns", deployment.Name("*")), "sns:ListSubscriptionsByTopic"),
	allow(anywhere("sqs", deployment.Name("*")), "sqs:GetQueueAttributes"),
}

// canaryStatements allow what doctor --canary needs beyond those. Its call works when it is denied too,
// but a denial can set off an account's own alarms.
var canaryStatements = []readpolicy.Statement{
	allow("*", "cloudtrail:LookupEvents", "events:TestEventPattern"),
	allow(anywhere("eks", "cluster/"+canary.ClusterPrefix+"*"), "eks:"+canary.API),
	allow(anywhere("lambda", "function:"+deployment.Name("*")), "lambda:GetFunctionConcurrency"),
}
