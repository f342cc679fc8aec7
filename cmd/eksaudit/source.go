package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/spf13/cobra"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/app/scan"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
)

// scanTimeout is enough for some 600 clusters of one account at the pace that the request budget allows.
const scanTimeout = 10 * time.Minute

// sourceFlags say what scan, snapshot and plan read.
type sourceFlags struct {
	accountFlags
	roleFlags
	config              string
	awsAuth, allRegions bool
	kubernetes, scps    bool
	clusters, events    []string
	since               parsed[time.Duration]
}

// addAccount adds the flags that are not about events.
func (f *sourceFlags) addAccount(cmd *cobra.Command) {
	f.accountFlags.add(cmd, scanTimeout)
	cmd.Flags().StringVar(&f.config, "config", "", "configuration `FILE` (default: ./"+deployment.ConfigFile+" or .yml, if there is one)")
	addClusterFlag(cmd, &f.clusters)
	cmd.Flags().BoolVar(&f.awsAuth, "aws-auth", false, "also read the aws-auth ConfigMap, from the Kubernetes API")
	cmd.Flags().BoolVar(&f.kubernetes, "kubernetes", false, "also read pods, service accounts, webhooks and other objects, but no Secret; implies --aws-auth")
	cmd.Flags().BoolVar(&f.scps, "scps", false, "also read the service control policies that bind the account")
}

func (f *sourceFlags) add(cmd *cobra.Command) {
	f.addAccount(cmd)
	f.since = parsed[time.Duration]{kind: "DURATION", parse: parseSince}
	cmd.Flags().Var(&f.since, "since", "read this much of CloudTrail's event history to name who changed what: 90m, 24h, 7d")
	cmd.Flags().StringArrayVar(&f.events, "events", nil, "read who changed what from a CloudTrail `FILE`, a folder, or - for standard input; may be repeated")
}

func addClusterFlag(cmd *cobra.Command, clusters *[]string) {
	cmd.Flags().StringSliceVar(clusters, "cluster", nil, "select the cluster with this `NAME` or ARN; may be repeated")
}

// request reads the local inputs, so that a mistake in one shows before any AWS call.
func (f *sourceFlags) request(cmd *cobra.Command) (request scan.Request, err error) {
	if request.Clusters, err = scan.ParseSelectors(f.clusters); err != nil {
		return request, err
	}
	if request.Settings, err = scan.LoadConfig(f.config); err != nil {
		return request, err
	}
	request.Settings.AWSAuth = request.Settings.AWSAuth || f.awsAuth
	request.Settings.Kubernetes = request.Settings.Kubernetes || f.kubernetes
	request.Settings.SCPs = request.Settings.SCPs || f.scps
	request.EventFiles = len(f.events) > 0
	err = readChanges(cmd, f.events, func(change events.Change) error {
		request.Changes = append(request.Changes, change)
		return nil
	})
	return request, err
}

// read signs in and reads the account, or the organization.
func (f *sourceFlags) read(cmd *cobra.Command, request scan.Request) (*scan.Inventory, error) {
	f.Region, f.RoleARN = cmp.Or(f.Region, request.Clusters.Region()), f.roleARN.value
	inventory, err := withAWS(cmd, f.accountFlags, "reading", func(ctx context.Context, cfg aws.Config, status *progress) (*scan.Inventory, error) {
		source := scan.Source{AWS: cfg, AllRegions: f.allRegions, Since: f.since.value, Progress: status.say}
		if f.org {
			return scan.ReadOrganization(ctx, source, f.roleName.value, request)
		}
		return scan.Read(ctx, source, request)
	})
	if err != nil {
		return nil, err
	}
	for _, warning := range inventory.Warnings {
		warn(cmd, warning)
	}
	if inventory.OutOfTime {
		warn(cmd, fmt.Sprintf("a read ran out of time, so the audit is incomplete; a --timeout above %s gives it longer", &f.timeout))
	}
	return inventory, nil
}
