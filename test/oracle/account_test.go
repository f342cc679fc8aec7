package oracle

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/eksaudit/eksaudit/internal/testing/process"
	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// account is an emulated AWS account: moto, with EKS served by a stand-in.
type account struct {
	moto *url.URL
	eks  *eksService
}

func startMoto(t *testing.T, tools tools) *process.Server {
	return process.Start(t, "moto", []string{
		"HOME=" + t.TempDir(), "AWS_EC2_METADATA_DISABLED=true", "PYTHONWARNINGS=ignore",
		"MOTO_ACCOUNT_ID=" + stock.Account, "MOTO_IAM_LOAD_MANAGED_POLICIES=true", "MOTO_EC2_LOAD_DEFAULT_AMIS=false",
	}, tools.python, "testdata/serve_moto.py")
}

// newAccount has only the service-linked roles, which no plan makes.
func newAccount(t *testing.T, moto *process.Server) *account {
	a := accountAt(printed(t, moto, `port=(\d+)\n`), newEKSState())
	for name, service := range map[string]string{
		snapshot.LinkedRoleEKS: "eks", snapshot.LinkedRoleNodeGroups: "eks-nodegroup",
		snapshot.LinkedRoleAutoScaling: "autoscaling", snapshot.LinkedRoleLoadBalancing: "elasticloadbalancing",
	} {
		must(iam.NewFromConfig(configFor(a.moto)).CreateRole(t.Context(), &iam.CreateRoleInput{
			RoleName: &name, Path: new("/aws-service-role/" + service + ".amazonaws.com/"),
			AssumeRolePolicyDocument: new(fmt.Sprintf(`{"Version": "2012-10-17", "Statement": [
				{"Effect": "Allow", "Principal": {"Service": "%s.amazonaws.com"}, "Action": "sts:AssumeRole"}]}`, service)),
		}))
	}
	return a
}

func accountAt(port string, state eksState) *account {
	moto := &url.URL{Scheme: "http", Host: "127.0.0.1:" + port}
	return &account{moto, newEKSService(state, ec2.NewFromConfig(configFor(moto)))}
}

func configFor(endpoint *url.URL) aws.Config {
	return aws.Config{Region: stock.Region, BaseEndpoint: new(endpoint.String()), Credentials: credentials.NewStaticCredentialsProvider("tester", "secret", "")}
}

// clone gives the test an account of its own to break. Forking moto takes no time, and keeps every id.
func (a *account) clone(t *testing.T) *account {
	response, err := http.Post(a.moto.JoinPath("fork").String(), "", nil)
	check(err)
	var child struct{ Port, PID int }
	check(json.NewDecoder(response.Body).Decode(&child))
	check(response.Body.Close())
	t.Cleanup(func() { check(must(os.FindProcess(child.PID)).Kill()) })
	return accountAt(fmt.Sprint(child.Port), a.eks.clone())
}

func (a *account) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.Contains(r.Header.Get("Authorization"), "/eks/aws4_request") {
		a.eks.ServeHTTP(w, r)
		return
	}
	if strings.HasSuffix(r.Header.Get("X-Amz-Target"), ".DescribePullThroughCacheRules") { // moto lacks it
		fmt.Fprint(w, `{"pullThroughCacheRules": []}`)
		return
	}
	httputil.NewSingleHostReverseProxy(a.moto).ServeHTTP(w, r)
}
