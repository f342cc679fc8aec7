package finding

import "time"

// Closed is the end of a finding, without its detail, its fix and its evidence.
type Closed struct {
	ID         string     `json:"id"`
	Check      string     `json:"check"`
	Title      string     `json:"title"`
	Impact     Impact     `json:"impact"`
	Severity   Severity   `json:"severity"`
	OpenedAt   time.Time  `json:"openedAt"`
	ClosedAt   time.Time  `json:"closedAt"`
	Resolution Resolution `json:"resolution"`
	ResolvedBy string     `json:"resolvedBy,omitempty"`
}
