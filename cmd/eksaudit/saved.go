package main

import (
	"github.com/spf13/cobra"

	"github.com/eksaudit/eksaudit/internal/app/scan"
)

// liveOrSavedFlags are for a command that reads named clusters, or else a snapshot file.
type liveOrSavedFlags struct {
	sourceFlags
	snapshot string
}

func (f *liveOrSavedFlags) addSources(cmd *cobra.Command, snapshotUsage string) {
	f.add(cmd)
	cmd.Flags().StringVar(&f.snapshot, "snapshot", "", snapshotUsage)
}

func (f *liveOrSavedFlags) namesCluster() bool { return f.snapshot != "" || len(f.clusters) > 0 }

func (f *liveOrSavedFlags) inventory(cmd *cobra.Command) (*scan.Inventory, scan.Request, error) {
	if err := refuseWithSnapshot(cmd); err != nil && f.snapshot != "" {
		return nil, scan.Request{}, err
	}
	request, err := f.request(cmd)
	if err != nil {
		return nil, request, err
	}
	if f.snapshot != "" {
		inventory, err := scan.Load(f.snapshot, request)
		return inventory, request, err
	}
	inventory, err := f.read(cmd, request)
	return inventory, request, err
}

// flagForAWS names a flag that was given and that only a read of AWS can honour; "" if there is none.
func flagForAWS(cmd *cobra.Command) string {
	for _, name := range []string{"region", "profile", "since", "aws-auth", "kubernetes", "scps"} {
		if cmd.Flags().Changed(name) {
			return name
		}
	}
	return ""
}
