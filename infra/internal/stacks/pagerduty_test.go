package stacks

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
)

const (
	pagerSecret  = "arn:aws:secretsmanager:us-west-2:999988887777:secret:pagerduty-AbCdEf"
	pagingConfig = "notify: {pagerDuty: {secretArn: '" + pagerSecret + "'}}"
)

func TestOnlyAuditMayReadPagerDutysKeyAndNoOtherSecret(t *testing.T) {
	s := synthesize(t, map[string]string{"region": "us-east-1"}, pagingConfig)
	granted := s.home.all(t, "IAM::Policy")[0]
	same(t, "the roles", gjson.Get(read(t, s.home.path), "Resources."+granted.id+".Properties.Roles.#.Ref|@ugly").Raw, `["AuditRole"]`)
	same(t, "the grants", granted.Properties.PolicyDocument.Statement, []statement{
		{Effect: "Allow", Action: texts{"secretsmanager:GetSecretValue"}, Resource: texts{pagerSecret}},
		{Effect: "Allow", Action: texts{"kms:Decrypt"}, Resource: texts{"arn:${AWS::Partition}:kms:*:*:key/*"}, Condition: map[string]map[string]text{
			"StringEquals": {"kms:EncryptionContext:SecretARN": pagerSecret}, "StringLike": {"kms:ViaService": "secretsmanager.*.amazonaws.com"},
		}},
	})
	testNag(t, s)
	t.Run("cfn-lint", func(t *testing.T) { lint(t, "us-east-1", s.home) })
}

func TestAPlainTemplatePagesByItsParameterOrElseByItsFile(t *testing.T) {
	for configText, condition := range map[string]string{"posture: true": "HasPagerDutySecretArn", pagingConfig: ""} {
		folder, _, err := writePlain(t, configText)
		if err != nil {
			t.Fatal(err)
		}
		path := filepath.Join(folder, "eksaudit.json")
		resources := gjson.Get(read(t, path), "Resources.@values")
		granted := resources.Get(`#(Type=="AWS::IAM::Policy")`)
		same(t, "the policy's condition", granted.Get("Condition").Str, condition)
		on := granted.Get("Properties.PolicyDocument.Statement.0.Resource").Raw
		same(t, "the parameter and the file in "+on, []bool{strings.Contains(on, `"Ref": "PagerDutySecretArn"`), strings.Contains(on, pagerSecret)}, []bool{true, condition == ""})
		same(t, "what the functions get", resources.Get(`#(Type=="AWS::Lambda::Function")#.Properties.Environment.Variables.`+deployment.EnvPagerDutySecret+".Ref|@ugly").Raw,
			`["PagerDutySecretArn","PagerDutySecretArn","PagerDutySecretArn"]`)
		if condition == "" {
			t.Run("cfn-lint", func(t *testing.T) { lint(t, "eu-west-1", template{path: path}) })
		}
	}
}
