// Package findings lists a deployment's open and suppressed findings.
package findings

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/eksaudit/eksaudit/internal/app/doctor"
	"github.com/eksaudit/eksaudit/internal/app/scan"
	"github.com/eksaudit/eksaudit/internal/aws/call"
	"github.com/eksaudit/eksaudit/internal/model/awscli"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/spelling"
	"github.com/eksaudit/eksaudit/shared/report"
)

// List reads the deployment whose home is cfg's region. The commands of its fixes use the profile.
func List(ctx context.Context, cfg aws.Config, wanted scan.Selectors, profile string) (report.Holdings, error) {
	account := call.Account(ctx, cfg)
	if err := wanted.CheckAccount(account); err != nil {
		return report.Holdings{}, err
	}
	holdings, err := doctor.Holdings(ctx, cfg)
	if err != nil {
		return holdings, err
	}
	holdings.Account = account
	return narrow(WithProfile(holdings, profile), wanted)
}

// WithProfile makes the commands of the fixes use the profile.
func WithProfile(holdings report.Holdings, profile string) report.Holdings {
	for _, cluster := range holdings.Clusters {
		for _, list := range [][]report.HeldFinding{cluster.Open, cluster.Suppressed} {
			for i := range list {
				list[i].Finding = awscli.FixWithProfile(list[i].Finding, profile)
			}
		}
	}
	return holdings
}

// narrow keeps the wanted clusters. One that is missing is an error, unless a gap may hide it.
func narrow(holdings report.Holdings, wanted scan.Selectors) (report.Holdings, error) {
	if len(wanted) == 0 {
		return holdings, nil
	}
	names := lists.Map(holdings.Clusters, func(c report.HeldCluster) string { return c.Name })
	for _, s := range wanted {
		if slices.ContainsFunc(holdings.Clusters, func(c report.HeldCluster) bool { return s.Matches(c.Region, c.Name) }) {
			continue
		}
		problem := fmt.Errorf("the deployment in %s knows no cluster named %s%s", holdings.Home, s, spelling.Suggest(s.Name, names))
		if len(holdings.Gaps) == 0 {
			return holdings, problem
		}
		holdings.Gaps = append(holdings.Gaps, problem.Error())
	}
	holdings.Clusters = slices.DeleteFunc(holdings.Clusters, func(c report.HeldCluster) bool { return !wanted.Include(c.Region, c.Name) })
	holdings.Idle = slices.DeleteFunc(holdings.Idle, func(idle report.IdleSuppression) bool {
		return idle.Cluster != "" && !slices.ContainsFunc(wanted, func(s scan.Selector) bool { return s.Name == idle.Cluster })
	})
	return holdings, nil
}
