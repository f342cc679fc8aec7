// Package realkube runs kube-apiserver and etcd on loopback for the length of a test.
package realkube

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/eksaudit/eksaudit/internal/aws/kubeapi"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/testing/process"
)

// patience bounds every wait. Nothing takes nearly this long unless it is stuck.
const patience = 5 * time.Minute

// Server has no controller and no kubelet, so its objects stay as they are applied.
type Server struct {
	// Auditor is in the group that eksaudit's access entry gives, and in no other.
	Auditor kubeapi.Connection

	t     testing.TB
	admin kubeapi.Connection
	api   *process.Server
}

// Start skips the test where the programs cannot be installed.
func Start(t testing.TB) *Server {
	t.Helper()
	programs, folder := findPrograms(t), t.TempDir()
	s := &Server{t: t}
	adminToken, auditorToken := rand.Text(), rand.Text()
	tokens, key := filepath.Join(folder, "tokens.csv"), filepath.Join(folder, "accounts.key")
	s.check(os.WriteFile(tokens, fmt.Appendf(nil, "%s,admin,1,system:masters\n%s,auditor,2,%s\n", adminToken, auditorToken, deployment.KubernetesGroup), 0o600))
	signer, err := rsa.GenerateKey(rand.Reader, 2048)
	s.check(err)
	s.check(os.WriteFile(key, pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(signer)}), 0o600))

	store, peers, address := "http://"+process.FreeAddress(t).String(), "http://"+process.FreeAddress(t).String(), process.FreeAddress(t)
	process.Start(t, "etcd", nil, filepath.Join(programs, "etcd"), "--data-dir", filepath.Join(folder, "etcd"), "--listen-client-urls", store, "--advertise-client-urls", store,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default="+peers)
	s.api = process.Start(t, "kube-apiserver", nil, filepath.Join(programs, "kube-apiserver"),
		"--etcd-servers", store, "--cert-dir", folder, "--secure-port", fmt.Sprint(address.Port()),
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=127.1.0.0/16",
		"--authorization-mode=RBAC", "--token-auth-file", tokens, "--allow-privileged",
		"--service-account-issuer=https://127.0.0.1", "--service-account-key-file", key, "--service-account-signing-key-file", key,
		// No pod runs, so the server must call no webhook and expect no controller's work.
		"--disable-admission-plugins=MutatingAdmissionWebhook,ValidatingAdmissionWebhook,ServiceAccount,TaintNodesByCondition,DefaultTolerationSeconds")
	s.Await("the API server to be ready", func() bool {
		certificates, _ := os.ReadFile(filepath.Join(folder, "apiserver.crt")) // it appears as the server starts
		s.admin = kubeapi.Connection{Endpoint: "https://" + address.String(), CertificateAuthority: base64.StdEncoding.EncodeToString(certificates), Token: adminToken}
		status, _ := s.Send(s.admin, http.MethodGet, "/readyz", nil)
		return status == http.StatusOK
	})
	s.Auditor = s.admin
	s.Auditor.Token = auditorToken
	return s
}

func findPrograms(t testing.TB) string {
	t.Helper()
	tools := os.Getenv("EKSAUDIT_TOOLS")
	if tools == "" {
		t.Skip("needs kube-apiserver and etcd; make test installs them and sets EKSAUDIT_TOOLS")
	}
	programs := filepath.Join(tools, "kubernetes/bin")
	if _, missing := os.Stat(programs); missing != nil {
		if _, err := exec.LookPath("micromamba"); err != nil {
			t.Skip("needs kube-apiserver and etcd: install micromamba, with which make gets them from conda-forge")
		}
		t.Fatalf("%v; make test-tools installs it", missing)
	}
	return programs
}

// Await polls until done is true.
func (s *Server) Await(what string, done func() bool) {
	s.t.Helper()
	s.api.Await(s.t, what, patience, done)
}

func (s *Server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
