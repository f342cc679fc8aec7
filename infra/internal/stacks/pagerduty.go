package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/jsii-runtime-go"

	"github.com/eksaudit/eksaudit/shared/notify"
)

// pagerDutySecret is the construct's or the parameter's, or else the configuration file's.
func (s Settings) pagerDutySecret() Optional {
	if inFile := s.config.Notify.PagerDuty.SecretARN; inFile != "" {
		return Fixed(*s.PagerDutySecretARN.or(&inFile))
	}
	return s.PagerDutySecretARN
}

// allowPaging adds a policy of its own, since a template may be deployed without a secret.
func (h home) allowPaging(role awsiam.Role) {
	secret := h.pagerDutySecret()
	if !secret.possible() {
		return
	}
	// A secret of another account needs a customer's key, which is not known here.
	decrypt := allow([]string{"kms:Decrypt"}, foreignARN("kms", "*", "*", "key/*"))
	decrypt.AddCondition(jsii.String("StringEquals"), object{"kms:EncryptionContext:SecretARN": secret.value})
	decrypt.AddCondition(jsii.String("StringLike"), object{"kms:ViaService": "secretsmanager.*.amazonaws.com"})
	policy := awsiam.NewPolicy(h.stack, jsii.String("PagerDutyPolicy"), &awsiam.PolicyProps{
		PolicyName: jsii.String("pagerduty"),
		Roles:      &[]awsiam.IRole{role},
		Statements: &[]awsiam.PolicyStatement{allow(notify.PagerDutyActions(), secret.value), decrypt},
	})
	suppress(policy, "IAM5", "The secret's key is not known in advance, and the conditions allow it to decrypt only that secret.")
	if !secret.certain() {
		cfnResource(policy).CfnOptions().SetCondition(secret.given())
	}
}
