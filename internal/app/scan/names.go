package scan

import (
	"context"

	"github.com/eksaudit/eksaudit/internal/app/signin"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/collect"
	"github.com/eksaudit/eksaudit/shared/config"
)

// NamesInFile lists the clusters of a snapshot file; none if it cannot be read.
func NamesInFile(path string) []string {
	in, err := Load(path, Request{})
	if err != nil {
		return nil
	}
	return lists.Distinct(in.Clusters, func(c Cluster) string { return c.Name })
}

// NamesInAccount lists as many of the region's clusters as it can.
func NamesInAccount(ctx context.Context, account signin.Account) []string {
	cfg, err := account.Connect(ctx)
	if err != nil {
		return nil
	}
	names, _ := collect.New(cfg, config.Default(), collect.Options{}).Clusters(ctx, cfg.Region)
	return names
}
