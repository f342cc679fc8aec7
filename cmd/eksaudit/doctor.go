package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/spf13/cobra"

	"github.com/eksaudit/eksaudit/internal/app/doctor"
	"github.com/eksaudit/eksaudit/internal/app/exit"
	"github.com/eksaudit/eksaudit/internal/model/canary"
	"github.com/eksaudit/eksaudit/shared/report"
)

type doctorFlags struct {
	accountFlags
	options doctor.Options
	canary  bool
	output  *string
}

func newDoctor() *cobra.Command {
	var flags doctorFlags
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check that the deployment gets events, audits clusters and sends findings",
		Long: `Check the deployment in its home region, and print a fix for each fault. It only reads, unless you pass
--send-test or --canary.

--send-test publishes a message to the text and operations topics. It also has the deployment open and resolve a
test finding in the JSON topic, chat, Security Hub CSPM and PagerDuty, which takes about half a minute.

--canary tests the whole chain instead. It makes one EKS call that cannot change anything. It follows that call
through CloudTrail, the rule, the route function, the queue and the audit function to the text topic, which gets
a test message.
Its --timeout is 10m by default.

Exit codes:
  0  all is well, or there are only warnings
  1  a part of the deployment has a fault
  2  wrong usage, bad input, or there is no deployment
  3  doctor found no fault, but could not check every part`,
		Example: `  eksaudit doctor --region eu-west-1
  eksaudit doctor --canary
  eksaudit doctor --send-test`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return flags.run(cmd) },
	}
	flags.add(cmd, doctor.Timeout)
	cmd.Flags().BoolVar(&flags.options.SendTest, "send-test", false, "send a test to every sink, which pages if PagerDuty is one")
	cmd.Flags().BoolVar(&flags.canary, "canary", false, "make one harmless call, and follow it from CloudTrail to the text topic")
	cmd.Flags().StringVar(&flags.options.CanaryRegion, "canary-region", "", "audited `REGION` in which --canary makes its call (default: the home region)")
	flags.output = addOutputFlag(cmd)
	return cmd
}

func (f *doctorFlags) run(cmd *cobra.Command) error {
	f.options.Profile = f.ProfileUsed()
	switch {
	case f.canary && f.options.SendTest:
		return errors.New("--canary sends a test message of its own, so leave out --send-test")
	case f.canary:
		return f.runCanary(cmd)
	case f.options.CanaryRegion != "":
		return errors.New("--canary-region needs --canary")
	}
	diagnosis, err := withAWS(cmd, f.accountFlags, "checking the deployment", func(ctx context.Context, cfg aws.Config, _ *progress) (report.Diagnosis, error) {
		return doctor.Examine(ctx, cfg, f.options)
	})
	if err != nil {
		return err
	}
	return cmp.Or(printAs(cmd, *f.output, diagnosis, report.DiagnosisText, report.DiagnosisJSON), exit.ForDoctor(diagnosis))
}

func (f *doctorFlags) runCanary(cmd *cobra.Command) error {
	if !cmd.Flags().Changed("timeout") {
		f.timeout = timeoutFlag(doctor.CanaryTimeout)
	}
	result, err := withAWS(cmd, f.accountFlags, "reading the deployment", func(ctx context.Context, cfg aws.Config, status *progress) (report.Canary, error) {
		return doctor.Canary(ctx, cfg, f.options, func(hop canary.Hop) {
			status.say("waiting up to " + f.timeout.text + " for the canary; its next hop is " + string(hop))
		})
	})
	if err != nil {
		return err
	}
	return cmp.Or(printAs(cmd, *f.output, result, report.CanaryText, report.CanaryJSON), exit.ForDoctor(result.Diagnosis()))
}
