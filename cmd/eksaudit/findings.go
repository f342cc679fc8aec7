package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/spf13/cobra"

	"github.com/eksaudit/eksaudit/internal/app/doctor"
	"github.com/eksaudit/eksaudit/internal/app/exit"
	"github.com/eksaudit/eksaudit/internal/app/findings"
	"github.com/eksaudit/eksaudit/internal/app/scan"
	"github.com/eksaudit/eksaudit/shared/report"
)

type findingsFlags struct {
	accountFlags
	clusters []string
	output   *string
}

func deploymentCommands() []*cobra.Command {
	return []*cobra.Command{newFindings(), newAudit(), newSuppress(), newDoctor()}
}

// withDeployment is withAWS, and tells a failure that --timeout caused from any other.
func withDeployment[T any](cmd *cobra.Command, f accountFlags, use func(context.Context, aws.Config, *progress) (T, error)) (T, error) {
	return withAWS(cmd, f, "reading the deployment's table", func(ctx context.Context, cfg aws.Config, status *progress) (T, error) {
		result, err := use(ctx, cfg, status)
		if err != nil && ctx.Err() != nil && !errors.Is(err, exit.ErrTimeout) {
			err = fmt.Errorf("%w: %w", exit.ErrTimeout, err)
		}
		return result, err
	})
}

func newFindings() *cobra.Command {
	var flags findingsFlags
	cmd := &cobra.Command{
		Use:   "findings",
		Short: "List the deployment's open and suppressed findings",
		Long: `List the findings of the deployment whose home is the region, for every region that it audits.
It reads the stored findings, and runs no audit.

Exit codes:
  0  nothing is broken
  1  something that is not suppressed is broken, or breaks with the next node, pod or load balancer
  2  wrong usage, bad input, no deployment, or its table could not be read
  3  nothing is known to be broken, but the list may be incomplete or out of date`,
		Example: `  eksaudit findings --region eu-west-1
  eksaudit findings --cluster prod --output json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return flags.run(cmd) },
	}
	flags.add(cmd, doctor.Timeout)
	addClusterFlag(cmd, &flags.clusters)
	flags.output = addOutputFlag(cmd)
	return cmd
}

func (f *findingsFlags) run(cmd *cobra.Command) error {
	wanted, err := scan.ParseSelectors(f.clusters)
	if err != nil {
		return err
	}
	stored, err := withDeployment(cmd, f.accountFlags, func(ctx context.Context, cfg aws.Config, _ *progress) (report.Holdings, error) {
		return findings.List(ctx, cfg, wanted, f.ProfileUsed())
	})
	if err != nil {
		return err
	}
	return cmp.Or(printAs(cmd, *f.output, stored, report.HoldingsText, report.HoldingsJSON), exit.ForFindings(stored))
}
