package realkube

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"

	"github.com/eksaudit/eksaudit/internal/aws/kubeapi"
	"github.com/eksaudit/eksaudit/internal/testing/fakekube"
)

const definition = `{
	"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "%[1]s.%[2]s"},
	"spec": {"group": %[2]q, "scope": %[5]q, "names": {"plural": %[1]q, "singular": "one", "kind": %[4]q}, "versions": [{"name": %[3]q, "served": true, "storage": true,
		"schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}`

// Apply creates the objects with their status, and first any namespace or custom resource that they need.
func (s *Server) Apply(manifests ...string) {
	s.t.Helper()
	for _, object := range fakekube.Objects(s.t, manifests...) {
		namespace := object.Metadata.Namespace
		if namespace != "" {
			s.Send(s.admin, http.MethodPost, "/api/v1/namespaces", fmt.Appendf(nil, `{"metadata": {"name": %q}}`, namespace)) // most exist already
		}
		s.define(object)
		status, answer := s.Send(s.admin, http.MethodPost, object.Path(namespace), object.JSON)
		if status == http.StatusCreated && object.Status != nil {
			status, answer = s.Send(s.admin, http.MethodPatch, path.Join(object.Path(namespace), object.Metadata.Name, "status"), fmt.Appendf(nil, `{"status": %s}`, object.Status))
		}
		if status != http.StatusCreated && status != http.StatusOK {
			s.t.Fatalf("HTTP %d for %s %s: %s", status, object.Kind, object.Metadata.Name, answer)
		}
	}
}

func (s *Server) define(object fakekube.Object) {
	served := func() bool {
		status, _ := s.Send(s.admin, http.MethodGet, object.Path("")+"?limit=1", nil)
		return status == http.StatusOK
	}
	if served() {
		return
	}
	group, version, _ := strings.Cut(object.APIVersion, "/")
	scope := "Namespaced"
	if object.Metadata.Namespace == "" {
		scope = "Cluster"
	}
	// It is refused where the manifests brought a definition that is not served yet.
	s.Send(s.admin, http.MethodPost, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
		fmt.Appendf(nil, definition, path.Base(object.Path("")), group, version, object.Kind, scope))
	s.Await(object.Kind+" to be served", served)
}

// Send makes one request. The status is 0 where nothing answers.
func (s *Server) Send(as kubeapi.Connection, method, path string, body []byte) (status int, answer string) {
	client, _, err := as.Client(patience)
	if err != nil {
		return 0, err.Error()
	}
	defer client.CloseIdleConnections()
	request, err := http.NewRequestWithContext(s.t.Context(), method, as.Endpoint+path, bytes.NewReader(body))
	s.check(err)
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	text, err := io.ReadAll(response.Body)
	s.check(err)
	s.check(response.Body.Close())
	return response.StatusCode, string(text)
}
