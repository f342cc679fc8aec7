package report

import (
	"cmp"
	"io"

	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/printable"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/finding"
)

type scanJSON struct {
	SchemaVersion    int                  `json:"schemaVersion"`
	Account          string               `json:"account"`
	Accounts         []Account            `json:"accounts,omitempty"`
	Clusters         []clusterJSON        `json:"clusters"`
	Unlisted         []Unlisted           `json:"unlistedRegions"`
	UnlistedAccounts []UnlistedAccount    `json:"unlistedAccounts"`
	Idle             []config.Suppression `json:"idleSuppressions"`
}

type clusterJSON struct {
	Name       string               `json:"name"`
	ARN        string               `json:"arn"`
	Account    string               `json:"account"`
	Region     string               `json:"region"`
	Incomplete bool                 `json:"incomplete"`
	Held       bool                 `json:"held"`
	Findings   []finding.Finding    `json:"findings"`
	Suppressed []finding.Finding    `json:"suppressed"`
	Unknown    []finding.Unknown    `json:"unknown"`
	NotChecked []finding.NotChecked `json:"notChecked"`
}

// JSON writes the scan for programs.
func (s Scan) JSON(w io.Writer) error {
	scan := scanJSON{
		SchemaVersion: schemaVersion, Account: s.account(), Accounts: s.Accounts, Clusters: make([]clusterJSON, len(s.Results)),
		Unlisted: orEmpty(s.Unlisted), UnlistedAccounts: orEmpty(s.UnlistedAccounts), Idle: orEmpty(s.Idle),
	}
	for i, result := range s.forPrograms() {
		scan.Clusters[i] = clusterJSONOf(result, s.Account)
	}
	return writeDocument(w, scan)
}

func clusterJSONOf(result finding.Result, account string) clusterJSON {
	return clusterJSON{
		Name: result.Cluster.Name, ARN: result.Cluster.ARN, Account: cmp.Or(result.Cluster.Account, account), Region: result.Cluster.Region,
		Incomplete: result.Incomplete, Held: result.Held, NotChecked: orEmpty(result.NotChecked),
		Findings: lists.Map(result.Findings, findingWithLists), Suppressed: lists.Map(result.Suppressed, findingWithLists), Unknown: orEmpty(result.Unknown),
	}
}

func writeDocument[T any](w io.Writer, document T) error { return printable.WriteJSON(w, document) }
