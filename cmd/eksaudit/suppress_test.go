package main

import (
	"strings"
	"testing"

	"github.com/eksaudit/eksaudit/shared/iampolicy"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

func TestSuppressAndAuditRefuseBadInputBeforeAnyCall(t *testing.T) {
	s := newShell(t)
	add := func(args ...string) outcome {
		return s.run(append([]string{"suppress", "add", "--reason", "planned", "--until", "2999-01-01"}, args...)...)
	}
	for mention, got := range map[string]outcome{
		"use suppress add":         s.run("suppress"),
		`unknown command "ned"`:    s.run("suppress", "ned"),
		"accepts 1 arg":            s.run("suppress", "end"),
		"needs a reason":           s.run("suppress", "add", "--check", "iam"),
		"needs an until":           s.run("suppress", "add", "--check", "iam", "--reason", "planned"),
		"would silence everything": add(),
		"--cluster is blank":       add("--check", "iam", "--cluster", ""),
		"did you mean iam?":        add("--check", "iem"),
		"cannot be an EKS cluster": add("--cluster", "prod,dev"),
		"with --cluster":           s.run("audit"),
	} {
		if got.expect(t, 2, mention); got.stdout != "" || strings.Count(got.stderr, "\n") != 1 {
			t.Errorf("%s: %+v", mention, got)
		}
	}
	s = s.withCloudFormationRefusing("ValidationError", "Stack with id eksaudit does not exist")
	for _, got := range []outcome{add("--check", "iam"), s.run("suppress", "list"), s.run("suppress", "end", "a"), s.run("audit", "--cluster", "prod")} {
		got.expect(t, 2, "there is no deployment in eu-west-1")
	}
}

func TestEachWriteToTheDeploymentNeedsItsFlag(t *testing.T) {
	const table = "arn:aws:dynamodb:eu-west-1:111122223333:table/eksaudit-Table-1"
	put := func(table, partition string) iampolicy.Request {
		return iampolicy.Request{Action: "dynamodb:PutItem", Resource: table, Context: iampolicy.Context{Values: map[string][]string{"dynamodb:LeadingKeys": {partition}}}}
	}
	send := func(queue string) iampolicy.Request {
		return iampolicy.Request{Action: "sqs:SendMessage", Resource: "arn:aws:sqs:eu-west-1:111122223333:" + queue}
	}
	tests := []struct {
		request   iampolicy.Request
		allowedBy string
	}{
		{iampolicy.Request{Action: "dynamodb:Query", Resource: table}, "--doctor --audit --suppress --send-test"},
		{send("eksaudit-nudges.fifo"), "--audit --suppress --send-test"},
		{put(table, "suppressions"), "--suppress"},
		{put(strings.Replace(table, "table/", "table/StackSet-", 1), "suppressions"), "--suppress"},
		{iampolicy.Request{Action: "sns:Publish", Resource: "arn:aws:sns:eu-west-1:111122223333:eksaudit-text"}, "--send-test"},
		{put(table, "clusters"), ""},
		{send("orders"), ""},
	}
	for _, flag := range []string{"--since", "--doctor", "--audit", "--suppress", "--send-test"} {
		document := newShell(t).run("policy", flag).expect(t, 0).stdout
		role := iampolicy.NewRole(snapshot.Role{Policies: snapshot.All(snapshot.Policy{Document: document}), Boundary: snapshot.Gone[snapshot.Policy]()})
		for _, test := range tests {
			if got := role.Can(test.request).Verdict == iampolicy.Allowed; got != strings.Contains(test.allowedBy, flag) {
				t.Errorf("with %s, %+v is allowed: %t", flag, test.request, got)
			}
		}
	}
}
