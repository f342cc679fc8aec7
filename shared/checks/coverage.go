package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

var readFailed = register(Check{
	ID:      "coverage.read-failed",
	Summary: "The auditor could not read part of the cluster",
	Symptom: "None, which is the danger: a fault in the unread part would go unreported. `eksaudit scan` exits with 3.",
	Cause: "A read was denied or kept failing. Every check that needs it answers unknown, and its open findings stay open. " +
		"For a deployment, the usual cause is a service control policy or a key policy. " +
		"A deployment also reports a cluster that stays `CREATING` or `DELETING` for an hour, since no check can run on it.",
	Remedy:    "Allow the actions that the finding names or, where a service control policy denies them, have the auditor exempted from it.",
	CLI:       "aws iam simulate-principal-policy --policy-source-arn AUDITOR-ROLE-ARN --action-names ec2:DescribeSecurityGroups",
	Terraform: "# In the policy that denies it, exempt the auditor:\ncondition {\n  test     = \"Null\"\n  variable = \"aws:PrincipalTag/eksaudit:auditor\"\n  values   = [\"true\"]\n}",
	Unseen:    "Whatever those reads would have shown",
	RestsOn:   []events.Kind{events.KindPermissions},
	run: func(p *pass) {
		for _, failure := range p.Failures {
			p.Unknown(failure.Call, failure.Reason)
		}
		if len(p.Failures) > 0 {
			p.Report(readFailureFault(p.Failures))
		}
	},
})

// narrowReads are those that only some areas rest on, by the start of their name. They are also the
// ones that tend to stay denied, which must not keep every other area's findings from closing.
var narrowReads = map[string][]string{
	snapshot.AWSAuthCall:          {"access", "template"},
	snapshot.OrganizationCall:     {"iam", "identity", "storage"},
	"kms:":                        {"template", "health", "storage", expectArea},
	"elasticfilesystem:":          {"storage"},
	"ecr:":                        {"iam"},
	"sqs:":                        {"capacity"},
	"elasticloadbalancing:":       {"loadbalancer", "calls"},
	"eks:DescribeUpdate":          {"health"},
	"eks:ListUpdates":             {"health"},
	"ec2:DescribeDhcpOptions":     {"network"},
	"ec2:DescribeInstanceType":    {"template"},
	"route53:":                    {"network", "template"},
	"eks:DescribeClusterVersions": {postureArea},
	"eks:ListInsights":            {postureArea},
}

// mayLackData reports whether a failed read may bear on a check.
func (p *pass) mayLackData(check *Check) bool {
	return slices.ContainsFunc(p.Failures, func(failure snapshot.ReadFailure) bool {
		for start, areas := range narrowReads {
			if strings.HasPrefix(failure.Call, start) {
				return slices.Contains(areas, check.Area()) || check.Area() == "coverage"
			}
		}
		return true
	})
}

func readFailureFault(failures []snapshot.ReadFailure) model.Fault {
	f := model.Fault{
		Subject: "reads",
		Impact:  finding.Risk,
		Title:   "the audit is incomplete: " + prose.Agree(len(failures), "a read", fmt.Sprint(len(failures), " reads")) + " failed",
		Detail:  []string{"A fault in what could not be read would go unreported."},
		Fix:     model.Fix{Advice: "Fix what the reason names. If the failure is temporary, the next audit clears this."},
	}
	var denied, deniedBySCP, notDelegated []string
	var notBound bool
	for _, failure := range failures {
		f.Affects, f.Resources = append(f.Affects, failure.Call), append(f.Resources, failure.Call)
		switch {
		case failure.Denied && strings.HasPrefix(failure.Call, snapshot.OrganizationCall):
			notDelegated = append(notDelegated, failure.Call)
		case failure.Denied && strings.HasPrefix(failure.Call, snapshot.KubernetesCall):
			f.Explain("The read %s failed: %s.", failure.Call, failure.Reason)
			notBound = true
		case failure.BySCP:
			deniedBySCP = append(deniedBySCP, failure.Call)
		case failure.Denied && failure.Call != snapshot.AWSAuthCall:
			denied = append(denied, failure.Call)
		default:
			f.Explain("The read %s failed: %s.", failure.Call, failure.Reason)
		}
	}
	var advice []string
	if notBound {
		advice = append(advice, "Give the auditor the access entry and the ClusterRole that `eksaudit policy --kubernetes` prints.")
	}
	if len(deniedBySCP) > 0 {
		f.Detail = append(f.Detail, "A service control policy denied the auditor "+prose.And(deniedBySCP...)+".")
		advice = append(advice, "Ask the organization's administrators to exempt the auditor from that policy. More permissions in this account will not help.")
	}
	if len(notDelegated) > 0 {
		f.Detail = append(f.Detail, "The auditor was denied "+prose.And(notDelegated...)+", which a member account may call only by delegation.")
		advice = append(advice, "Have the organization's management account delegate these reads, as docs/scps.md shows. `eksaudit policy --scps` prints the auditor's own policy.")
	}
	if len(denied) > 0 {
		f.Detail = append(f.Detail, "The auditor was denied "+prose.And(denied...)+".")
		advice = append(advice, "Allow "+prose.And(denied...)+" for the auditor, in its own policy or in the key policy that denies it.")
	}
	f.Fix.Advice = cmp.Or(prose.Lines(advice...), f.Fix.Advice)
	return f
}

// Stuck is the result for a cluster that has had a status in which no check runs for too long.
func Stuck(cluster finding.Cluster, status snapshot.Status, since time.Time) finding.Result {
	result := Unreadable(cluster, "it is "+string(status))
	describe := model.Command("aws", "eks", "describe-cluster", "--name", cluster.Name, "--region", cluster.Region, "--query", "cluster.health")
	result.Findings = []finding.Finding{findingOf(model.Fault{
		Subject: "stuck",
		Impact:  finding.Risk,
		Title:   fmt.Sprintf("the cluster is stuck in %s, so it is not audited", status),
		Detail: []string{
			fmt.Sprintf("The cluster has been %s since at least %s. EKS usually takes about 10 minutes.", status, since.UTC().Format("2006-01-02 15:04 UTC")),
			"No check runs until the status changes.",
		},
		Resources: []string{ref.Cluster(cluster.Name)},
		Fix: model.Fix{
			Advice:  "Fix any issue that EKS reports. If it reports none, open a case with AWS Support:",
			Snippet: describe,
		},
	}, cluster, readFailed)}
	result.Findings[0].Commands = []string{describe} // it only reads, so it is no edit
	return result
}
