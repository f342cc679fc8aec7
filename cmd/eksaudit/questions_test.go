package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

func TestAQuestionExitsByItsAnswer(t *testing.T) {
	s, c := newShell(t), stock.Terraform("prod")
	database, _ := c.AddDatabase()
	file := s.saved(c)
	for _, each := range []struct {
		words, answer string
		code          int
	}{
		{"reach --from nodes --to " + database + " --port 5432", "yes", 0},
		{"reach --from nodes --to " + database + " --port 5432 --protocol udp", "no", 1},
		{"reach --from nodes --to 10.0.30.77 --port 5432", "unknown", 3},
		{"can --as nodes/web --action ecr:GetAuthorizationToken", "yes", 0},
		{"can --as nodes --action s3:GetObject --resource arn:aws:s3:::orders/a", "no", 1},
		{"access --admin --principal arn:aws:sts::" + stock.Account + ":assumed-role/" + c.AdminRole + "/ann", "yes", 0},
		{"access --admin --principal " + stock.RoleARN(c.NodeRole), "no", 1},
	} {
		args := append(strings.Fields(each.words), "--snapshot", file)
		s.run(args...).expect(t, each.code, strings.ToUpper(each.answer)+": ", "Not checked", "as it was at")
		var got struct {
			SchemaVersion int
			Answer        string
			DecidedBy     []struct{ Allows bool }
		}
		err := json.Unmarshal([]byte(s.run(append(args, "-o", "json")...).expect(t, each.code).stdout), &got)
		if err != nil || got.SchemaVersion != 1 || got.Answer != each.answer || len(got.DecidedBy) == 0 || got.DecidedBy[0].Allows == (each.answer == "no") {
			t.Errorf("%s gives %+v, %v", each.words, got, err)
		}
	}
	s.run("access", "--snapshot", file).expect(t, 0, "can sign in", c.AdminRole, c.NodeRole)
}

func TestAQuestionThatMakesNoSenseExits2BeforeAnyCall(t *testing.T) {
	s := newShell(t)
	file := s.saved(stock.Terraform("prod"))
	for words, want := range map[string]string{
		"reach --cluster prod --from nodes --to internet":                          `"port" not set`,
		"reach --cluster prod --from node --to internet --port 1":                  "did you mean nodes?",
		"reach --cluster prod --from nodes --to internet --port 70000":             "--port: ",
		"reach --from nodes --to internet --port 1":                                "name one cluster",
		"reach --from nodes --to sg-0123456789abcdef0 --port 1 --snapshot " + file: "has no security group",
		"can --cluster a,b --as nodes --action s3:GetObject":                       "name one cluster",
		"can --as nodes --action s3:GetObject --since 1h --snapshot " + file:       "cannot use it with --since",
		"access --cluster prod --admin":                                            "--principal: ",
		"access --cluster prod --principal=":                                       "--principal: ",
	} {
		s.run(strings.Fields(words)...).expect(t, 2, want)
	}
}

func TestALiveQuestionIsUnknownWhereReadsAreDenied(t *testing.T) {
	newShell(t).withFleet(nil).run("reach", "--cluster", "prod", "--from", "nodes", "--to", "sg-0123456789abcdef0", "--port", "1").expect(t, 3, "ec2:DescribeSecurityGroups")
}

func TestOtherPeoplesTextStaysTextInAnAnswer(t *testing.T) {
	const hostile = "a\x1b[2J\nFix          rm"
	s, c := newShell(t), stock.Terraform("prod")
	c.Group(c.NodeGroup).Tags[snapshot.NameTag] = hostile
	entry := c.Entry(stock.RoleARN(c.AdminRole))
	entry.Username, entry.Groups = hostile, []string{hostile}
	file := s.saved(c)
	for _, words := range []string{"access", "reach --from nodes --to internet --port 443"} {
		for _, format := range []string{"text", "json"} {
			if out := s.run(append(strings.Fields(words), "--snapshot", file, "-o", format)...).expect(t, 0, "[2J").stdout; strings.Contains(out, "\x1b") || strings.Contains(out, "\nFix") {
				t.Errorf("%s prints %q", words, out)
			}
		}
	}
}

func TestTheShellIsOfferedClustersAndChecks(t *testing.T) {
	s := newShell(t).withFleet(nil)
	for _, command := range []string{"scan", "reach", "findings"} {
		s.run("__complete", command, "--cluster", "").expect(t, 0, "dev\nprod\ntest\n")
	}
	s.run("__complete", "can", "--snapshot", s.saved(stock.Terraform("saved")), "--cluster", "").expect(t, 0, "saved\n")
	s.run("__complete", "scan", "--check", "").expect(t, 0, "expect.reach\t")
	if out := newShell(t).run("__complete", "scan", "--cluster", "").expect(t, 0).stdout; out != ":4\n" {
		t.Errorf("without credentials it prints %q", out)
	}
}
