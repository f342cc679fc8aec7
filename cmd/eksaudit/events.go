package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/app/eventfiles"
	"github.com/eksaudit/eksaudit/shared/report"
)

func historyCommands() []*cobra.Command {
	return []*cobra.Command{newChanges(), newDiff(), newSnapshot(), newEvents()}
}

func newEvents() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "events PATH...",
		Short: "Print the changes that matter to EKS in CloudTrail files",
		Long: `Print the changes that eksaudit recognises in CloudTrail files. It makes no AWS call.

PATH is a file, a folder, or - for standard input. A file holds EventBridge envelopes, bare
records, a trail's log, the output of "aws cloudtrail lookup-events", or query results of Athena
or CloudTrail Lake as JSON, gzipped or not. A query must select every column.`,
		Example: `  eksaudit events cloudtrail.json.gz
  eksaudit events AWSLogs/ --output json
  aws cloudtrail lookup-events --max-items 500 --output json | eksaudit events -`,
	}
	output := addOutputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			return errors.New("name at least one CloudTrail file or folder, or - for standard input; see eksaudit events --help")
		}
		if err := eventfiles.CheckPaths(paths); err != nil {
			return err
		}
		out := report.NewChangesText(cmd.OutOrStdout())
		if *output == "json" {
			out = report.NewChangesJSON(cmd.OutOrStdout())
		}
		found := false
		err := readChanges(cmd, paths, func(change events.Change) error {
			found = true
			change.Details = nil // they serve blame, and are no part of the output's schema
			return out.Write(change)
		})
		if err != nil && !found && *output == "text" {
			return err // "No changes recognised" would read as an answer
		}
		return cmp.Or(err, out.Close())
	}
	return cmd
}

func readChanges(cmd *cobra.Command, paths []string, each func(events.Change) error) error {
	return eventfiles.Read(paths, cmd.InOrStdin(), func(message string) { warn(cmd, message) }, each)
}
