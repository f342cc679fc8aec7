package auditor_test

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/assertions"
	"github.com/aws/jsii-runtime-go"

	"github.com/eksaudit/eksaudit/infra/auditor"
)

// functions holds stand-ins for what make functions builds.
var functions string

func TestMain(m *testing.M) {
	var err error
	functions, err = os.MkdirTemp("", "functions")
	for _, name := range []string{"route", "audit", "sweep"} {
		err = errors.Join(err, os.Mkdir(filepath.Join(functions, name), 0o700), os.WriteFile(filepath.Join(functions, name, "bootstrap"), []byte(name), 0o600))
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(functions) //nolint:errcheck // A leftover temporary folder does no harm.
	defer jsii.Close()
	m.Run()
}

func TestTheKeyTheTopicTheSecretAndTheBoundaryAreUsed(t *testing.T) {
	const key, topic, boundary = "arn:aws:kms:eu-west-1:999988887777:key/a", "arn:aws:sns:eu-west-1:999988887777:alerts", "arn:aws:iam::111122223333:policy/b"
	const secret = "arn:aws:secretsmanager:us-east-1:999988887777:secret:pagerduty-AbCdEf"
	deployment, err := auditor.New(awscdk.NewApp(&awscdk.AppProps{Outdir: new(t.TempDir())}),
		auditor.Props{Region: "eu-west-1", Functions: functions, KMSKeyARN: key, AlertTopicARN: topic, PermissionsBoundaryARN: boundary, PagerDutySecretARN: secret})
	if err != nil {
		t.Fatal(err)
	}
	home := assertions.Template_FromStack(deployment.Home, nil)
	home.ResourceCountIs(new("AWS::KMS::Key"), jsii.Number(0))
	home.AllResourcesProperties(new("AWS::SNS::Topic"), map[string]string{"KmsMasterKeyId": key})
	home.ResourceCountIs(new("AWS::IAM::Policy"), jsii.Number(1))
	home.AllResourcesProperties(new("AWS::Lambda::Function"), map[string]map[string]map[string]string{"Environment": {"Variables": {"EKSAUDIT_PAGERDUTY_SECRET": secret}}})
	home.HasOutput(new("TextTopicArn"), map[string]string{"Value": topic})
	for _, template := range []assertions.Template{home, assertions.Template_FromStack(deployment.Forwarders[0], nil)} {
		template.AllResourcesProperties(new("AWS::IAM::Role"), map[string]string{"PermissionsBoundary": boundary})
	}
}

func TestBadPropsAreRefused(t *testing.T) {
	for want, props := range map[string]auditor.Props{
		"needs Props.Region":        {Functions: functions},
		"a secret's complete ARN":   {Region: "eu-west-1", Functions: functions, PagerDutySecretARN: "pagerduty"},
		"is not built":              {Region: "eu-west-1", Functions: t.TempDir()},
		"not an ARN in the home re": {Region: "eu-west-1", Functions: functions, AlertTopicARN: "arn:aws:sns:us-east-1:999988887777:alerts"},
	} {
		if _, err := auditor.New(awscdk.NewApp(&awscdk.AppProps{Outdir: new(t.TempDir())}), props); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
