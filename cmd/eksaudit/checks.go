package main

import (
	"cmp"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/spelling"
	"github.com/eksaudit/eksaudit/shared/checks"
)

func newChecks() *cobra.Command {
	return &cobra.Command{
		Use:     "checks",
		Short:   "List the checks",
		Example: "  eksaudit checks | grep ^network",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			for _, check := range checks.All() {
				fmt.Fprintf(table, "%s\t%s\n", check.ID, check.Summary)
			}
			return table.Flush()
		},
	}
}

func noSuchCheck(id string) error {
	var known []string
	for _, check := range checks.All() {
		known = append(known, check.ID, check.Area())
	}
	return fmt.Errorf("there is no check %q%s", id, cmp.Or(spelling.Suggest(id, known), "; eksaudit checks lists them"))
}

func completeChecks(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	ids := lists.Map(checks.All(), func(check checks.Check) cobra.Completion { return cobra.CompletionWithDesc(check.ID, check.Summary) })
	return ids, cobra.ShellCompDirectiveNoFileComp
}
