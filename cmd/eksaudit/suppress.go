package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/spf13/cobra"

	"github.com/eksaudit/eksaudit/internal/app/doctor"
	"github.com/eksaudit/eksaudit/internal/app/exit"
	"github.com/eksaudit/eksaudit/internal/app/suppress"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/report"
)

type suppressFlags struct {
	accountFlags
	output *string
}

func newSuppress() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "suppress",
		Short: "Add, list and end the deployment's suppressions, with no redeployment",
		Long: `Add, list and end suppressions in the deployment whose home is the region. They work as those of eksaudit.yaml
do, but hold at once and record who added them. scan and plan do not read them.

Exit codes:
  0  done
  2  wrong usage, bad input, no deployment, or its table could not be read or written
  3  the list may be incomplete, or --timeout ran out`,
		Example: `  eksaudit suppress add --check iam.node-image-pull --cluster prod --reason "Images come from a mirror" --until 2027-01-31
  eksaudit suppress list
  eksaudit suppress end k7m2xq4d`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("use suppress add, suppress list or suppress end; see eksaudit suppress --help")
		},
	}
	cmd.AddCommand(newSuppressAdd(), newSuppressList(), newSuppressEnd())
	return cmd
}

// complete comes after a subcommand's own flags.
func (f *suppressFlags) complete(cmd *cobra.Command) *cobra.Command {
	f.add(cmd, doctor.Timeout)
	f.output = addOutputFlag(cmd)
	guardRepeats(cmd)
	return cmd
}

func newSuppressAdd() *cobra.Command {
	var flags suppressFlags
	var wanted config.Suppression
	cmd := &cobra.Command{
		Use:   "add --reason TEXT --until DAY",
		Short: "Silence the findings that match all of --check, --cluster, --resource and --cluster-tag",
		Example: `  eksaudit suppress add --check iam.node-image-pull --cluster prod --reason "Images come from a mirror" --until 2027-01-31
  eksaudit suppress add --cluster-tag env=dev --reason "Sandboxes" --until 2027-06-30`,
		Args: cobra.NoArgs,
	}
	selectors := []struct {
		name, usage string
		value       *string
	}{
		{"check", "a check's `ID`, or a whole area such as network", &wanted.Check},
		{"cluster", "a cluster's `NAME`, in any region", &wanted.Cluster},
		{"resource", "one of a finding's resources, by `ID`: sg-0abc, role/prod-node", &wanted.Resource},
		{"cluster-tag", "a `TAG` of the cluster, as KEY=VALUE, or KEY for any value", &wanted.ClusterTag},
	}
	for _, selector := range selectors {
		cmd.Flags().StringVar(selector.value, selector.name, "", selector.usage)
	}
	cmd.Flags().StringVar(&wanted.Reason, "reason", "", "why, as `TEXT` that is shown wherever the finding is listed")
	cmd.Flags().StringVar(&wanted.Until, "until", "", "the last `DAY` on which it holds, in UTC: 2027-01-31")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		for _, selector := range selectors {
			// An unset shell variable must not widen the suppression.
			if cmd.Flags().Changed(selector.name) && strings.TrimSpace(*selector.value) == "" {
				return fmt.Errorf("--%s is blank; give it a value, or leave it out", selector.name)
			}
		}
		wanted.Reason = strings.TrimSpace(wanted.Reason)
		request, err := suppress.Parse(wanted, time.Now())
		if err != nil {
			return err
		}
		return flags.change(cmd, func(ctx context.Context, cfg aws.Config, _ *progress) (suppress.Result, error) {
			return suppress.Add(ctx, cfg, request)
		})
	}
	return flags.complete(cmd)
}

func newSuppressEnd() *cobra.Command {
	var flags suppressFlags
	return flags.complete(&cobra.Command{
		Use:               "end ID",
		Short:             "End a suppression now, so that its findings open again",
		Example:           "  eksaudit suppress end k7m2xq4d",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			return flags.change(cmd, func(ctx context.Context, cfg aws.Config, _ *progress) (suppress.Result, error) {
				return suppress.End(ctx, cfg, args[0])
			})
		},
	})
}

func newSuppressList() *cobra.Command {
	var flags suppressFlags
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the deployment's suppressions, with those of eksaudit.yaml, and what each silences",
		Example: "  eksaudit suppress list --all",
		Args:    cobra.NoArgs,
	}
	all := cmd.Flags().Bool("all", false, "also list those that have ended")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		list, err := withDeployment(cmd, flags.accountFlags, func(ctx context.Context, cfg aws.Config, _ *progress) (report.Suppressions, error) {
			return suppress.List(ctx, cfg, *all)
		})
		if err != nil {
			return err
		}
		return cmp.Or(flags.print(cmd, list), exit.ForResult(false, len(list.Gaps) > 0))
	}
	return flags.complete(cmd)
}

func (f *suppressFlags) change(cmd *cobra.Command, write func(context.Context, aws.Config, *progress) (suppress.Result, error)) error {
	result, err := withDeployment(cmd, f.accountFlags, write)
	if err != nil {
		return err
	}
	if result.Warning != "" {
		warn(cmd, result.Warning)
	}
	return f.print(cmd, result.Suppressions)
}

func (f *suppressFlags) print(cmd *cobra.Command, list report.Suppressions) error {
	return printAs(cmd, *f.output, list, report.SuppressionsText, report.SuppressionsJSON)
}
