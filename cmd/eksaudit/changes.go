package main

import (
	"cmp"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/eksaudit/eksaudit/internal/app/changes"
	"github.com/eksaudit/eksaudit/internal/app/exit"
	"github.com/eksaudit/eksaudit/internal/app/scan"
	"github.com/eksaudit/eksaudit/internal/model/printable"
)

// usualHistory is what changes reads when it is given no events.
const usualHistory = 24 * time.Hour

type changesFlags struct {
	liveOrSavedFlags
	output *string
}

func newChanges() *cobra.Command {
	var flags changesFlags
	cmd := &cobra.Command{
		Use:   "changes --cluster NAME",
		Short: "List who changed what a cluster depends on, even where no check fires",
		Long: `List, oldest first, the changes to a cluster and to what it depends on, and then the calls that failed.
That includes the rules of other security groups that name its nodes. It only reads.

Without --since, --events or --snapshot, it reads the last 24 hours of CloudTrail's event history.

Exit codes:
  0  the list is complete
  2  wrong usage, bad input, or the cluster could not be read
  3  part of the history or of the cluster could not be read, so the list may lack something`,
		Example: `  eksaudit changes --cluster prod --since 6h
  eksaudit changes --cluster prod --events AWSLogs/ --output json
  eksaudit changes --snapshot prod.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return flags.run(cmd) },
	}
	flags.addSources(cmd, "list the changes saved in a `FILE` from eksaudit snapshot, with no AWS access")
	flags.output = addOutputFlag(cmd)
	return cmd
}

func (f *changesFlags) run(cmd *cobra.Command) error {
	if !f.namesCluster() {
		return errors.New("name the cluster with --cluster, or a file with --snapshot; see eksaudit changes --help")
	}
	if f.snapshot == "" && len(f.events) == 0 {
		f.since.value = cmp.Or(f.since.value, usualHistory)
	}
	var since time.Time
	if f.since.value > 0 {
		since = time.Now().Add(-f.since.value).Truncate(time.Second)
	}
	inventory, request, err := f.inventoryFor(cmd, func(request scan.Request) (scan.Request, error) {
		request.ForAnyQuestion = true // an edit of a managed policy names no role
		return request, nil
	})
	if err != nil {
		return err
	}
	listed := changes.List(inventory, request.Settings, since.UTC(), f.snapshot == "" || request.EventFiles)
	return cmp.Or(printAs(cmd, *f.output, listed, changes.Text, printable.WriteJSON), exit.ForResult(false, listed.Incomplete()))
}
