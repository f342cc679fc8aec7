package main

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/app/snapfile"
	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// saveCluster writes a snapshot file, with the calls as made when it was taken.
func (s *shell) saveCluster(name string, cluster *stock.Cluster, calls ...stock.Call) string {
	s.t.Helper()
	file := snapfile.File{Snapshots: []*snapshot.Snapshot{cluster.Snapshot}}
	for _, call := range calls {
		change, err := events.Decode(call.Record(cluster.TakenAt))
		if err != nil {
			s.t.Fatal(err)
		}
		file.Changes = append(file.Changes, change)
	}
	if err := snapfile.Save(filepath.Join(s.dir, name), nil, file); err != nil {
		s.t.Fatal(err)
	}
	return name
}

func (s *shell) piping(input string, args ...string) outcome {
	cmd := exec.Command(s.program, args...)
	cmd.Dir, cmd.Env, cmd.Stdin = s.dir, s.env, strings.NewReader(input)
	out, _ := cmd.CombinedOutput() // the exit code tells
	return outcome{stdout: string(out), code: cmd.ProcessState.ExitCode()}
}

const joinError = "Instances failed to join the kubernetes cluster"

func TestExplainTakesAnErrorInAnyWay(t *testing.T) {
	s := newShell(t)
	quoted := s.run("explain", joinError).expect(t, 0, "network.node-to-api", "eksaudit scan --cluster NAME")
	for _, got := range []outcome{s.run(append([]string{"explain"}, strings.Fields(joinError)...)...), s.piping("\ufeff│ "+joinError+"\r\n", "explain", "-")} {
		if got != quoted {
			t.Errorf("got %+v", got)
		}
	}
	s.run("explain", "Target.Timeout", "-o", "json").expect(t, 0, `"schemaVersion": 1`, `"id": "loadbalancer.targets"`)
	s.run("explain", "the disk is full").expect(t, 3, "No check is known", "eksaudit scan")
	s.run("explain", "dial tcp 10.0.11.57:3306: i/o timeout", "--cluster", "prod", "--events", "trail.json").expect(t, 3, "its text gives",
		"reach --cluster prod --events trail.json --from nodes --to 10.0.11.57 --port 3306\n", "scan --cluster prod --events trail.json\n")
	s.run("explain", "iam.accessdenied").expect(t, 2, `there is no check "iam.accessdenied"`)
	s.run("explain", "netwrk").expect(t, 2, "did you mean network?")
	s.run("explain", "network.dns", "network.acl").expect(t, 2, "name one check")
	s.run("explain", joinError, "--since", "1h").expect(t, 2, "--cluster")
	s.piping("", "explain", "-").expect(t, 2, "is empty")
	s.piping(strings.Repeat("x", 2<<20), "explain", "-").expect(t, 2, "larger than 1 MiB")
}

func TestExplainSaysWhatBecameOfEachCheck(t *testing.T) {
	s, c := newShell(t), stock.Terraform("prod")
	c.Revoke(c.PlaneGroup, stock.TCP(443), c.NodeGroup)
	file := s.saveCluster("prod.json", c)
	got := s.run("explain", joinError, "--snapshot", file, "-o", "json").expect(t, 1)
	var report struct {
		Clusters []struct{ Findings []struct{ Check string } }
		Verdicts []struct {
			Outcomes []struct{ Check, Status string }
		}
	}
	if err := json.Unmarshal([]byte(got.stdout), &report); err != nil || report.Clusters[0].Findings[0].Check != "network.node-to-api" {
		t.Fatal(err, got.stdout)
	}
	statuses := map[string]string{}
	for _, each := range report.Verdicts[0].Outcomes {
		statuses[each.Check] = each.Status
	}
	if statuses["network.node-to-api"] != "found" || statuses["network.way-out"] != "ruled-out" || statuses["iam.cni"] != "needs-read" {
		t.Error(statuses)
	}
	s.run("explain", "User data was not in the MIME multipart format", "--snapshot", file).expect(t, 0, "Ruled out: template.user-data-format", "also failing: network.node-to-api")
}

func TestExplainShowsTheFindingThatAFaultIsFoldedInto(t *testing.T) {
	s, c := newShell(t), stock.Terraform("prod")
	c.AddNodeGroup("cut-off", snapshot.TemplateVersion{GroupIDs: []string{c.AddGroup("alone", nil)}})
	s.run("explain", "dial tcp 10.0.1.23:10250: i/o timeout", "--snapshot", s.saveCluster("prod.json", c)).
		expect(t, 1, "network.node-to-api (finding", "told in another check's finding above: network.api-to-kubelet", "reach --snapshot prod.json --from control-plane")
}
