package report

import "github.com/eksaudit/eksaudit/shared/finding"

// Plan is what a Terraform plan would do to clusters.
type Plan struct {
	// Clusters are those that the plan bears on.
	Clusters []PlannedCluster
	// Account is "" where it is not known.
	Account string
	// Regions are those whose clusters were read; none for an offline run.
	Regions  []string
	Offline  bool
	Unlisted []Unlisted
	// Warnings say why the plan could not be checked against the right account or region, or against an expectation.
	Warnings []string
	// NotChecked is what the run left out, whatever the cluster.
	NotChecked []finding.NotChecked
	// Sources say where each address of a finding stands, if the working directory was read.
	Sources map[string]Source
	// File is the plan's own, for a finding that has no source.
	File string
	// Version is eksaudit's.
	Version string
}

// PlannedCluster is one cluster after the apply. Findings are only what the plan introduces or worsens.
type PlannedCluster struct {
	finding.Result
	// Address is the cluster's own, if the plan or its state has it.
	Address string
	Action  ClusterAction
	// Existing are the findings that the plan leaves as they are, and Resolved those that it ends.
	Existing, Resolved []finding.Finding
	// UnknownUntilApply are the attributes, by address, that decide a check and that only the apply can tell.
	UnknownUntilApply []string
}

// ClusterAction is what a plan does to a cluster itself.
type ClusterAction string

// The actions. A cluster that is only changed, or not in the plan at all, is kept.
const (
	ClusterKept      ClusterAction = "keep"
	ClusterCreated   ClusterAction = "create"
	ClusterReplaced  ClusterAction = "replace"
	ClusterDestroyed ClusterAction = "destroy"
)

// Source is a place in the configuration. File is relative to the current folder, with forward slashes.
type Source struct {
	File string `json:"file"`
	Line int    `json:"line"`
}
