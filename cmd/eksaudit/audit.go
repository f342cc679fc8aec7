package main

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/spf13/cobra"

	"github.com/eksaudit/eksaudit/internal/app/audit"
	"github.com/eksaudit/eksaudit/internal/app/exit"
	"github.com/eksaudit/eksaudit/internal/app/scan"
	"github.com/eksaudit/eksaudit/shared/report"
)

type auditFlags struct{ findingsFlags }

func newAudit() *cobra.Command {
	var flags auditFlags
	cmd := &cobra.Command{
		Use:   "audit --cluster NAME",
		Short: "Have the deployment audit a cluster now, and wait for its findings to settle",
		Long: `Have the deployment whose home is the region audit a cluster now. Then list the cluster's findings, and those
that have just closed. A finding opens or closes when two scans agree, which takes about a minute.
The sinks are told as after any audit. To read a cluster with no deployment, use scan.

Exit codes:
  0  nothing is broken
  1  something that is not suppressed is broken, or breaks with the next node, pod or load balancer
  2  wrong usage, bad input, an unknown cluster, no deployment, or the audit could not be queued
  3  nothing is known to be broken, but a read failed, a fault is held back, or --timeout ran out`,
		Example: `  eksaudit audit --cluster prod
  eksaudit audit --cluster prod --timeout 10m --output json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return flags.run(cmd) },
	}
	flags.add(cmd, audit.Timeout)
	addClusterFlag(cmd, &flags.clusters)
	flags.output = addOutputFlag(cmd)
	return cmd
}

func (f *auditFlags) run(cmd *cobra.Command) error {
	wanted, err := scan.ParseSelectors(f.clusters)
	switch {
	case err != nil:
		return err
	case len(wanted) == 0:
		return errors.New("name the cluster to audit with --cluster; eksaudit findings lists them")
	}
	fresh, err := withDeployment(cmd, f.accountFlags, func(ctx context.Context, cfg aws.Config, status *progress) (report.Holdings, error) {
		return audit.Run(ctx, cfg, audit.Options{Clusters: wanted, Profile: f.ProfileUsed(), Progress: status.say, PollEvery: time.Second})
	})
	if err != nil {
		return err
	}
	return cmp.Or(printAs(cmd, *f.output, fresh, report.HoldingsText, report.HoldingsJSON), exit.ForFindings(fresh))
}
