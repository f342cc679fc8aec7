package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/eksaudit/eksaudit/internal/app/exit"
	"github.com/eksaudit/eksaudit/internal/app/scan"
	"github.com/eksaudit/eksaudit/shared/checks"
	"github.com/eksaudit/eksaudit/shared/report"
)

type scanFlags struct {
	sourceFlags
	snapshot       string
	checks         []string
	verbose        bool
	output, failOn *string
}

func newScan() *cobra.Command {
	var flags scanFlags
	cmd := &cobra.Command{
		Use:   "scan",
		Short: "Audit clusters now",
		Long: `Audit every cluster in the region, or those named. It only reads, and needs nothing deployed.

Exit codes:
  0  nothing is broken
  1  something is broken, or breaks with the next node, pod or load balancer (see --fail-on)
  2  wrong usage, bad input, or the scan could read nothing
  3  the scan found nothing broken, but a read failed or --timeout ran out, so the audit is incomplete`,
		Example: `  eksaudit scan --cluster prod --since 24h    # what broke, who changed it, and the fix
  eksaudit scan --all-regions --output html > report.html
  eksaudit scan --org --role-name eksaudit-scan  # every account of the organization
  eksaudit scan --check network --check iam.cni --fail-on risk
  eksaudit scan --snapshot prod.json          # offline`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return flags.run(cmd) },
	}
	flags.add(cmd)
	flags.addRoles(cmd, "assume this role first", "audit every active account of the organization")
	cmd.Flags().BoolVar(&flags.allRegions, "all-regions", false, "audit every region that the account has enabled")
	cmd.Flags().StringVar(&flags.snapshot, "snapshot", "", "audit a `FILE` from eksaudit snapshot, with no AWS access")
	cmd.Flags().StringSliceVar(&flags.checks, "check", nil, "report only this check or area, by `ID`; may be repeated")

	cmd.Flags().BoolVarP(&flags.verbose, "verbose", "v", false, "also show low-severity notes, suppressed findings and unknown results")
	flags.output = addOutputFlag(cmd, "html", "markdown", "asff")
	flags.failOn = addChoice(cmd, "fail-on", "", "LEVEL", "exit with 1 for a finding at or above this LEVEL", exit.Thresholds...)
	return cmd
}

func (f *scanFlags) run(cmd *cobra.Command) error {
	if err := f.validate(cmd); err != nil {
		return err
	}
	request, err := f.request(cmd)
	if err != nil {
		return err
	}
	options := scan.Options{Checks: f.checks, Diagrams: *f.output == "html"}
	var inventory *scan.Inventory
	if f.snapshot != "" {
		inventory, err = scan.Load(f.snapshot, request)
	} else {
		options.Profile, options.ProfilePerAccount = f.ProfileUsed(), f.org || f.roleARN.value != ""
		inventory, err = f.read(cmd, request)
	}
	if err != nil {
		return err
	}
	audit := inventory.Audit(options)
	return cmp.Or(f.write(cmd, audit), exit.ForScan(audit, *f.failOn))
}

func (f *scanFlags) validate(cmd *cobra.Command) error {
	if err := refuseWithSnapshot(cmd); err != nil && f.snapshot != "" {
		return err
	}
	for _, id := range f.checks {
		if !slices.ContainsFunc(checks.All(), func(check checks.Check) bool { return check.ID == id || check.Area() == id }) {
			return noSuchCheck(id)
		}
	}
	return f.validateRoles(cmd)
}

func (f *scanFlags) write(cmd *cobra.Command, audit report.Scan) error {
	w := cmd.OutOrStdout()
	switch *f.output {
	case "json":
		return audit.JSON(w)
	case "html":
		return audit.HTML(w)
	case "markdown":
		return audit.Markdown(w)
	case "asff":
		warnOfUnlisted(cmd, audit)
		return audit.ASFF(w)
	}
	// Whoever names a check wants all that it has to say.
	return audit.Text(w, report.Terminal{Verbose: f.verbose || len(f.checks) > 0, Color: wantsColor(w)})
}

// warnOfUnlisted names what ASFF has no place for.
func warnOfUnlisted(cmd *cobra.Command, audit report.Scan) {
	say := func(place, reason string) {
		fmt.Fprintf(cmd.ErrOrStderr(), "eksaudit: %s could not be listed: %q\n", place, reason)
	}
	for _, each := range audit.UnlistedAccounts {
		say("account "+each.Account, each.Reason)
	}
	for _, each := range audit.Unlisted {
		if each.Account != "" {
			each.Region += " in account " + each.Account
		}
		say(each.Region, each.Reason)
	}
}
