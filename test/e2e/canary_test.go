package e2e

import (
	"encoding/json"
	"errors"
	"net/http"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	tabletypes "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/tidwall/gjson"

	"github.com/eksaudit/eksaudit/internal/model/canary"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/testing/stock"
)

// refuseUpdate does EKS's and CloudTrail's part for an UpdateClusterConfig. A denial is logged with
// neither its parameters nor its resource, which is the least that a record can hold.
func (c *cloud) refuseUpdate(w http.ResponseWriter, r *http.Request) {
	logged := stock.Call{Role: clusterRole, Action: "eks:UpdateClusterConfig", ErrorCode: c.updateError}
	if c.updateError != "AccessDeniedException" {
		logged.Request = `{"name": "` + path.Base(path.Dir(r.URL.Path)) + `"}`
	}
	var record map[string]json.RawMessage
	check(json.Unmarshal(logged.Record(time.Now()), &record))
	record["userAgent"] = must(json.Marshal(r.UserAgent()))
	c.updateRecords <- must(json.Marshal(record))
	w.Header().Set("X-Amzn-Errortype", c.updateError)
	http.Error(w, `{"message": "Refused."}`, http.StatusBadRequest)
}

// runCanary runs the real command, and hands the record of its call to deliver.
func (s *story) runCanary(t *testing.T, eksError string, deliver func(record []byte), args ...string) (exitCode int, result gjson.Result) {
	t.Helper()
	s.mu.Lock()
	s.updateError = eksError
	s.mu.Unlock()
	command := exec.CommandContext(t.Context(), s.cli, append([]string{"doctor", "--canary", "--output", "json"}, args...)...)
	command.Env = s.environment(t, tester)
	var stdout, stderr strings.Builder
	command.Stdout, command.Stderr = &stdout, &stderr
	check(command.Start())
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	select {
	case record := <-s.updateRecords:
		deliver(record)
	case err := <-ended:
		t.Fatalf("doctor made no call (%v):\n%s%s", err, &stdout, &stderr)
	}
	if failure, failed := errors.AsType[*exec.ExitError](<-ended); failed {
		exitCode = failure.ExitCode()
	}
	t.Logf("%s%s", &stderr, gjson.Get(stdout.String(), "checks.#.[check,status,seconds,detail]|@ugly").Raw)
	return exitCode, gjson.Parse(stdout.String())
}

func (s *story) canary(t *testing.T) {
	pager := s.newQueue(t, "pager")
	must(sns.NewFromConfig(s.config(home)).Subscribe(t.Context(), &sns.SubscribeInput{
		TopicArn: new(s.outputs[deployment.OutputTextTopic]), Protocol: new("sqs"), Endpoint: new(queueARN(pager)),
		Attributes: map[string]string{"FilterPolicy": `{"severity": ["critical", "high", "medium", "low"]}`},
	}))
	before, inHub := s.itemsBesideCanaries(t), len(s.hub(t))
	for _, eksError := range []string{"ResourceNotFoundException", "InvalidParameterException", "AccessDeniedException"} {
		code, result := s.runCanary(t, eksError, func(record []byte) { s.happen(t, record) })
		if passed := result.Get(`checks.#(status=="ok")#.seconds`).Array(); code != 0 || len(passed) != 1+len(canary.Hops()) {
			t.Fatalf("with %s doctor exits %d: %s", eksError, code, result.Raw)
		}
		if mails := s.drain(t, s.mail); len(mails) != 1 || !strings.Contains(mails[0], canary.Subject+" in account 111122223333") {
			t.Fatalf("want the canary's message, got %q", mails)
		}
	}
	if others := slices.Concat(s.drain(t, pager), s.drain(t, s.json), s.drain(t, s.chat)); len(others) > 0 || len(s.hub(t)) != inHub {
		t.Errorf("a canary reached %q, or Security Hub", others)
	}
	if after := s.itemsBesideCanaries(t); !slices.Equal(before, after) {
		t.Errorf("the table held %q, and now holds %q", before, after)
	}

	rules, rule := eventbridge.NewFromConfig(s.config(home)), new(deployment.Name("Clusters"))
	must(rules.DisableRule(t.Context(), &eventbridge.DisableRuleInput{Name: rule}))
	code, result := s.runCanary(t, "ResourceNotFoundException", func([]byte) {}, "--timeout=20s")
	must(rules.EnableRule(t.Context(), &eventbridge.EnableRuleInput{Name: rule}))
	if code != 1 || result.Get("failedHop").Str != "rule" || !strings.Contains(result.Raw, "enable-rule") {
		t.Errorf("with the rule disabled doctor exits %d: %s", code, result.Raw)
	}
}

// itemsBesideCanaries gives the keys of the table's other items, and requires that a canary's expire.
func (d *deployed) itemsBesideCanaries(t *testing.T) (keys []string) {
	for _, item := range must(dynamodb.NewFromConfig(d.config(home)).Scan(t.Context(), &dynamodb.ScanInput{TableName: new(d.outputs[deployment.OutputTable])})).Items {
		key := item[deployment.PartitionKey].(*tabletypes.AttributeValueMemberS).Value + " " + item[deployment.SortKey].(*tabletypes.AttributeValueMemberS).Value
		if !strings.HasPrefix(key, "canary#") {
			keys = append(keys, key)
		} else if item[deployment.ExpiryKey] == nil {
			t.Errorf("%s never expires", key)
		}
	}
	return slices.Sorted(slices.Values(keys))
}
