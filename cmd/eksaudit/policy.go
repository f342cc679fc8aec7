package main

import (
	"encoding/json"
	"io"

	"github.com/spf13/cobra"

	"github.com/eksaudit/eksaudit/internal/app/policy"
)

func newPolicy() *cobra.Command {
	var options policy.Options
	var kubernetes bool
	var roles roleFlags
	cmd := &cobra.Command{
		Use:   "policy",
		Short: "Print the least IAM policy that a scan needs",
		Long:  "Print the least IAM policy that scan and snapshot need, for any account and region. With --kubernetes, print the RBAC and the access entry instead. It makes no AWS call.",
		Example: `  eksaudit policy
  eksaudit policy --canary
  eksaudit policy --suppress --audit
  eksaudit policy --org --role-name eksaudit-scan
  eksaudit policy --kubernetes | kubectl apply -f -
  eksaudit policy --since > policy.json
  aws iam create-policy --policy-name eksaudit-scan --policy-document file://policy.json`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().BoolVar(&options.Since, "since", false, "also allow what scan --since reads: CloudTrail's event history")
	cmd.Flags().BoolVar(&options.AllRegions, "all-regions", false, "also allow what scan --all-regions reads: the list of regions")
	cmd.Flags().BoolVar(&options.Doctor, "doctor", false, "also allow reading the deployment: doctor, findings, suppress list and the snapshots that it keeps")
	cmd.Flags().BoolVar(&options.Audit, "audit", false, "also allow audit: those reads, and a write to the deployment's queue")
	cmd.Flags().BoolVar(&options.Suppress, "suppress", false, "also allow suppress add and end: those reads, and writes to the deployment's queue and suppressions")
	cmd.Flags().BoolVar(&options.SendTest, "send-test", false, "also allow doctor --send-test: those reads, and writes to the deployment's queue and topics")
	cmd.Flags().BoolVar(&options.Canary, "canary", false, "also allow doctor --canary: those reads, and one write on a name that no cluster can have")
	cmd.Flags().BoolVar(&options.SCPs, "scps", false, "also allow what --scps reads: the organization's service control policies")
	cmd.Flags().BoolVar(&kubernetes, "kubernetes", false, "print the ClusterRole and the access entry that --kubernetes needs, in place of the IAM policy")
	roles.addRoles(cmd, "also allow what scan --role-arn needs: assuming this role", "also allow what scan --org needs: listing the accounts, and assuming the role in each")
	for _, other := range []string{"since", "all-regions", "doctor", "audit", "suppress", "send-test", "canary", "scps", "role-arn", "org", "role-name"} {
		cmd.MarkFlagsMutuallyExclusive("kubernetes", other)
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if kubernetes {
			_, err := io.WriteString(cmd.OutOrStdout(), policy.Kubernetes())
			return err
		}
		if err := roles.validateRoles(cmd); err != nil {
			return err
		}
		options.RoleARN, options.Org, options.RoleName = roles.roleARN.value, roles.org, roles.roleName.value
		document, err := policy.For(options)
		if err != nil {
			return err
		}
		out := json.NewEncoder(cmd.OutOrStdout())
		out.SetIndent("", "  ")
		return out.Encode(document)
	}
	return cmd
}
