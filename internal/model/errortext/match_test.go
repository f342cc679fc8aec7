package errortext

import (
	"slices"
	"strings"
	"testing"

	"github.com/eksaudit/eksaudit/internal/model/lists"
)

func TestAnErrorIsFoundHoweverItIsPasted(t *testing.T) {
	const plain = "AccessDenied: Not authorized to perform sts:AssumeRoleWithWebIdentity"
	want := idsFor(plain)
	if want[0] != "identity.service-account-trust" {
		t.Fatal(want)
	}
	for name, text := range map[string]string{
		"Terraform's box, in colour": "\x1b[31m╷\x1b[0m\n\x1b[31m│\x1b[0m \x1b[1mError: \x1b[0mAccessDenied: Not authorized to\n\x1b[31m│\x1b[0m perform sts:AssumeRoleWithWebIdentity\n╵",
		"a CI log from Windows":      "2026-03-02T14:00:01.1234567Z │ AccessDenied: Not authorized\r\n2026-03-02T14:00:01.1234568Z │ to perform sts:AssumeRoleWithWebIdentity\r\n",
		"a wrap inside a word":       "AccessDenied: Not authorized to perform sts:AssumeRoleWi\nthWebIdentity",
		"JSON":                       `{"error":"AccessDenied: Not authorized\n\tto perform \"sts:AssumeRoleWithWebIdentity\""}`,
		"capitals":                   strings.ToUpper(plain),
	} {
		if got := idsFor(text); !slices.Equal(got, want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestACauseOutranksItsSymptom(t *testing.T) {
	for text, want := range map[string]string{
		`failed calling webhook "x": Post "https://x.svc:443/": no endpoints available for service "x"`:        "network.webhook-service",
		`failed calling webhook "x": dial tcp 10.0.1.5:9443: i/o timeout`:                                      "network.webhook",
		"NodeCreationFailure: Unhealthy nodes in the kubernetes cluster":                                       "network.no-cni",
		"is not authorized to perform: ec2:RunInstances with an explicit deny in a service control policy":     "iam.scp",
		`pods is forbidden: User "system:serviceaccount:ci:runner" cannot list resource "pods"`:                "",
		"dial tcp 10.0.1.5:8443: i/o timeout":                                                                  "",
		"Failed to resolve reference" + strings.Repeat(" another line", 100) + " fs-1.efs.eu-west-1.amazonaws": "",
	} {
		if got := append(idsFor(text), "")[0]; got != want {
			t.Errorf("%.80s: got %q, want %q", text, got, want)
		}
	}
}

func TestQuestions(t *testing.T) {
	const session = "arn:aws:sts::111122223333:assumed-role/app/pod-1"
	for text, want := range map[string]string{
		"User: " + session + " is not authorized to\n│ perform: s3:GetObject on resource: \\\"arn:aws:s3:::b/k\\\" because": "can --as arn:aws:iam::111122223333:role/app --action s3:GetObject --resource arn:aws:s3:::b/k",
		"User: " + session + " is not authorized to perform: ec2:DescribeVpcs":                                              "can --as arn:aws:iam::111122223333:role/app --action ec2:DescribeVpcs",

		"dial tcp 10.0.5.4:5432: i/o timeout, and dial tcp 10.0.5.4:5432: i/o timeout":    "reach --from nodes --to 10.0.5.4 --port 5432",
		`connection to server at "db" (10.0.5.4), port 5432 failed: Connection timed out`: "reach --from nodes --to 10.0.5.4 --port 5432",
		"Failed to connect to 10.0.5.4 port 443 after 9000 ms: Connection timed out":      "reach --from nodes --to 10.0.5.4 --port 443",
		"Error: connect ETIMEDOUT 10.0.5.4:6379":                                          "reach --from nodes --to 10.0.5.4 --port 6379",
		"dial tcp 10.0.1.23:10250: i/o timeout":                                           "reach --from control-plane --to 10.0.1.23 --port 10250",
		"dial tcp 172.20.0.1:443: i/o timeout":                                            "reach --from nodes --to control-plane --port 443",
		"read udp 10.0.1.9:41234->172.20.0.10:53: i/o timeout":                            "reach --from nodes --to nodes --port 53 --protocol udp",
		"dial tcp 169.254.170.23:80: i/o timeout":                                         "",
		"Unable to connect to the server: dial tcp 10.0.1.4:443: i/o timeout":             "",

		"error: You must be logged in to the server (Unauthorized)": "access --principal " + Caller,
		`pods is forbidden: User "` + session + `" cannot list`:     "access --principal " + session,
		"pulling from the registry: 401 Unauthorized":               "",
	} {
		if got := strings.Join(lists.Map(Questions(text), func(q Question) string { return strings.Join(q, " ") }), "; "); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
