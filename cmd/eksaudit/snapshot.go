package main

import (
	"errors"

	"github.com/spf13/cobra"
)

type snapshotFlags struct {
	sourceFlags
	file string
}

func newSnapshot() *cobra.Command {
	var flags snapshotFlags
	cmd := &cobra.Command{
		Use:   "snapshot --cluster NAME",
		Short: "Save a cluster's state, to audit offline or attach to a bug report",
		Long: `Save what a scan reads of the named clusters, for scan --snapshot. It only reads.

The file leaves out user data and add-on configuration, and masks external ids and tags that look
secret. Account ids, names, addresses and policies stay, so read the file before you share it.

It exits with 3 if a read failed. It still writes the file, which records the failure.`,
		Example: `  eksaudit snapshot --cluster prod --since 24h --file prod.json
  eksaudit scan --snapshot prod.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return flags.run(cmd) },
	}
	flags.add(cmd)
	cmd.Flags().StringVar(&flags.file, "file", "-", "`FILE` to write, or - for standard output")
	return cmd
}

func (f *snapshotFlags) run(cmd *cobra.Command) error {
	request, err := f.request(cmd)
	if err != nil {
		return err
	}
	if len(request.Clusters) == 0 {
		return errors.New("name the cluster with --cluster; see eksaudit snapshot --help")
	}
	request.ForAnyQuestion = true
	inventory, err := f.read(cmd, request)
	if err != nil {
		return err
	}
	return inventory.Save(f.file, cmd.OutOrStdout(), func(message string) { warn(cmd, message) })
}
