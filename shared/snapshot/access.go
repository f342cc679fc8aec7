package snapshot

import "time"

// AuthMode says where the cluster looks up who may call it.
type AuthMode string

// The authentication modes.
const (
	AuthConfigMap AuthMode = "CONFIG_MAP"
	AuthBoth      AuthMode = "API_AND_CONFIG_MAP"
	AuthAPI       AuthMode = "API"
)

// Access is who may call the Kubernetes API. A source that the mode does not use is empty or absent.
type Access struct {
	Entries List[AccessEntry] `json:"entries,omitzero"`
	AWSAuth Fact[AWSAuth]     `json:"awsAuth,omitzero"`
}

// AccessEntry is an access entry.
type AccessEntry struct {
	PrincipalARN string    `json:"principalArn"`
	Type         string    `json:"type"`
	CreatedAt    time.Time `json:"createdAt"`
	Username     string    `json:"username,omitempty"`
	Groups       []string  `json:"groups,omitempty"`
	// Policies are read only for STANDARD entries.
	Policies List[AccessPolicy] `json:"policies,omitzero"`
}

// AccessPolicy is an access policy that is associated with an entry.
type AccessPolicy struct {
	Name        string `json:"name"`
	ClusterWide bool   `json:"clusterWide,omitempty"`
	// Namespaces are those that it is confined to, with commas between. An older snapshot has none.
	Namespaces string `json:"namespaces,omitempty"`
}

// AWSAuth is the aws-auth ConfigMap, with its items in order. A key that does not parse has none.
type AWSAuth struct {
	Roles    []Mapping     `json:"roles,omitempty"`
	Users    []Mapping     `json:"users,omitempty"`
	Accounts []string      `json:"accounts,omitempty"`
	Errors   []SyntaxError `json:"errors,omitempty"`
}

// Mapping is one item of mapRoles or mapUsers.
type Mapping struct {
	ARN      string   `json:"arn"`
	Username string   `json:"username,omitempty"`
	Groups   []string `json:"groups,omitempty"`
}

// SyntaxError is why one key of aws-auth does not parse.
type SyntaxError struct {
	Key     string `json:"key"`
	Message string `json:"message"`
}
