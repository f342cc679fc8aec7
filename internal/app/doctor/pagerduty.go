package doctor

import (
	"context"
	"slices"

	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/engine"
	"github.com/eksaudit/eksaudit/shared/report"
	"github.com/eksaudit/eksaudit/shared/store"
)

const pagerDutyAdvice = "Check that the secret holds the key of an Events API v2 integration, that the audit role may read it, " +
	"and that notify.pagerDuty.serviceRegion is right."

// checkPagerDuty goes by what the audit function recorded, so its user needs no access to the key.
func (v *visit) checkPagerDuty(_ context.Context, held inventory) []report.Checkup {
	if !held.beat.PagerDuty {
		return nil // Without a heartbeat, the sweep's check says so.
	}
	p := part{"pagerduty", ""}
	tried := lists.Filter(lists.Map(held.records, func(r store.Loaded) engine.Paging { return r.Status.Paging }),
		func(paging engine.Paging) bool { return !paging.CheckedAt.IsZero() })
	failing := lists.Filter(tried, func(paging engine.Paging) bool { return !paging.FailingSince.IsZero() })
	byTime := func(a, b engine.Paging) int { return a.CheckedAt.Compare(b.CheckedAt) }
	switch {
	case held.recordsErr != nil:
		return p.unread("The table", held.recordsErr)
	case len(failing) > 0:
		latest := slices.MaxFunc(failing, byTime)
		return p.fault("Paging began to fail "+report.Ago(latest.FailingSince, v.now)+". eksaudit keeps the pages, and tries again within 15 minutes. It says: "+latest.Error,
			pagerDutyAdvice)
	case len(held.clusters) == 0:
		return p.is(report.Warning, "There is no cluster, so no audit has read the key.", "Run doctor with --send-test.")
	case len(tried) == 0:
		return p.unknown("No audit has read the key yet. Try again in a few minutes.")
	}
	return p.ok("read the key " + report.Ago(slices.MaxFunc(tried, byTime).CheckedAt, v.now) + "; --send-test proves that it pages")
}
