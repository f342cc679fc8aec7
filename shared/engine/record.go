package engine

import (
	"regexp"
	"strings"
	"time"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/ledger"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// ClusterKey names a cluster within the account. A recreated cluster has the same key.
type ClusterKey struct {
	Region string `json:"region"`
	Name   string `json:"name"`
}

// ParseClusterKey undoes String.
func ParseClusterKey(key string) ClusterKey {
	region, name, _ := strings.Cut(key, "/")
	return ClusterKey{Region: region, Name: name}
}

func (k ClusterKey) String() string { return k.Region + "/" + k.Name }

// The name is as EKS allows it, and the whole fits the 128 characters of a message group's id.
var validKey = regexp.MustCompile(`^[a-z0-9-]{1,27}/[0-9A-Za-z][\w-]{0,99}$`)

func (k ClusterKey) valid() bool { return validKey.MatchString(k.String()) }

// Status is the part of a Record that the sweep reads.
type Status struct {
	Cluster ClusterKey `json:"cluster"`
	// LookedAt is when the cluster was last read, or found unreadable or gone.
	LookedAt time.Time `json:"lookedAt,omitzero"`
	// CompleteAt is the last scan at which no read failed.
	CompleteAt time.Time `json:"completeAt,omitzero"`
	// LookDue is when to scan again though no event asks for it. It is zero once the cluster is gone.
	LookDue time.Time `json:"lookDue,omitzero"`
	// DeliveryDue is when to retry the pending updates. It is zero if there are none.
	DeliveryDue time.Time `json:"deliveryDue,omitzero"`
	// FailingSince is when a sink that is still failing began to.
	FailingSince time.Time `json:"failingSince,omitzero"`
	// RefusedSince is when Security Hub began to answer finding.ErrRefused, and Refusal its latest error.
	RefusedSince time.Time `json:"refusedSince,omitzero"`
	Refusal      string    `json:"refusal,omitempty"`
	// ConfigHash stands for the settings with which the record was saved, so that the sweep sees a change.
	ConfigHash string `json:"configHash,omitempty"`
}

func (s Status) gone() bool { return s.LookDue.IsZero() }

// Record is all that is remembered of one cluster.
type Record struct {
	// Version counts the saves.
	Version   int64         `json:"-"`
	Status    Status        `json:"status"`
	Ledger    ledger.Record `json:"ledger"`
	Footprint Footprint     `json:"footprint"`
	// Remembered are the changes that matter for longer than their journal is read, oldest first.
	Remembered []events.Change `json:"remembered,omitempty"`
	// LookAgain is set when the last scan left something that only another can settle.
	LookAgain bool `json:"lookAgain,omitempty"`
	// AWSAuthCause is why the last scan could not read aws-auth. Older releases did not store it.
	AWSAuthCause snapshot.AWSAuthCause `json:"awsAuthCause,omitempty"`
	// Transitions gives when each snapshot.Transition that is still under way was first seen.
	Transitions map[string]time.Time `json:"transitions,omitempty"`
	// Settings are those of the last audit. SeenWith gives, by id, those under which an open finding
	// was last seen, where they differ.
	Settings *CheckSettings           `json:"settings,omitempty"`
	SeenWith map[string]CheckSettings `json:"seenWith,omitempty"`
	// Requests are the latest Nudge.Request ids that have had their scan, newest first.
	Requests []string `json:"requests,omitempty"`
	// Closed are the findings that closed in the minutes up to the last scan, newest first.
	Closed []finding.Closed `json:"closed,omitempty"`
}
