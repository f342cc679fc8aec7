package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	lambdaevents "github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	eventtypes "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/testing/stock"
)

var sampleTime = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]+Z`)

// sample is the record of one of the published sample events, made now and with moto's ids.
func sample(name string, oldAndNewIDs ...string) []byte {
	text := string(must(os.ReadFile(filepath.Join("../../events/samples", name+".json"))))
	text = sampleTime.ReplaceAllString(strings.NewReplacer(oldAndNewIDs...).Replace(text), time.Now().UTC().Format(time.RFC3339))
	var envelope struct{ Detail json.RawMessage }
	check(json.Unmarshal([]byte(text), &envelope))
	return envelope.Detail
}

// record is a constructed record of a call that has just succeeded.
func record(action, request string, args ...any) []byte {
	return stock.Call{Role: "ci-terraform", Action: action, Request: fmt.Sprintf(request, args...)}.Record(time.Now())
}

// happen does CloudTrail's part, in the record's own region, and then runs the pipeline to rest.
func (d *deployed) happen(t *testing.T, records ...[]byte) {
	t.Helper()
	for _, each := range records {
		var call struct{ EventSource, EventName, AWSRegion string }
		check(json.Unmarshal(each, &call))
		d.log(each)
		must(eventbridge.NewFromConfig(d.config(call.AWSRegion)).PutEvents(t.Context(), &eventbridge.PutEventsInput{
			Entries: []eventtypes.PutEventsRequestEntry{{
				Source:     new("aws." + strings.TrimSuffix(call.EventSource, ".amazonaws.com")),
				DetailType: new("AWS API Call via CloudTrail"),
				Detail:     new(string(each)),
			}},
		}))
		delivered := d.drain(t, d.inbox)
		if len(delivered) != 1 {
			t.Fatalf("the rules delivered %s %d times", call.EventName, len(delivered))
		}
		d.invoke(t, deployment.Route, []byte(delivered[0]))
	}
	d.settle(t)
}

// tick does the schedule's part.
func (d *deployed) tick(t *testing.T) {
	t.Helper()
	d.invoke(t, deployment.Sweep, []byte(`{"source": "aws.events", "detail-type": "Scheduled Event", "detail": {}}`))
	d.settle(t)
}

// settle does the event source mapping's part until no nudge is queued or delayed.
func (d *deployed) settle(t *testing.T) {
	t.Helper()
	// Lambda may replace a function's process at any time, so nothing may live only in its memory.
	// A new process also has its whole burst of API calls, which audits this close together use up.
	d.functions[deployment.Audit].Restart()
	d.functions[deployment.Audit].await(t)

	queue := d.outputs[deployment.OutputQueue]
	eventually(t, "the audits to end", func() bool {
		d.auditNext(t)
		depth := must(d.sqs.GetQueueAttributes(t.Context(), &sqs.GetQueueAttributesInput{
			QueueUrl: &queue, AttributeNames: []sqstypes.QueueAttributeName{sqstypes.QueueAttributeNameAll},
		})).Attributes
		return depth["ApproximateNumberOfMessages"] == "0" && depth["ApproximateNumberOfMessagesDelayed"] == "0"
	})
}

// auditNext does the mapping's part for one nudge, if one is ready.
func (d *deployed) auditNext(t *testing.T) {
	t.Helper()
	queue := d.outputs[deployment.OutputQueue]
	d.take(t, queue, func(message sqstypes.Message) {
		answer := d.invoke(t, deployment.Audit, must(json.Marshal(lambdaevents.SQSEvent{Records: []lambdaevents.SQSMessage{{
			MessageId: *message.MessageId, Body: *message.Body, Attributes: message.Attributes,
			EventSource: "aws:sqs", EventSourceARN: queueARN(queue), AWSRegion: home,
		}}})))
		var response lambdaevents.SQSEventResponse
		if err := json.Unmarshal(answer, &response); err != nil || len(response.BatchItemFailures) > 0 {
			t.Fatalf("audit answered %s to %s", answer, *message.Body)
		}
	})
}

// take handles and deletes the queue's next message, if there is one.
func (d *deployed) take(t *testing.T, queue string, handle func(sqstypes.Message)) bool {
	received := must(d.sqs.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{
		QueueUrl: &queue, MessageSystemAttributeNames: []sqstypes.MessageSystemAttributeName{sqstypes.MessageSystemAttributeNameAll},
	}))
	for _, message := range received.Messages {
		handle(message)
		must(d.sqs.DeleteMessage(t.Context(), &sqs.DeleteMessageInput{QueueUrl: &queue, ReceiptHandle: message.ReceiptHandle}))
	}
	return len(received.Messages) > 0
}

func (d *deployed) drain(t *testing.T, queue string) (bodies []string) {
	for more := true; more; {
		more = d.take(t, queue, func(message sqstypes.Message) { bodies = append(bodies, *message.Body) })
	}
	return bodies
}

// invoke fails if the function does. The emulator answers 200 to a function's error too.
func (d *deployed) invoke(t *testing.T, name string, payload []byte) []byte {
	t.Helper()
	url := "http://" + d.functions[name].address + "/2015-03-31/functions/function/invocations"
	answer := fetch(t, must(http.NewRequestWithContext(t.Context(), http.MethodPost, url, bytes.NewReader(payload))))
	if bytes.Contains(answer, []byte(`"errorType"`)) || bytes.Contains(answer, []byte("Task timed out")) {
		t.Fatalf("%s failed on %s: %s", name, payload, answer)
	}
	return answer
}
