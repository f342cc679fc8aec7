package errortext

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model/accessdenied"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/ref"
)

// Question is a command that asks about what an error names, with its arguments.
type Question []string

// Caller stands, in a question, for the ARN of whoever runs it.
const Caller = "CALLER"

// mostQuestions of each kind leave the checks in view, where a long log names many addresses.
const mostQuestions = 3

// Questions lists those that a text raises.
func Questions(pasted string) []Question {
	text := clean(pasted)
	first := func(all []Question) []Question {
		return lists.First(lists.UniqueBy(all, func(q Question) string { return strings.Join(q, " ") }), mostQuestions)
	}
	return slices.Concat(first(denials(text)), first(timeouts(text)), first(signIns(text)))
}

var denial = regexp.MustCompile(`arn:([\w-]+):(?:sts|iam)::(\d{12}):(?:assumed-role/([\w+=,.@-]+)/\S+|role/([\w+=,.@/-]+)\S*) is not authorized to perform:? ([\w-]+:\w+)( on resource: \S+)?`)

func denials(text string) []Question {
	return lists.Map(denial.FindAllStringSubmatch(text, -1), func(found []string) Question {
		question := Question{"can", "--as", ref.IAM(found[1], found[2], "role/"+found[3]+found[4]), "--action", found[5]}
		if resource := accessdenied.Resource(found[6]); resource != "" {
			question = append(question, "--resource", resource)
		}
		return question
	})
}

const address = `(\d{1,3}(?:\.\d{1,3}){3}|\[[0-9a-f:]+\])`

// timeout has the forms of Go, libpq, curl, Java and Node.
var timeout = regexp.MustCompile(`(?i)` + address + `(?::|["')\],]* port )(\d{1,5})\b(?: after \d+ ms)?[^\d]{0,40}?(?:i/o timeout|timed out|timeout expired|timeout was reached)|` +
	`(?:ETIMEDOUT|timed out:?) \S*?` + address + `:(\d{1,5})\b`)

// The Services of the API server and of CoreDNS, in EKS's two default ranges. No interface has these addresses.
var (
	apiServices = []string{"172.20.0.1", "10.100.0.1"}
	dnsServices = []string{"172.20.0.10", "10.100.0.10"}
)

func timeouts(text string) (questions []Question) {
	for _, found := range timeout.FindAllStringSubmatch(text, -1) {
		to, port := strings.Trim(found[1]+found[3], "[]"), found[2]+found[4]
		if target, err := netip.ParseAddr(to); err != nil || !target.IsGlobalUnicast() {
			continue
		}
		question := Question{"reach", "--from", "nodes", "--to", to, "--port", port}
		switch {
		case slices.Contains(apiServices, to):
			question[4] = "control-plane"
		case slices.Contains(dnsServices, to):
			question[4] = "nodes"
		case strings.Contains(text, "Unable to connect to the server"):
			continue // kubectl's own machine made the call
		case port == "10250" && !strings.Contains(text, "scrape"), strings.Contains(text, "failed calling webhook"):
			question[2] = "control-plane"
		}
		if port == "53" {
			question = append(question, "--protocol", "udp")
		}
		questions = append(questions, question)
	}
	return questions
}

var (
	signIn    = regexp.MustCompile(`\bUnauthorized\b|must be logged in|provide credentials|is forbidden: User|access to Kubernetes objects`)
	notSignIn = regexp.MustCompile(`401:? Unauthorized|Unauthorized Exception|User "system:`)
	principal = regexp.MustCompile(`arn:[\w-]+:(?:sts|iam)::\d{12}:(?:assumed-role|role|user)/[\w+=,.@/-]*\w`)
	ofKubelet = regexp.MustCompile(`kubelet|register node`)
)

func signIns(text string) []Question {
	named := principal.FindAllString(text, -1)
	switch {
	case !signIn.MatchString(text) || notSignIn.MatchString(text):
		return nil
	case len(named) == 0 && ofKubelet.MatchString(text):
		return []Question{{"access"}}
	case len(named) == 0:
		named = []string{Caller}
	}
	return lists.Map(named, func(arn string) Question { return Question{"access", "--principal", arn} })
}
