package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/eksaudit/eksaudit/internal/app/scan"
	"github.com/eksaudit/eksaudit/internal/app/signin"
)

// completionTimeout is as long as a prompt may hang.
const completionTimeout = 3 * time.Second

// completeValues has the shell offer cluster names and check ids, in every command that takes them.
func completeValues(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		// These fail for a command that lacks the flag.
		_ = cmd.RegisterFlagCompletionFunc("cluster", completeClusters)
		_ = cmd.RegisterFlagCompletionFunc("check", completeChecks)
		completeValues(cmd)
	}
}

// completeClusters offers nothing where it cannot tell, since an error would garble the prompt.
func completeClusters(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	typed := func(name string) string {
		if flag := cmd.Flags().Lookup(name); flag != nil {
			return flag.Value.String()
		}
		return ""
	}
	if file := typed("snapshot"); file != "" {
		return scan.NamesInFile(file), cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	return scan.NamesInAccount(ctx, signin.Account{Region: typed("region"), Profile: typed("profile"), RoleARN: typed("role-arn")}), cobra.ShellCompDirectiveNoFileComp
}
