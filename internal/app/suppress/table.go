package suppress

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/eksaudit/eksaudit/internal/app/doctor"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/model/suppression"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/engine"
	"github.com/eksaudit/eksaudit/shared/report"
	"github.com/eksaudit/eksaudit/shared/store"
)

// table is what a deployment holds now.
type table struct {
	doctor.Deployment
	now     time.Time
	beat    engine.Heartbeat
	records []store.Loaded
	stored  []suppression.Stored
}

func read(ctx context.Context, cfg aws.Config, needs ...deployment.Feature) (t table, err error) {
	if t.Deployment, err = doctor.Locate(ctx, cfg, needs...); err != nil {
		return t, err
	}
	t.now = time.Now().UTC().Truncate(time.Second)
	reader := store.NewReader(t.AWS, t.Table)
	if t.beat, err = reader.Heartbeat(ctx); err == nil {
		t.records, err = reader.Records(ctx)
	}
	if err == nil && t.Has(deployment.StoresSuppressions) {
		t.stored, err = reader.Suppressions(ctx)
	}
	if err != nil {
		return t, fmt.Errorf("the table cannot be read: %s", doctor.Reason(err))
	}
	return t, nil
}

func (t table) listed(s suppression.Stored) report.ListedSuppression {
	listed := report.ListedSuppression{Stored: s, IsActive: s.Active(t.now)}
	if listed.IsActive {
		listed.Silenced = t.matched(s.Suppression, true)
	}
	return listed
}

// matched gives the open findings that s matches, and that are silenced or not. To match is not
// enough for a failed read, or for one node group of several.
func (t table) matched(s config.Suppression, silenced bool) (matched []report.MatchedFinding) {
	settings := suppression.Apply(config.Config{Suppress: t.beat.Suppressions}, t.stored)
	for _, record := range t.records {
		key, cluster := record.Status.Cluster, record.Ledger.Cluster
		for _, entry := range record.Ledger.Entries {
			if f := entry.Finding; entry.Open() && s.Matches(cluster, f) && (settings.Silencing(cluster, f, t.now) != nil) == silenced {
				matched = append(matched, report.MatchedFinding{Cluster: key.Name, Region: key.Region, ID: f.ID, Check: f.Check, Title: f.Title})
			}
		}
	}
	slices.SortFunc(matched, func(a, b report.MatchedFinding) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Region, b.Region), cmp.Compare(a.Check, b.Check), cmp.Compare(a.ID, b.ID))
	})
	return matched
}

func (t table) report(items ...report.ListedSuppression) report.Suppressions {
	list := report.Suppressions{Account: t.Account, Home: t.Home, At: t.now, Items: items}
	for _, record := range t.records {
		if record.Err != nil {
			list.Gaps = append(list.Gaps, fmt.Sprintf("The findings of %s could not be read: %s", record.Status.Cluster, doctor.Reason(record.Err)))
		}
	}
	return list
}
