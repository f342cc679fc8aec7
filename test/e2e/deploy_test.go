package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/testing/process"
)

var functionNames = []string{deployment.Route, deployment.Audit, deployment.Sweep}

// deployed is the auditor, running.
type deployed struct {
	*cloud
	sqs       *sqs.Client
	outputs   map[string]string
	functions map[string]function
	// inbox gets what the rules would hand to route; the others are subscribed to the topics.
	inbox, mail, json, chat string
}

// function is a deployed function, whose binary runs under the emulator.
type function struct {
	server
	role string
}

const configFile = "test/e2e/testdata/eksaudit.yaml"

// buildFunctions builds them for this machine.
func buildFunctions(t *testing.T) (folder string) {
	folder = t.TempDir()
	for _, name := range functionNames {
		runGo(t, nil, "build", "-ldflags=-s -w", "-o", filepath.Join(folder, name, "bootstrap"), "./functions/"+name)
	}
	return folder
}

// synthesize runs the CDK app.
func synthesize(t *testing.T, work, pagerSecret string) (assembly string) {
	settings := strings.Replace(string(must(os.ReadFile("../../"+configFile))), "chat: true", "chat: true, pagerDuty: {secretArn: '"+pagerSecret+"'}", 1)
	check(os.WriteFile(filepath.Join(work, deployment.ConfigFile), []byte(settings), 0o600))
	assembly = filepath.Join(work, "cdk.out")
	context := must(json.Marshal(map[string]string{"region": home, "binaries": work, "config": filepath.Join(work, deployment.ConfigFile)}))
	runGo(t, []string{"CDK_OUTDIR=" + assembly, "CDK_CONTEXT_JSON=" + string(context)}, "run", "./infra")
	return assembly
}

func deploy(t *testing.T, c *cloud, assembly string) *deployed {
	d := &deployed{cloud: c, sqs: sqs.NewFromConfig(c.config(home)), functions: map[string]function{}}
	d.inbox = d.newQueue(t, "inbox")
	homeTemplate := readTemplate(assembly, deployment.HomeStack)
	d.outputs = c.createStack(t, home, deployment.HomeStack, homeTemplate.forMoto(queueARN(d.inbox)))
	for _, region := range []string{iamRegion, secondRegion} {
		c.createStack(t, region, deployment.ForwarderStack, readTemplate(assembly, deployment.ForwarderStack+"-"+region))
	}
	c.addTrail(t)
	d.mail = d.subscribe(t, "mail", d.outputs[deployment.OutputTextTopic], false)
	d.json = d.subscribe(t, "json", d.outputs[deployment.OutputJSONTopic], true)
	d.chat = d.subscribe(t, "chat", d.outputs[deployment.OutputChatTopic], true)
	for _, name := range functionNames {
		d.functions[name] = c.startFunction(t, name, filepath.Join(assembly, homeTemplate.asset(name)))
	}
	return d
}

// template keeps as raw JSON whatever the test does not change.
type template struct {
	Resources map[string]struct {
		Type       string
		Condition  string   `json:",omitempty"`
		DependsOn  []string `json:",omitempty"`
		Properties map[string]json.RawMessage
	}
	Outputs                json.RawMessage
	Parameters, Conditions json.RawMessage `json:",omitempty"`
}

func readTemplate(assembly, stack string) template {
	tpl := readTemplateFile(filepath.Join(assembly, stack+".template.json"))
	tpl.Parameters = nil // moto has no bootstrap parameter
	return tpl
}

func readTemplateFile(path string) (tpl template) {
	check(json.Unmarshal(must(os.ReadFile(path)), &tpl))
	return tpl
}

// forMoto takes out the ways into a function, since moto runs functions only in Docker: the
// mapping and the schedule go, and what a pattern would send to route goes to a queue instead.
func (tpl template) forMoto(inboxARN string) template {
	for id, resource := range tpl.Resources {
		switch {
		case resource.Type == "AWS::Lambda::EventSourceMapping", resource.Properties["ScheduleExpression"] != nil:
			delete(tpl.Resources, id)
		case resource.Type == "AWS::Events::Rule" && strings.Contains(string(resource.Properties["Targets"]), `"routeFunction`):
			resource.Properties["Targets"] = fmt.Appendf(nil, `[{"Id": "inbox", "Arn": %q}]`, inboxARN)
		}
	}
	return tpl
}

// asset is the folder that would be zipped and uploaded for a function.
func (tpl template) asset(name string) string {
	var code struct{ S3Key string }
	for _, resource := range tpl.Resources {
		if resource.Type == "AWS::Lambda::Function" && string(resource.Properties["FunctionName"]) == `"`+deployment.Name(name)+`"` {
			check(json.Unmarshal(resource.Properties["Code"], &code))
		}
	}
	return "asset." + strings.TrimSuffix(code.S3Key, ".zip")
}

func (c *cloud) createStack(t *testing.T, region, name string, tpl template, parameters ...types.Parameter) (outputs map[string]string) {
	client := cloudformation.NewFromConfig(c.config(region), func(o *cloudformation.Options) { o.RetryMaxAttempts = 1 })
	must(client.CreateStack(t.Context(), &cloudformation.CreateStackInput{
		StackName: &name, TemplateBody: new(string(must(json.Marshal(tpl)))), Capabilities: []types.Capability{types.CapabilityCapabilityIam},
		Parameters: parameters,
	}))
	stack := must(client.DescribeStacks(t.Context(), &cloudformation.DescribeStacksInput{StackName: &name})).Stacks[0]
	if stack.StackStatus != types.StackStatusCreateComplete {
		t.Fatalf("stack %s is %s", name, stack.StackStatus)
	}
	outputs = map[string]string{}
	for _, output := range stack.Outputs {
		outputs[*output.OutputKey] = aws.ToString(output.OutputValue)
	}
	return outputs
}

func (d *deployed) newQueue(t *testing.T, name string) (url string) {
	return *must(d.sqs.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: &name})).QueueUrl
}

func queueARN(url string) string {
	return "arn:aws:sqs:" + home + ":" + accountID + ":" + path.Base(url)
}

// subscribe takes a raw body, or SNS's envelope, which has the subject.
func (d *deployed) subscribe(t *testing.T, name, topic string, raw bool) (url string) {
	url = d.newQueue(t, name)
	must(sns.NewFromConfig(d.config(home)).Subscribe(t.Context(), &sns.SubscribeInput{
		TopicArn: &topic, Protocol: new("sqs"), Endpoint: new(queueARN(url)),
		Attributes: map[string]string{"RawMessageDelivery": fmt.Sprint(raw)},
	}))
	return url
}

// rest makes a REST call to moto, which looks at a signature only to find the service.
func (c *cloud) rest(t *testing.T, service, method, path, body string) []byte {
	request := must(http.NewRequestWithContext(t.Context(), method, c.url+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential="+tester+"/20260101/"+home+"/"+service+"/aws4_request, Signature=0")
	return fetch(t, request)
}

func fetch(t *testing.T, request *http.Request) []byte {
	t.Helper()
	request.Close = true // The server may be restarted before the next one.
	response, err := http.DefaultClient.Do(request)
	check(err)
	body := must(io.ReadAll(response.Body))
	check(response.Body.Close())
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s: %s", request.URL, response.Status, body)
	}
	return body
}

// startFunction runs a function with the environment and time-out that the stack gave it.
func (c *cloud) startFunction(t *testing.T, name, asset string) function {
	var configuration struct {
		Role        string
		Timeout     int
		Environment struct{ Variables map[string]string }
	}
	check(json.Unmarshal(c.rest(t, "lambda", http.MethodGet, "/2015-03-31/functions/"+deployment.Name(name)+"/configuration", ""), &configuration))
	env := append(c.environment(t, name), "LAMBDA_TASK_ROOT="+asset, fmt.Sprint("AWS_LAMBDA_FUNCTION_TIMEOUT=", configuration.Timeout), "LOG_LEVEL=warn")
	for key, value := range configuration.Environment.Variables {
		env = append(env, key+"="+value)
	}
	address := process.FreeAddress(t).String()
	emulator := server{process.Start(t, name, env, tool(t, "rie/aws-lambda-rie"),
		"--runtime-interface-emulator-address", address, "--runtime-api-address", process.FreeAddress(t).String(), filepath.Join(asset, "bootstrap")), address}
	emulator.await(t)
	return function{emulator, path.Base(configuration.Role)}
}
