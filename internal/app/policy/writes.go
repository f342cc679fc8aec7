package policy

import (
	"github.com/eksaudit/eksaudit/internal/aws/readpolicy"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/shared/queue"
)

// deploymentWrites are on eksaudit's own resources, and each needs its flag.
func deploymentWrites(options Options) (statements []readpolicy.Statement) {
	if options.Suppress || options.Audit || options.SendTest {
		statements = append(statements, allow(anywhere("sqs", deployment.Name("nudges.fifo")), queue.Actions()...))
	}
	if options.Suppress {
		put := onTable("dynamodb:PutItem")
		put.Condition.AllEqual.LeadingKeys = []string{deployment.SuppressionsPartition}
		statements = append(statements, put)
	}
	if options.SendTest {
		// The key's id is not known here. SNS uses it in its publisher's name.
		useKey := allow(anywhere("kms", "key/*"), "kms:Decrypt", "kms:GenerateDataKey*")
		useKey.Condition.StringLike.ViaService = "sns.*.amazonaws.com"
		statements = append(statements, allow(anywhere("sns", deployment.Name("*")), "sns:Publish"), useKey)
	}
	return statements
}
