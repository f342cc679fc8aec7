package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/testing/fakeaws"
	"github.com/eksaudit/eksaudit/internal/testing/fakepagerduty"
	"github.com/eksaudit/eksaudit/internal/testing/process"
	"github.com/eksaudit/eksaudit/internal/testing/stock"
)

// The samples in events/samples are from this account and region.
const (
	accountID = stock.Account
	home      = stock.Region
	iamRegion = "us-east-1"
	// secondRegion is audited too.
	secondRegion = "ap-south-1"
)

// tester is the access key of the test's own clients. Each function's key is its name.
const tester = "tester"

var signature = regexp.MustCompile(`Credential=([^/]+)/\d+/([^/]+)/([^/]+)/aws4_request`)

// missingFromMoto are constructed answers to the reads that moto lacks.
var missingFromMoto = map[string]string{
	"ec2:GetEbsDefaultKmsKeyId":         "<GetEbsDefaultKmsKeyIdResponse><kmsKeyId>alias/aws/ebs</kmsKeyId></GetEbsDefaultKmsKeyIdResponse>",
	"ecr:DescribePullThroughCacheRules": `{"pullThroughCacheRules": [{"ecrRepositoryPrefix": "quay", "upstreamRegistryUrl": "quay.io"}]}`,
}

// cloud is the one endpoint that everything talks to: moto, with EKS served from snapshots. It
// records each function's calls, and checks the messages that moto would accept whatever they held.
type cloud struct {
	url    string
	moto   server
	toMoto http.Handler
	eks    *fakeaws.EKS
	// pager takes the key that pagerSecret holds.
	pager       *fakepagerduty.Server
	pagerSecret string

	mu         sync.Mutex
	calls      map[call]bool
	validator  validator
	withoutHub bool
	// history is the records that CloudTrail has delivered.
	history [][]byte
	// updateError is EKS's answer to an UpdateClusterConfig, whose record goes to updateRecords.
	updateError   string
	updateRecords chan []byte
}

func startCloud(t *testing.T) *cloud {
	address := process.FreeAddress(t).String()
	_, port, _ := net.SplitHostPort(address)
	c := &cloud{
		eks: fakeaws.NewEKS(), pager: fakepagerduty.Start(t), calls: map[call]bool{}, validator: newValidator(t), updateRecords: make(chan []byte, 1),
		toMoto: httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address}),
	}
	c.moto = server{process.Start(t, "moto", []string{
		"HOME=" + t.TempDir(), "AWS_EC2_METADATA_DISABLED=true", "PYTHONWARNINGS=ignore",
		"MOTO_ACCOUNT_ID=" + accountID, "MOTO_IAM_LOAD_MANAGED_POLICIES=true",
		"VALIDATE_LAMBDA_S3=false", // The binaries are run from the assembly, and never uploaded.
	}, tool(t, "python/bin/python"), "testdata/serve_moto.py", port), address}
	proxy := httptest.NewServer(c)
	t.Cleanup(proxy.Close)
	c.url = proxy.URL
	return c
}

func (c *cloud) config(region string) aws.Config {
	return aws.Config{Region: region, BaseEndpoint: &c.url, Credentials: credentials.NewStaticCredentialsProvider(tester, "secret", "")}
}

// environment points a program at the cloud, and at nothing else.
func (c *cloud) environment(t *testing.T, accessKey string) []string {
	return []string{
		"HOME=" + t.TempDir(), "AWS_REGION=" + home, "AWS_ENDPOINT_URL=" + c.url, "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=" + accessKey, "AWS_SECRET_ACCESS_KEY=secret", deployment.EnvPagerDutyURL + "=" + c.pager.URL,
	}
}

func (c *cloud) switchSecurityHub(on bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.withoutHub = !on
}

func (c *cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	signed := signature.FindStringSubmatch(r.Header.Get("Authorization"))
	body, err := io.ReadAll(r.Body)
	if signed == nil || err != nil {
		http.Error(w, "unsigned or cut short", http.StatusBadRequest)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	req := request{caller: signed[1], region: signed[2], service: signed[3], http: r, body: body}

	c.mu.Lock()
	defer c.mu.Unlock()
	var action string
	if req.service == "eks" {
		action = c.serveEKS(w, r)
	} else {
		action = req.action()
		c.serveOther(w, req, action)
	}
	if req.caller != tester {
		for _, resource := range req.resources(action) {
			c.calls[call{req.caller, action, resource}] = true
		}
	}
}

// serveEKS learns the action from the fake, since a REST call does not name it.
func (c *cloud) serveEKS(w http.ResponseWriter, r *http.Request) string {
	if strings.HasSuffix(r.URL.Path, "/update-config") {
		c.refuseUpdate(w, r)
		return "eks:UpdateClusterConfig"
	}
	before := c.eks.Calls()
	c.eks.ServeHTTP(w, r)
	for action, count := range c.eks.Calls() {
		if count > before[action] {
			return action
		}
	}
	return "eks:" + r.Method + " " + r.URL.Path
}

func (c *cloud) serveOther(w http.ResponseWriter, req request, action string) {
	switch {
	case missingFromMoto[action] != "":
		fmt.Fprint(w, missingFromMoto[action])
		return
	case action == "cloudtrail:LookupEvents":
		c.serveHistory(w, req.region)
		return
	case action == "sns:GetTopicAttributes": // moto always counts none
		fmt.Fprint(w, `<GetTopicAttributesResponse><GetTopicAttributesResult><Attributes>
			<entry><key>SubscriptionsConfirmed</key><value>1</value></entry></Attributes></GetTopicAttributesResult></GetTopicAttributesResponse>`)
		return
	case action == importFindings && c.withoutHub:
		w.Header().Set("X-Amzn-Errortype", "InvalidAccessException")
		http.Error(w, `{"Message": "The account is not subscribed to Security Hub."}`, http.StatusUnauthorized)
		return
	case action == importFindings:
		c.validator.findings(req.region, req.body)
	case action == "sns:Publish":
		c.validator.publication(req.form())
	}
	c.toMoto.ServeHTTP(w, req.http)
}
