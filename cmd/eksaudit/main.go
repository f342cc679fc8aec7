// Command eksaudit finds what keeps an Amazon EKS cluster from working.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/eksaudit/eksaudit/internal/app/exit"
)

// main sets no signal handler: nothing needs cleaning up, so Ctrl-C stops it at once.
func main() {
	root := newRoot()
	err := root.Execute()
	code, printed := errors.AsType[exit.Code](err)
	if err != nil && !printed {
		warn(root, err.Error())
		code = exit.ForFailure(err)
	}
	os.Exit(int(code))
}

// warn writes one line to standard error.
func warn(cmd *cobra.Command, message string) {
	fmt.Fprintln(cmd.ErrOrStderr(), "eksaudit:", strings.Join(strings.Fields(message), " "))
}

// printAs writes a result in the format that --output chose.
func printAs[T any](cmd *cobra.Command, format string, result T, text, json func(io.Writer, T) error) error {
	if format == "json" {
		return json(cmd.OutOrStdout(), result)
	}
	return text(cmd.OutOrStdout(), result)
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "eksaudit",
		Short: "Find what keeps an Amazon EKS cluster from working, who changed it, and the smallest fix",
		Example: `  eksaudit demo
  eksaudit scan --cluster prod --since 24h
  eksaudit explain 'failed calling webhook' --cluster prod
  eksaudit changes --cluster prod --since 6h`,
		Version:       versionText(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	addGroup(root, "Find what is broken:", newScan(), newPlan(), newExplain(), newChecks())
	addGroup(root, "Ask about a cluster:", questionCommands()...)
	addGroup(root, "See what changed:", historyCommands()...)
	addGroup(root, "Work with the deployment:", deploymentCommands()...)
	root.AddCommand(newPolicy(), newDemo())
	for _, cmd := range root.Commands() {
		guardRepeats(cmd)
	}
	completeValues(root)
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	addBuiltinExamples(root)
	return root
}

// addGroup lists commands under a heading of the help.
func addGroup(root *cobra.Command, heading string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: heading, Title: heading})
	for _, cmd := range commands {
		cmd.GroupID = heading
	}
	root.AddCommand(commands...)
}
