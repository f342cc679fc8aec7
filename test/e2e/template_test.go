package e2e

import (
	"archive/zip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
)

func parameter(name, value string) types.Parameter {
	return types.Parameter{ParameterKey: &name, ParameterValue: &value}
}

// writeTemplates does what make template does, with the short timers.
func writeTemplates(t *testing.T) (folder string) {
	folder = t.TempDir()
	settings := string(must(os.ReadFile("../../" + configFile)))
	_, withoutRegions, _ := strings.Cut(settings, "\n")
	check(os.WriteFile(filepath.Join(folder, "eksaudit.yaml"), []byte(withoutRegions), 0o600))
	runGo(t, nil, "run", "./infra/template", "-binaries", buildFunctions(t), "-config", filepath.Join(folder, "eksaudit.yaml"), "-out", folder)
	return folder
}

func unpack(t *testing.T, folder, function string) string {
	archive, unpacked := must(zip.OpenReader(must(filepath.Glob(filepath.Join(folder, deployment.Name(function)+"-*.zip")))[0])), t.TempDir()
	check(os.CopyFS(unpacked, archive))
	check(archive.Close())
	return unpacked
}

func TestThePlainTemplateAlertsACentralTopic(t *testing.T) {
	c := startCloud(t)
	folder := writeTemplates(t)
	c.moto.await(t)
	c.addPagerSecret(t)
	d := &deployed{cloud: c, sqs: sqs.NewFromConfig(c.config(home)), functions: map[string]function{}}
	d.inbox = d.newQueue(t, "inbox")
	central := *must(sns.NewFromConfig(c.config(home)).CreateTopic(t.Context(), &sns.CreateTopicInput{Name: new("central")})).TopicArn
	boundary := parameter("PermissionsBoundary", *must(iam.NewFromConfig(c.config(iamRegion)).CreatePolicy(t.Context(), &iam.CreatePolicyInput{
		PolicyName: new("boundary"), PolicyDocument: policyOf(`{"Effect": "Allow", "Action": "*", "Resource": "*"}`),
	})).Policy.Arn)

	d.outputs = c.createStack(t, home, "StackSet-eksaudit-1", readTemplateFile(filepath.Join(folder, "eksaudit.json")).forMoto(queueARN(d.inbox)),
		parameter("AssetBucket", "assets"), parameter("AlertTopicArn", central), parameter("AuditedRegions", home+","+secondRegion), boundary,
		parameter("PagerDutySecretArn", c.pagerSecret))
	for region, forward := range map[string]string{iamRegion: "iam", secondRegion: "all"} {
		c.createStack(t, region, "StackSet-eksaudit-forwarder-"+forward, readTemplateFile(filepath.Join(folder, "eksaudit-forwarder.json")),
			parameter("HomeRegion", home), parameter("Forward", forward), boundary)
	}
	rulesIn := func(region string) int {
		return len(must(eventbridge.NewFromConfig(c.config(region)).ListRules(t.Context(), &eventbridge.ListRulesInput{})).Rules)
	}
	if want := len(deployment.Layout{Home: home}.Rules(iamRegion)); rulesIn(iamRegion) != want || rulesIn(secondRegion) <= want {
		t.Errorf("IAM's region has %d rules, not %d, or the audited one only %d", rulesIn(iamRegion), want, rulesIn(secondRegion))
	}
	c.addTrail(t)
	d.mail = d.subscribe(t, "mail", central, false)
	d.json = d.subscribe(t, "json", d.outputs[deployment.OutputJSONTopic], true)
	d.chat = d.subscribe(t, "chat", d.outputs[deployment.OutputChatTopic], true)
	for _, name := range functionNames {
		d.functions[name] = c.startFunction(t, name, unpack(t, folder, name))
	}

	s := &story{deployed: d, account: newAccount(t, c)}
	_ = t.Run("the sweep finds a healthy cluster", s.firstSweep) && t.Run("a second region", s.secondRegion) &&
		t.Run("DetachRolePolicy", s.detachedPolicy) && t.Run("every call is allowed", s.testCallsAreAllowed)
}
