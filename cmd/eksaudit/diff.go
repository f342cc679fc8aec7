package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/eksaudit/eksaudit/internal/app/diff"
	"github.com/eksaudit/eksaudit/internal/app/exit"
	"github.com/eksaudit/eksaudit/internal/app/scan"
	"github.com/eksaudit/eksaudit/internal/model/printable"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

type diffFlags struct {
	sourceFlags
	output *string
}

func newDiff() *cobra.Command {
	var flags diffFlags
	cmd := &cobra.Command{
		Use:   "diff [OLD [NEW]]",
		Short: "Show the flows, rights and access that a cluster lost or gained between two snapshots",
		Long: `Compare two files from eksaudit snapshot, or OLD with the live cluster. It only reads.

With no OLD, it starts from the last healthy snapshot that the deployment kept of --cluster. With
--since, that is the last one from before then.

It compares what passes and what is allowed, so a rewritten policy or a replaced node is no difference.

Exit codes:
  0  there is no difference
  1  there is a difference
  2  wrong usage, bad input, or no snapshot to start from
  3  no difference was found, but something is unknown that may hide one`,
		Example: `  eksaudit diff --cluster prod --since 6h
  eksaudit diff monday.json --since 24h
  eksaudit diff monday.json tuesday.json --output json`,
		RunE: flags.run,
	}
	flags.add(cmd)
	flags.output = addOutputFlag(cmd)
	return cmd
}

func (f *diffFlags) run(cmd *cobra.Command, paths []string) error {
	if err := f.validate(cmd, paths); err != nil {
		return err
	}
	request, err := f.request(cmd)
	if err != nil {
		return err
	}
	before, after, err := f.sides(cmd, paths, request)
	if err != nil {
		return err
	}
	report, err := diff.Compare(diff.Input{
		Old: before.Snapshot, New: after.Snapshot, Changes: slices.Concat(before.Changes, after.Changes),
		EventFiles: request.EventFiles, Since: f.since.value, Config: request.Settings,
	})
	if err != nil {
		return err
	}
	if report.OldTakenAt.After(report.NewTakenAt) {
		warn(cmd, "OLD was taken after NEW, so what is shown as lost was gained")
	}
	return cmp.Or(printAs(cmd, *f.output, report, diff.Text, printable.WriteJSON), exit.ForResult(len(report.Differences) > 0, report.Incomplete))
}

func (f *diffFlags) validate(cmd *cobra.Command, paths []string) error {
	inputs := slices.Concat(paths, f.events)
	switch first := slices.Index(inputs, "-"); {
	case len(paths) > 2:
		return errors.New("name at most two snapshot files; see eksaudit diff --help")
	case len(f.clusters) > 1, len(paths) == 0 && len(f.clusters) == 0:
		return errors.New("name a snapshot file to start from, or one cluster with --cluster; see eksaudit diff --help")
	case len(paths) == 2 && flagForAWS(cmd) != "":
		return fmt.Errorf("a diff of two files reads nothing from AWS, so you cannot use it with --%s", flagForAWS(cmd))
	case first >= 0 && slices.Contains(inputs[first+1:], "-"):
		return errors.New("only one file can come from standard input")
	}
	return nil
}

func (f *diffFlags) sides(cmd *cobra.Command, paths []string, request scan.Request) (before, after diff.Side, err error) {
	if len(paths) == 0 {
		before.Snapshot, err = f.lastHealthy(cmd, request.Clusters)
	} else {
		var loading errgroup.Group
		if len(paths) == 2 {
			loading.Go(func() (err error) {
				after, err = diff.Load(paths[1], request)
				return err
			})
		}
		before, err = diff.Load(paths[0], request)
		err = cmp.Or(err, loading.Wait())
	}
	if err != nil || len(paths) == 2 {
		return before, after, err
	}
	inventory, err := f.read(cmd, diff.Again(request, before.Snapshot))
	if err != nil {
		return before, after, err
	}
	after, err = diff.Live(inventory)
	return before, after, err
}

// lastHealthy also has the history read back to that snapshot, unless the events come from files.
func (f *diffFlags) lastHealthy(cmd *cobra.Command, clusters scan.Selectors) (*snapshot.Snapshot, error) {
	if len(clusters) != 1 {
		return nil, errors.New("name one cluster with --cluster")
	}
	f.Region = cmp.Or(f.Region, clusters.Region())
	healthy, err := withAWS(cmd, f.accountFlags, "reading the deployment's table", func(ctx context.Context, cfg aws.Config, _ *progress) (*snapshot.Snapshot, error) {
		return diff.LastHealthy(ctx, cfg, clusters[0], time.Now().Add(-f.since.value))
	})
	if err != nil {
		return nil, err
	}
	if len(f.events) == 0 || f.since.value > 0 {
		f.since.value = time.Since(healthy.TakenAt) + time.Minute
	}
	return healthy, nil
}
