package plan

import (
	"maps"
	"slices"

	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// clusterGroupFix is for missing rules whose nodes come from a template that the plan writes. One more group
// there is a smaller fix than the rules. It is "" unless that ends the finding and opens no other, as a second tagged group would.
func (c *comparison) clusterGroupFix(f finding.Finding, fault model.Fault, w *hclWriter) string {
	uses := lists.Distinct(fault.Hurts, func(set *model.NodeSet) *model.TemplateUse { return set.Template })
	if len(fault.Evidence.Flows) == 0 || len(uses) != 1 || fault.Hurts[0].Template == nil || !slices.Contains(f.Addresses, w.owners[uses[0].ID()]) {
		return ""
	}
	use, edited := uses[0], *c.after.snapshot
	version, template := use.Version.Value, use.Template.Value
	if len(version.GroupIDs) == 0 {
		return ""
	}
	version.GroupIDs = append(slices.Clip(version.GroupIDs), edited.Cluster.PrimaryGroupID)
	template.Versions = maps.Clone(template.Versions)
	template.Versions[use.Number] = snapshot.Known(version)
	edited.Compute.Templates = maps.Clone(edited.Compute.Templates)
	edited.Compute.Templates[use.Ref.Key()] = snapshot.Known(template)

	if !c.ended((&audit{snapshot: &edited}).check(c.Settings), f) {
		return ""
	}
	return w.within(use.ID(), "vpc_security_group_ids = "+w.list(version.GroupIDs))
}
