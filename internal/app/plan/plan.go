// Package plan checks a Terraform plan. It runs the collector and the checks on the account before the
// plan and on the account after it, and reports the difference with the resources to blame.
package plan

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/eksaudit/eksaudit/internal/app/plan/account"
	"github.com/eksaudit/eksaudit/internal/app/plan/terraform"
	"github.com/eksaudit/eksaudit/internal/app/scan"
	"github.com/eksaudit/eksaudit/internal/aws/call"
	"github.com/eksaudit/eksaudit/internal/aws/organization"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/shared/checks"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/report"
)

// Request is a plan, and what narrows or tunes its check.
type Request struct {
	File *terraform.File
	// Dir is the working directory that was planned.
	Dir      string
	Settings config.Config
	Clusters scan.Selectors
	// Region is that of a resource whose own the plan does not show.
	Region string
}

// Source is the account that a plan is checked against.
type Source struct {
	AWS        aws.Config
	AllRegions bool
	Progress   func(status string)
}

// run is one Check under way.
type run struct {
	Request
	plan   *terraform.Plan
	gaps   *account.Gaps
	report report.Plan
	// live is nil for a run on the plan alone.
	live *aws.Config
}

// Check says what a plan would do to each cluster that it bears on. With no source it reads the plan alone.
func Check(ctx context.Context, request Request, source *Source) (report.Plan, error) {
	r := &run{Request: request, gaps: &account.Gaps{}, report: report.Plan{Offline: source == nil}}
	var regions []*region
	var err error
	if source == nil {
		r.Settings.SCPs = false
		regions = r.offlineRegions(ctx)
	} else {
		r.live = &source.AWS
		// No plan in this account changes them, so they are read past the planned account.
		ctx = organization.WithSource(ctx, organization.NewSource(call.Config(source.AWS, 1)))
		if regions, err = r.liveRegions(ctx, *source); err != nil {
			return report.Plan{}, err
		}
	}
	if err := r.listClusters(ctx, regions); err != nil {
		return report.Plan{}, err
	}
	for _, each := range regions {
		if source != nil {
			source.Progress("reading the clusters in " + each.Region)
		}
		r.report.Clusters = append(r.report.Clusters, r.checkRegion(ctx, each)...)
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return report.Plan{}, ctx.Err()
	}
	r.noteWhatIsLeft(regions)
	r.warnOfIdleExpectations()
	r.addSources()
	newWording(r.plan, r.gaps).apply(&r.report)
	return r.report, nil
}

func (r *run) notChecked(reason string) {
	r.report.NotChecked = append(r.report.NotChecked, finding.NotChecked{Area: planArea, Reason: reason})
}

// planArea is that of what is not checked because of the plan or its working directory.
const planArea = "plan"

// noteWhatIsLeft says what no cluster's report can.
func (r *run) noteWhatIsLeft(regions []*region) {
	if r.plan.DirProblem != "" {
		r.notChecked("references that only the configuration shows (" + r.plan.DirProblem + "; give --dir the folder that was planned)")
	}
	if r.plan.Partial {
		r.notChecked("the changes that this plan leaves for a later one, as -target does")
	}
	var homeless []string
	for _, each := range regions {
		for _, resource := range each.changed {
			if inKubernetes(resource) && account.Models(resource) && each.ClusterOf[resource.Address] == "" {
				homeless = append(homeless, resource.Address)
			}
		}
	}
	if homeless = lists.Unique(homeless); len(homeless) > 0 {
		r.notChecked(prose.And(homeless...) + " (the plan does not show which cluster has this aws-auth)")
	}
}

// warnOfIdleExpectations keeps a plan from passing an expectation that names nothing, and so guards nothing.
func (r *run) warnOfIdleExpectations() {
	for _, cluster := range r.report.Clusters {
		for _, f := range cluster.Existing {
			if f.Check == checks.ExpectationNotFound && r.Settings.Silencing(cluster.Cluster, f, time.Now()) == nil {
				r.report.Warnings = append(r.report.Warnings, "In "+cluster.Cluster.Name+", "+f.Title+". "+f.Detail)
			}
		}
	}
}

// addSources gives the place of each address that the report names.
func (r *run) addSources() {
	named := map[string]bool{}
	for _, cluster := range r.report.Clusters {
		named[cluster.Address] = true
		for _, found := range slices.Concat(cluster.Findings, cluster.Suppressed) {
			for _, address := range found.Addresses {
				named[address] = true
			}
		}
	}
	dir := r.Dir
	if here, err := os.Getwd(); err == nil && filepath.IsAbs(dir) {
		if relative, err := filepath.Rel(here, dir); err == nil {
			dir = relative
		}
	}
	r.report.Sources = map[string]report.Source{}
	for _, resource := range r.plan.Resources {
		if named[resource.Address] && resource.File != "" {
			r.report.Sources[resource.Address] = report.Source{File: filepath.ToSlash(filepath.Join(dir, resource.File)), Line: resource.Line}
		}
	}
}
