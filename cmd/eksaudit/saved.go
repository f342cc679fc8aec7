package main

import (
	"fmt"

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
	return f.inventoryFor(cmd, func(request scan.Request) (scan.Request, error) { return request, nil })
}

// inventoryFor lets a command widen or refuse what is read of the account. It returns the request as the flags gave it.
func (f *liveOrSavedFlags) inventoryFor(cmd *cobra.Command, live func(scan.Request) (scan.Request, error)) (*scan.Inventory, scan.Request, error) {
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
	wider, err := live(request)
	if err != nil {
		return nil, request, err
	}
	inventory, err := f.read(cmd, wider)
	return inventory, request, err
}

// refuseWithSnapshot fails if a flag asks for a read of AWS.
func refuseWithSnapshot(cmd *cobra.Command) error {
	if name := flagForAWS(cmd); name != "" {
		return fmt.Errorf("--snapshot reads nothing from AWS, so you cannot use it with --%s", name)
	}
	return nil
}

// flagForAWS names a flag that was given and that only a read of AWS can honour; "" if there is none.
func flagForAWS(cmd *cobra.Command) string {
	for _, name := range []string{"region", "profile", "all-regions", "since", "aws-auth", "kubernetes", "scps", "role-arn", "org", "role-name"} {
		if cmd.Flags().Changed(name) {
			return name
		}
	}
	return ""
}
