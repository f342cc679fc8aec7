package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	"github.com/eksaudit/eksaudit/shared/config"
)

// maxHop ends a chain of audits that nudge themselves before Lambda, which stops a loop at about 16
// invocations, does. The sweep takes over from there.
const maxHop = 12

// maxRequest bounds an id that the record keeps.
const maxRequest = 64

// Nudge asks for a cluster to be audited. Its JSON is the body of the queue's message.
type Nudge struct {
	Cluster ClusterKey `json:"cluster"`
	SentAt  time.Time  `json:"sentAt"`
	// Bucket is the start of the span of Timers.Bucket in which it was sent.
	Bucket time.Time `json:"bucket"`
	// Hop counts the audits that led to it.
	Hop int `json:"hop,omitempty"`
	// DeliverOnly asks for the pending updates to be sent, without a scan of the cluster.
	DeliverOnly bool `json:"deliverOnly,omitempty"`
	// Request is the random id of a person's nudge. No other nudge stands in for it, and its scan is never postponed.
	Request string `json:"request,omitempty"`
}

func newNudge(cluster ClusterKey, now time.Time, timers config.Timers) Nudge {
	return Nudge{Cluster: cluster, SentAt: now, Bucket: now.Truncate(timers.Bucket)}
}

// ID is the same for nudges that can stand in for each other. The queue's delay exceeds the bucket,
// so the one that survives runs after every change that it absorbed.
func (n Nudge) ID() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %d %t%s", n.Cluster, n.Bucket.UnixMilli(), n.Hop, n.DeliverOnly, n.Request))
	return hex.EncodeToString(sum[:])
}

// obsolete reports whether the scan that it asks for was made while it waited in a backlog, and no other
// is due. Each sweep nudges a waiting cluster again, so a backlog would otherwise feed itself.
func (n Nudge) obsolete(status Status, now time.Time, timers config.Timers) bool {
	return !n.SentAt.IsZero() && status.LookDue.After(now) && !status.LookedAt.Before(n.SentAt.Add(timers.Delay))
}

func parseNudge(body []byte) (Nudge, error) {
	var nudge Nudge
	if err := json.Unmarshal(body, &nudge); err != nil {
		return Nudge{}, err
	}
	if !nudge.Cluster.valid() && nudge.Cluster != digestKey || nudge.Hop < 0 {
		return Nudge{}, fmt.Errorf("cluster %.140q or hop %d is not valid", nudge.Cluster, nudge.Hop)
	}
	if len(nudge.Request) > maxRequest {
		return Nudge{}, fmt.Errorf("the request's id has %d bytes", len(nudge.Request))
	}
	return nudge, nil
}
