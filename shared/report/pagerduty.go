package report

import (
	"cmp"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/finding"
)

const (
	// maxSummary is PagerDuty's limit. It counts characters, and this is kept in bytes.
	maxSummary = 1024
	// maxPageDetail keeps an event within PagerDuty's 512 KB even if JSON escapes every byte of every detail.
	maxPageDetail = 8 << 10
)

// PagerDutyEvent is an event of PagerDuty's Events API v2, without its routing key.
type PagerDutyEvent struct {
	Action   string           `json:"event_action"`
	DedupKey string           `json:"dedup_key"`
	Client   string           `json:"client,omitempty"`
	Payload  pagerDutyPayload `json:"payload,omitzero"`
}

type pagerDutyPayload struct {
	Summary   string           `json:"summary"`
	Source    string           `json:"source"`
	Severity  string           `json:"severity"`
	Timestamp string           `json:"timestamp"`
	Component string           `json:"component"`
	Group     string           `json:"group"`
	Class     string           `json:"class"`
	Details   pagerDutyDetails `json:"custom_details"`
}

type pagerDutyDetails struct {
	Cause      string `json:"cause,omitempty"`
	Affects    string `json:"affects,omitempty"`
	Change     string `json:"change,omitempty"`
	FailedCall string `json:"failed_call,omitempty"`
	Fix        string `json:"fix,omitempty"`
	Unseen     string `json:"unseen,omitempty"`
	Resources  string `json:"resources,omitempty"`
	Impact     string `json:"impact"`
	AfterFix   string `json:"after_the_fix"`
}

var pagerDutySeverities = map[finding.Severity]string{
	finding.Critical: "critical", finding.High: "error", finding.Medium: "warning", finding.Low: "info",
}

// PagerDuty triggers or resolves the alert whose key is the finding's id.
func PagerDuty(cluster finding.Cluster, update finding.Update) PagerDutyEvent {
	if update.Closed() {
		return PagerDutyEvent{Action: "resolve", DedupKey: update.ID}
	}
	v := viewOf(update.Finding, "", time.Time{})
	detail := func(lines ...string) string {
		return wholeLines(lists.Filter(lines, func(line string) bool { return line != "" }), maxPageDetail)
	}
	return PagerDutyEvent{Action: "trigger", DedupKey: update.ID, Client: product, Payload: pagerDutyPayload{
		Summary:   clip(oneLine(headline(update)+" "+accountLabel(cluster)+": "+update.Title), maxSummary),
		Source:    plain(cluster.ARN),
		Severity:  cmp.Or(pagerDutySeverities[update.Severity], "error"),
		Timestamp: update.OpenedAt.UTC().Format(time.RFC3339),
		Component: plain(cluster.Name),
		Group:     plain(cluster.Account + "/" + cluster.Region),
		Class:     plain(update.Check),
		Details: pagerDutyDetails{
			Cause:      detail(oneLine(v.Cause)),
			Affects:    detail(lists.Map(update.Affects, oneLine)...),
			Change:     detail(v.Calls...),
			FailedCall: detail(v.Failure, v.Answer),
			Fix:        detail(append(fixLines(update.Finding), v.Verified)...),
			Unseen:     detail(oneLine(update.Unseen)),
			Resources:  detail(lists.Map(allNamed(update.Resources, update.Names), oneLine)...),
			Impact:     plain(string(update.Impact)),
			AfterFix:   plain(shellescape.QuoteCommand([]string{"eksaudit", "audit", "--cluster", cluster.Name})),
		},
	}}
}
