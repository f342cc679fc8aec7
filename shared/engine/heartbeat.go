package engine

import (
	"maps"
	"slices"
	"time"

	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/config"
)

// Heartbeat is what each sweep leaves for the CLI: that it ran, and how the deployment is configured.
type Heartbeat struct {
	At time.Time `json:"at"`
	// Failures are what this sweep could not do.
	Failures []string `json:"failures,omitempty"`

	Regions          []string `json:"regions"`
	SweepSeconds     int      `json:"sweepSeconds"`
	FullAuditSeconds int      `json:"fullAuditSeconds"`
	SecurityHub      bool     `json:"securityHub"`
	// AWSAuth is the opt-in of every cluster that AWSAuthByCluster does not name.
	AWSAuth          bool                 `json:"awsAuth"`
	AWSAuthByCluster map[string]bool      `json:"awsAuthByCluster,omitempty"`
	Suppressions     []config.Suppression `json:"suppressions,omitempty"`
	// ConfiguredClusters are the names under clusters in the configuration.
	ConfiguredClusters []string `json:"configuredClusters,omitempty"`
	// Abridged is set when AWSAuthByCluster, Suppressions and ConfiguredClusters were too long to store, and are left out.
	Abridged bool `json:"abridged,omitempty"`
}

// Sweep is the schedule's period.
func (h Heartbeat) Sweep() time.Duration { return time.Duration(h.SweepSeconds) * time.Second }

// KnowsSuppressions reports whether Suppressions are all of the configuration's.
func (h Heartbeat) KnowsSuppressions() bool { return !h.At.IsZero() && !h.Abridged }

// ReadsAWSAuth reports whether the cluster is opted in to having aws-auth read.
func (h Heartbeat) ReadsAWSAuth(cluster string) bool {
	if own, named := h.AWSAuthByCluster[cluster]; named {
		return own
	}
	return h.AWSAuth
}

func (s *Sweeper) heartbeat(now time.Time, failures []error) Heartbeat {
	beat := Heartbeat{
		At: now, Failures: lists.Map(failures, error.Error), Regions: s.Regions,
		SweepSeconds: int(s.Timers.Sweep.Seconds()), FullAuditSeconds: int(s.Timers.FullAudit.Seconds()),
		SecurityHub: s.Deployed.Notify.SecurityHub, Suppressions: s.Deployed.Suppress,
		AWSAuth: s.Deployed.AWSAuth, AWSAuthByCluster: map[string]bool{},
		ConfiguredClusters: slices.Sorted(maps.Keys(s.Deployed.Clusters)),
	}
	for name, cluster := range s.Deployed.Clusters {
		if cluster.AWSAuth != nil {
			beat.AWSAuthByCluster[name] = *cluster.AWSAuth
		}
	}
	return beat
}
