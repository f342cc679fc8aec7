// Package suppression describes the suppressions that people add to a deployment's table.
package suppression

import (
	"slices"
	"time"

	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/finding"
)

// Stored is a suppression, and who added and ended it. Each of them is a caller's ARN.
type Stored struct {
	ID string `json:"id,omitempty"`
	config.Suppression
	AddedBy string    `json:"addedBy,omitempty"`
	AddedAt time.Time `json:"addedAt,omitzero"`
	// EndedBy and EndedAt are set if somebody ended it before its last day was over.
	EndedBy string    `json:"endedBy,omitempty"`
	EndedAt time.Time `json:"endedAt,omitzero"`
}

// Active reports whether it has neither run out nor been ended.
func (s Stored) Active(now time.Time) bool { return s.EndedAt.IsZero() && !s.Ended(now) }

// Silences reports whether it is the one behind f.Suppression.
func (s Stored) Silences(cluster finding.Cluster, f finding.Finding, now time.Time) bool {
	return f.Suppression != nil && f.Suppression.Reason == s.Reason && s.Active(now) && s.Matches(cluster, f)
}

// Apply adds to the settings those that nobody has ended. It reads no clock, so that every function
// comes to the same settings.
func Apply(settings config.Config, all []Stored) config.Config {
	settings.Suppress = slices.Clip(settings.Suppress)
	for _, stored := range all {
		if stored.EndedAt.IsZero() {
			settings.Suppress = append(settings.Suppress, stored.Suppression)
		}
	}
	return settings
}
