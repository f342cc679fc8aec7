package checks

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/answer"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/finding"
)

const (
	expectArea = "expect"

	expectRemedy = "Apply the fix that the finding prints. If the change was meant, take the item out of `expect`."
)

var expectedFlow = register(Check{
	ID:        "expect.reach",
	Summary:   "A flow that the configuration expects is blocked",
	Symptom:   "Connections to something that the cluster's pods use, such as a database, time out.",
	Cause:     "An item of the cluster's `expect` names the flow, and a security group, a network ACL or a route blocks it. `eksaudit reach` asks the same question.",
	Remedy:    expectRemedy,
	CLI:       "aws ec2 authorize-security-group-ingress --group-id sg-DATABASE --protocol tcp --port 5432 --source-group sg-NODES",
	Terraform: ruleTerraform("database", "database", "nodes", 5432),
	Unseen:    "Network policies, firewalls, other networks, and pods that have subnets or security groups of their own",
	RestsOn:   append(slices.Clip(groupKinds), events.KindNetworkACL, events.KindRoute, events.KindGateway, events.KindEndpoint),
	run:       func(p *pass) { p.checkExpected(func(e config.Expectation) bool { return e.Reach != nil }) },
})

var expectedCall = register(Check{
	ID:        "expect.can",
	Summary:   "A call that the configuration expects to be allowed is denied",
	Symptom:   "An application's calls to AWS fail, or it gets no credentials.",
	Cause:     "An item of the cluster's `expect` names the call, and the role lacks the permission, or the service account cannot take the role. `eksaudit can` asks the same question.",
	Remedy:    expectRemedy,
	CLI:       "aws iam put-role-policy --role-name ROLE --policy-name NAME --policy-document file://policy.json",
	Terraform: within("aws_iam_role_policy", "role   = aws_iam_role.app.name", "policy = data.aws_iam_policy_document.app.json"),
	Unseen:    "Resource policies other than a key's and a role's, and endpoint policies",
	RestsOn:   append(slices.Clip(model.PermissionKinds), events.KindTrust, events.KindOIDCProvider, events.KindKey, events.KindKubernetes),
	run:       func(p *pass) { p.checkExpected(func(e config.Expectation) bool { return e.Can != nil }) },
})

var expectedAccess = register(Check{
	ID:        "expect.access",
	Summary:   "Someone whom the configuration expects to get in cannot",
	Symptom:   "A person or a pipeline is refused by the API server, or is no longer an administrator.",
	Cause:     "An item of the cluster's `expect` names the principal, and its access entry or its item in aws-auth is gone, stale or too narrow. `eksaudit access` asks the same question.",
	Remedy:    expectRemedy,
	CLI:       "aws eks create-access-entry --cluster-name CLUSTER --principal-arn ROLE-ARN",
	Terraform: within("aws_eks_access_entry", "principal_arn = aws_iam_role.deploy.arn"),
	Unseen:    "Without `--kubernetes`, role bindings",
	RestsOn:   []events.Kind{events.KindAccessEntry, events.KindPrincipal, events.KindCluster, events.KindAWSAuth, events.KindKubernetes},
	run:       func(p *pass) { p.checkExpected(func(e config.Expectation) bool { return e.Access != nil }) },
})

// answered is an expectation, and what the model says to it.
type answered struct {
	config.Expectation
	reply answer.Answer
	err   error
}

func answerAll(a *model.Audit) []answered {
	return lists.Map(a.Hints.Expect, func(e config.Expectation) answered {
		reply, err := answer.To(a, e)
		return answered{e, reply, err}
	})
}

func (p *pass) checkExpected(mine func(config.Expectation) bool) {
	for _, e := range p.answers() {
		switch reply := e.reply; {
		case !mine(e.Expectation):
		case e.err != nil:
			p.Report(model.Fault{Subject: e.String(), Folded: true}) // expect.not-found tells of it, and it is not mended
		case reply.Verdict == answer.Unknown:
			p.Unknown(e.String(), strings.Join(reply.Unknowns, "; "))
		case reply.Verdict == answer.No:
			f := reply.Fault
			f.Subject, f.Severity = e.String(), cmp.Or(e.Severity, finding.High)
			f.Lead(expectedBy(e.Expectation))
			p.Report(f)
		}
	}
}

func expectedBy(e config.Expectation) string {
	if e.Name == "" {
		return "The configuration expects this to work."
	}
	return "The configuration expects this to work, for " + prose.OneLine(e.Name) + "."
}

// ExpectationNotFound is the check for an expectation that names something which does not exist.
const ExpectationNotFound = "expect.not-found"

var _ = register(Check{
	ID:        ExpectationNotFound,
	Summary:   "An expectation names something that does not exist",
	Symptom:   "Nothing, or whatever the expectation was there to prevent.",
	Cause:     "An item of the cluster's `expect` names a security group, instance, interface, node group, role or key that is mistyped, deleted or replaced. It would otherwise guard nothing.",
	Remedy:    "Correct the item, or restore what it names.",
	CLI:       "eksaudit reach --cluster CLUSTER --from nodes --to sg-DATABASE --port 5432",
	Terraform: "output \"database_group\" {\n  value = aws_security_group.database.id\n}",
	Unseen:    "A mistyped action, or a mistyped resource other than a key",
	RestsOn:   []events.Kind{events.KindSecurityGroup, events.KindNodeGroup, events.KindPrincipal},
	run: func(p *pass) {
		for _, e := range p.answers() {
			if e.err == nil {
				p.unknownIfBlind(e.reply)
				continue
			}
			missing, _ := errors.AsType[answer.NotFoundError](e.err)
			p.Report(model.Fault{
				Subject: e.String(), Impact: finding.Broken, Severity: cmp.Or(e.Severity, finding.High), Resources: []string{missing.Resource},
				Title:  "the expectation " + titleOf(e) + " cannot hold",
				Detail: []string{sentence(e.err.Error())},
				Fix:    model.Fix{Advice: "Correct the item under clusters." + p.Cluster.Name + ".expect, or restore what it names."},
			})
		}
	},
})

var _ = register(Check{
	ID:      "expect.unanswered",
	Summary: "An expectation cannot be decided",
	Symptom: "Nothing: it would break without an alert.",
	Cause: "An item of the cluster's `expect` depends on something that eksaudit does not read, such as what lies beyond a transit gateway or a condition key of the request. " +
		"It still alerts if a part that eksaudit does read blocks it.",
	Remedy:    "Turn on the read that the finding names, or give the item its `context`. Suppress the finding if the rest is enough.",
	CLI:       "eksaudit can --cluster CLUSTER --as shop/web --action s3:GetObject --resource ARN --context aws:SourceVpc=vpc-ID",
	Terraform: "# Nothing in Terraform: the item is in eksaudit.yaml.",
	Unseen:    "What the same question lists as not evaluated",
	RestsOn:   []events.Kind{events.KindRoute, events.KindPermissions},
	run: func(p *pass) {
		for _, e := range p.answers() {
			if reply := e.reply; reply.Verdict == answer.Unknown && !p.unknownIfBlind(reply) {
				p.Report(model.Fault{
					Subject: e.String(), Impact: finding.Risk, Title: "the expectation " + titleOf(e) + " cannot be decided",
					Detail: []string{sentence(reply.Summary + ": " + strings.Join(reply.Unknowns, "; "))},
					Fix:    model.Fix{Advice: "Let eksaudit read what is missing, or suppress this if what it does read is enough."},
				})
			}
		}
	},
})

// unknownIfBlind records, and reports, that a failed read may be why an answer is unknown.
func (p *pass) unknownIfBlind(reply answer.Answer) bool {
	blind := reply.Verdict == answer.Unknown && len(p.Failures) > 0
	if blind {
		p.Unknowns = append(p.Unknowns, reply.Unknowns...)
	}
	return blind
}

func titleOf(e answered) string {
	return `"` + prose.OneLine(cmp.Or(e.Name, e.String())) + `"`
}

func sentence(text string) string {
	if text = prose.OneLine(text); !strings.HasSuffix(text, "?") {
		text += "."
	}
	return prose.Capital(text)
}
