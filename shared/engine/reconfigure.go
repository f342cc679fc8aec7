package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/shared/checks"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// CheckSettings are the part of the configuration that decides what the checks find in one cluster.
type CheckSettings struct {
	Posture    bool `json:"posture"`
	AWSAuth    bool `json:"awsAuth"`
	Kubernetes bool `json:"kubernetes,omitempty"`
	SCPs       bool `json:"scps,omitempty"`
	// Hints have no AWSAuth or Kubernetes of their own.
	Hints config.Cluster `json:"hints,omitzero"`
}

func checkSettings(settings config.Config, cluster string) CheckSettings {
	hints := settings.Clusters[cluster]
	hints.AWSAuth, hints.Kubernetes = nil, nil
	if len(hints.WebhookPorts) == 0 {
		hints.WebhookPorts = nil // as it comes back from the table
	}
	return CheckSettings{Posture: settings.Posture, AWSAuth: settings.ReadsAWSAuth(cluster), Kubernetes: settings.ReadsKubernetes(cluster), SCPs: settings.SCPs, Hints: hints}
}

// changedKeys names the keys of eksaudit.yaml in which the two differ.
func (s CheckSettings) changedKeys(other CheckSettings, cluster string) (keys []string) {
	if s.Posture != other.Posture {
		keys = append(keys, "posture")
	}
	if s.AWSAuth != other.AWSAuth {
		keys = append(keys, "awsAuth")
	}
	if s.Kubernetes != other.Kubernetes {
		keys = append(keys, "kubernetes")
	}
	if s.SCPs != other.SCPs {
		keys = append(keys, "scps")
	}
	for field, value := range reflect.ValueOf(s.Hints).Fields() {
		if !reflect.DeepEqual(value.Interface(), reflect.ValueOf(other.Hints).FieldByIndex(field.Index).Interface()) {
			keys = append(keys, "clusters."+cluster+"."+field.Tag.Get("yaml"))
		}
	}
	return keys
}

// configHasher gives, for a cluster's name, a hash of all the settings that bear on its record.
func configHasher(settings config.Config) func(cluster string) string {
	settings.Notify.Emails = nil
	// A suppression for one cluster must not bring an audit of every other.
	suppressions := map[string][]config.Suppression{}
	for _, s := range settings.Suppress {
		suppressions[s.Cluster] = append(suppressions[s.Cluster], s)
	}
	shared := sha256.Sum256(fmt.Appendf(nil, "%#v %#v %d", settings.Notify, suppressions[""], settings.Timers.FullAudit))
	return func(cluster string) string {
		own, _ := json.Marshal(checkSettings(settings, cluster)) // Booleans, numbers and strings always encode.
		sum := sha256.Sum256(fmt.Appendf(own, "%#v %x", suppressions[cluster], shared))
		return hex.EncodeToString(sum[:8])
	}
}

// checkedWith reports whether the last audit had these settings.
func (r Record) checkedWith(settings CheckSettings) bool {
	return r.Settings != nil && len(r.Settings.changedKeys(settings, "")) == 0
}

// adopt makes the settings the record's, and notes under which its open findings were last seen.
func (r *Record) adopt(settings CheckSettings) {
	// The first release did not store them. The defaults are what a user most likely comes from.
	before := CheckSettings{Posture: true, AWSAuth: settings.AWSAuth}
	if r.Settings != nil {
		before = *r.Settings
	}
	seenWith := map[string]CheckSettings{}
	for id, entry := range r.Ledger.Entries {
		last, noted := r.SeenWith[id]
		if !noted {
			last = before
		}
		if entry.Open() && len(last.changedKeys(settings, "")) > 0 {
			seenWith[id] = last
		}
	}
	r.Settings, r.SeenWith = &settings, seenWith
}

func holds(result finding.Result, id string) bool {
	return slices.Contains(result.Folded, id) || slices.ContainsFunc(result.Findings, func(f finding.Finding) bool { return f.ID == id })
}

func isUnknown(result finding.Result, check string) bool {
	return slices.ContainsFunc(result.Unknown, func(unknown finding.Unknown) bool { return unknown.Check == check })
}

// hiddenByConfig gives, for each open finding that the result lacks only because the settings changed,
// a sentence that names them. It runs the checks again as they were, so a repair is still a repair.
func (r *Record) hiddenByConfig(in checks.Input, result finding.Result) map[string]string {
	maps.DeleteFunc(r.SeenWith, func(id string, _ CheckSettings) bool { return holds(result, id) })
	reasons, reruns := map[string]string{}, map[string]finding.Result{}
	for id, former := range r.SeenWith {
		key, found := fmt.Sprint(former), r.Ledger.Entries[id].Finding
		if _, ran := reruns[key]; !ran {
			reruns[key] = checks.Run(former.applyTo(in))
		}
		wouldRemain := holds(reruns[key], id) || isUnknown(reruns[key], found.Check) && !isUnknown(result, found.Check) && former.AWSAuth == r.Settings.AWSAuth
		// Any check may have gone by the objects, and they cannot be read again as they were.
		unread := former.Kubernetes && !r.Settings.Kubernetes || former.SCPs && !r.Settings.SCPs && (found.Blindness() || restsOn(found, events.KindSCP))
		if wouldRemain || unread || former.AWSAuth && !r.Settings.AWSAuth && needsAWSAuth(found, result) {
			reasons[id] = "The deployment changed " + strings.Join(former.changedKeys(*r.Settings, r.Status.Cluster.Name), ", ") + "."
		}
	}
	return reasons
}

func (s CheckSettings) applyTo(in checks.Input) checks.Input {
	taken := *in.Snapshot
	if !s.AWSAuth && taken.Access.AWSAuth.State == snapshot.Present {
		taken.Access.AWSAuth = snapshot.Unread[snapshot.AWSAuth]("awsAuth was off")
	}
	if !s.Kubernetes {
		taken.Kubernetes = snapshot.Fact[snapshot.Kubernetes]{}
	}
	in.Snapshot = &taken
	in.Config.Posture, in.Config.AWSAuth = s.Posture, s.AWSAuth
	in.Config.Clusters = map[string]config.Cluster{taken.Cluster.Name: s.Hints}
	return in
}

// needsAWSAuth reports whether only reading aws-auth could show that the finding is fixed.
func needsAWSAuth(found finding.Finding, result finding.Result) bool {
	if found.Blindness() {
		return slices.Contains(found.Affects, snapshot.AWSAuthCall)
	}
	return isUnknown(result, found.Check) && restsOn(found, events.KindAWSAuth)
}

func restsOn(found finding.Finding, kind events.Kind) bool {
	return slices.ContainsFunc(checks.All(), func(check checks.Check) bool { return check.ID == found.Check && slices.Contains(check.RestsOn, kind) })
}
