package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/eksaudit/eksaudit/internal/app/exit"
	"github.com/eksaudit/eksaudit/internal/app/explain"
	"github.com/eksaudit/eksaudit/internal/app/manual"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/checks"
)

type explainFlags struct {
	liveOrSavedFlags
	output *string
}

func newExplain() *cobra.Command {
	var flags explainFlags
	cmd := &cobra.Command{
		Use:   "explain ID | ERROR... | -",
		Short: "Go from an error to the checks that give it, or print a check's page",
		Long: `Given a check's id, print its page: the error, its cause, the fix, and what the check cannot see.

Given an error from kubectl, Terraform, a log or the console, list the checks that give it, the most
likely first. Quote the text, or pass - to read it from standard input. With --cluster or --snapshot,
run those checks. It only reads.

Exit codes:
  0  the page or the list is printed, or the checks found nothing broken
  1  the checks found something broken, or that breaks with the next node, pod or load balancer
  2  wrong usage, bad input, or no such check
  3  no check is known to give the error, or the checks found nothing broken but a read failed`,
		Example: `  eksaudit explain network.node-to-api
  eksaudit explain 'Instances failed to join the kubernetes cluster' --cluster prod --since 24h
  kubectl describe pod web-0 | eksaudit explain -`,
		ValidArgsFunction: completeChecks,
		RunE:              flags.run,
	}
	flags.addSources(cmd, "run the checks on a `FILE` from eksaudit snapshot, with no AWS access")
	flags.output = addOutputFlag(cmd)
	return cmd
}

func (f *explainFlags) run(cmd *cobra.Command, args []string) error {
	if name := flagForAWS(cmd); !f.namesCluster() && (name != "" || len(f.events) > 0) {
		return fmt.Errorf("--%s is for running the checks, so name the cluster with --cluster", cmp.Or(name, "events"))
	}
	text, err := f.text(cmd, args)
	if err != nil {
		return err
	}
	explanation := explain.Of(text, f.where())
	switch check, isID := explain.Find(text); {
	case isID && !f.namesCluster() && *f.output == "text":
		_, err := fmt.Fprint(cmd.OutOrStdout(), manual.Page(check))
		return err
	case isID:
		explanation = explain.OfCheck(check)
	case args[0] != "-" && !strings.ContainsAny(text, " \t\n") && (startsWithArea(text) || len(explanation.Checks)+len(explanation.Next) == 0):
		return noSuchCheck(text)
	}
	if unmatched := len(explanation.Checks) == 0; unmatched || !f.namesCluster() {
		return cmp.Or(printAs(cmd, *f.output, explanation.Unrun(f.where()), explain.Text, explain.JSON), exit.ForResult(false, unmatched))
	}
	return f.runChecks(cmd, explanation)
}

func (f *explainFlags) text(cmd *cobra.Command, args []string) (string, error) {
	text, fromStdin := strings.Join(args, " "), slices.Equal(args, []string{"-"})
	switch {
	case strings.TrimSpace(text) == "", len(args) > 1 && lists.Every(args, startsWithArea):
		return "", errors.New("name one check, or paste an error; eksaudit checks lists the checks")
	case fromStdin && (f.snapshot == "-" || slices.Contains(f.events, "-")):
		return "", errors.New("the error and a file cannot both come from standard input")
	case fromStdin:
		return explain.Read(cmd.InOrStdin())
	}
	return text, nil
}

// startsWithArea tells what is meant as a check's id from an error of one word, such as Target.Timeout.
func startsWithArea(word string) bool {
	return slices.ContainsFunc(checks.All(), func(check checks.Check) bool { return strings.HasPrefix(word, check.Area()+".") })
}

// where repeats the flags that name the cluster and its events, for the commands to run next.
func (f *explainFlags) where() (flags []string) {
	cluster := strings.Join(f.clusters, ",")
	if !f.namesCluster() {
		cluster = "NAME"
	}
	for _, flag := range [][]string{{"--snapshot", f.snapshot}, {"--cluster", cluster}, {"--region", f.Region}, {"--profile", f.Profile}, {"--since", f.since.text}} {
		if flag[1] != "" {
			flags = append(flags, flag...)
		}
	}
	for _, path := range f.events {
		if path != "-" {
			flags = append(flags, "--events", path)
		}
	}
	return flags
}

func (f *explainFlags) runChecks(cmd *cobra.Command, explanation explain.Explanation) error {
	inventory, request, err := f.inventory(cmd)
	if err != nil {
		return err
	}
	profile := ""
	if f.snapshot == "" {
		profile = f.ProfileUsed()
	}
	result, out := explanation.Run(inventory, request.Settings, profile), cmd.OutOrStdout()
	result.Next = append(result.Next, explain.Command("changes", f.where()))
	if *f.output == "json" {
		err = result.JSON(out)
	} else {
		err = result.Text(out, wantsColor(out))
	}
	return cmp.Or(err, exit.ForScan(result.Scan, exit.Thresholds[0]))
}
