package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/eksaudit/eksaudit/internal/app/ask"
	"github.com/eksaudit/eksaudit/internal/app/exit"
	"github.com/eksaudit/eksaudit/internal/app/scan"
	"github.com/eksaudit/eksaudit/internal/model/question"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/report"
)

const answerCodes = `

With --since or --events, a no also names the change that caused it. It only reads.

Exit codes:
  0  yes
  1  no
  2  wrong usage, or the question names something that does not exist
  3  unknown`

func questionCommands() []*cobra.Command { return []*cobra.Command{newReach(), newCan(), newAccess()} }

func newReach() *cobra.Command {
	var flow config.Flow
	cmd := &cobra.Command{
		Use:   "reach --from END --to END --port N",
		Short: "Say whether a connection passes, and which rules and routes decide",
		Long: `Say whether a connection passes the security groups, network ACLs and routes of the cluster's VPC.

An END is nodes, nodes/NAME, control-plane, internet, an address, or the id of a security group, an
instance or an interface. The answer is yes only if it passes for all that the ends stand for.` + answerCodes,
		Example: `  eksaudit reach --cluster prod --from nodes --to sg-0a1b2c3d4e5f67890 --port 5432 --since 24h
  eksaudit reach --cluster prod --from control-plane --to nodes/web --port 9443
  eksaudit reach --snapshot prod.json --from nodes --to 10.20.0.53 --port 53 --protocol udp`,
	}
	cmd.Flags().StringVar(&flow.From, "from", "", "the `END` that connects")
	cmd.Flags().StringVar(&flow.To, "to", "", "the `END` that listens")
	cmd.Flags().IntVar(&flow.Port, "port", 0, "the port `N` that it listens on")
	protocol := addChoice(cmd, "protocol", "", "NAME", "the protocol's NAME", "tcp", "udp")
	ends := cobra.FixedCompletions([]string{question.NodesWord, question.ControlPlaneWord, question.InternetWord}, cobra.ShellCompDirectiveNoFileComp)
	_, _ = cmd.RegisterFlagCompletionFunc("from", ends), cmd.RegisterFlagCompletionFunc("to", ends) // these fail only for a flag that does not exist
	return asking(cmd, func() config.Expectation {
		flow.Protocol = *protocol
		return config.Expectation{Reach: &flow}
	}, "from", "to", "port")
}

func newCan() *cobra.Command {
	var call config.Call
	cmd := &cobra.Command{
		Use:   "can --as WHO --action ACTION [--resource ARN]",
		Short: "Say whether a role, nodes or a service account may call AWS, and which statement decides",
		Long: `Say whether IAM allows a call.

WHO is a role's ARN, nodes, nodes/NAME, or a service account as NAMESPACE/NAME. For a service account
it also finds the role, and checks that its pods can take it.` + answerCodes,
		Example: `  eksaudit can --cluster prod --as shop/web --action s3:GetObject --resource arn:aws:s3:::orders/today.csv
  eksaudit can --cluster prod --as nodes/web --action ecr:GetAuthorizationToken --scps`,
	}
	cmd.Flags().StringVar(&call.As, "as", "", "`WHO` makes the call")
	cmd.Flags().StringVar(&call.Action, "action", "", "the IAM `ACTION`, such as s3:GetObject")
	cmd.Flags().StringVar(&call.Resource, "resource", "", "the resource's `ARN`, in which * stands for any text (default: any resource)")
	cmd.Flags().StringArrayVar(&call.Context, "context", nil, "a condition key of the request, as `KEY=VALUE`, or KEY= if it is absent; may be repeated")
	return asking(cmd, func() config.Expectation { return config.Expectation{Can: &call} }, "as", "action")
}

func newAccess() *cobra.Command {
	var signIn config.SignIn
	cmd := &cobra.Command{
		Use:   "access [--principal ARN]",
		Short: "Say whether someone can sign in to the cluster, as whom and with what; or list everyone",
		Long: `Say whether a role or a user can sign in to the Kubernetes API, as whom, and with which access policies.
The ARN that aws sts get-caller-identity prints will do. With no principal it lists everyone.` + answerCodes,
		Example: `  eksaudit access --cluster prod --principal "$(aws sts get-caller-identity --query Arn --output text)"
  eksaudit access --cluster prod --kubernetes`,
	}
	cmd.Flags().StringVar(&signIn.Principal, "principal", "", "the `ARN` of a role, a user or a role's session")
	cmd.Flags().BoolVar(&signIn.Admin, "admin", false, "say yes only for an administrator of the whole cluster")
	return asking(cmd, func() config.Expectation {
		if !signIn.Admin && !cmd.Flags().Changed("principal") {
			return config.Expectation{}
		}
		return config.Expectation{Access: &signIn}
	})
}

type questionFlags struct {
	liveOrSavedFlags
	output *string
}

// asking makes a command of a question, which its flags fill in.
func asking(cmd *cobra.Command, asked func() config.Expectation, required ...string) *cobra.Command {
	var flags questionFlags
	flags.addSources(cmd, "ask about a `FILE` from eksaudit snapshot, with no AWS access")
	cmd.Flags().Lookup("cluster").Usage = "ask about the cluster with this `NAME` or ARN"

	flags.output = addOutputFlag(cmd)
	for _, name := range required {
		_ = cmd.MarkFlagRequired(name) // this fails only for a flag that does not exist
	}
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		reply, err := flags.answer(cmd, ask.Question{Expectation: asked()})
		if err != nil {
			return err
		}
		if *flags.output == "json" {
			return cmp.Or(reply.JSON(cmd.OutOrStdout()), exit.ForAnswer(reply))
		}
		return cmp.Or(reply.Text(cmd.OutOrStdout(), report.Terminal{Color: wantsColor(cmd.OutOrStdout())}), exit.ForAnswer(reply))
	}
	return cmd
}

func (f *questionFlags) answer(cmd *cobra.Command, q ask.Question) (none report.Answer, _ error) {
	if err := q.Validate(); err != nil && q.String() != "" {
		return none, fmt.Errorf("--%w", err)
	}
	inventory, request, err := f.inventoryFor(cmd, func(request scan.Request) (scan.Request, error) {
		if len(request.Clusters) != 1 {
			return request, errors.New("name one cluster with --cluster, or a file with --snapshot")
		}
		request.Settings, q.Profile = ask.AlsoReading(request.Settings, request.Clusters[0].Name, q.Expectation), f.ProfileUsed()
		return request, nil
	})
	if err != nil {
		return none, err
	}
	q.Settings = request.Settings
	reply, err := q.Of(inventory)
	reply.FromFile = f.snapshot != ""
	return reply, err
}
