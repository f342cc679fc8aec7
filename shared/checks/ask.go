package checks

import (
	"strings"

	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/answer"
	"github.com/eksaudit/eksaudit/internal/model/edit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/finding"
)

// Ask answers one question. The finding has the names of the answer's ids and, for a no, the changes to blame
// and the fix. It serves this module's own commands: the answer's type is internal, and may change.
func Ask(in Input, asked config.Expectation) (answer.Answer, finding.Finding, error) {
	p := &pass{Pass: &model.Pass{Audit: model.NewAudit(in.Snapshot, in.Changes, in.Config)}, check: expectedAccess}
	reply, err := answer.To(p.Audit, asked)
	if asked.Reach != nil {
		p.check = expectedFlow
	} else if asked.Can != nil {
		p.check = expectedCall
	}
	var found finding.Finding
	if reply.Verdict == answer.No {
		found = findingOf(reply.Fault, ClusterOf(in.Snapshot), p.check)
		p.blame(&found, reply.Fault)
		found.FixVerified = len(found.Commands) > 0 && makesYes(in, asked, reply.Fault.Fix.Edits)
	}
	texts := lists.Map(reply.Deciders, func(decider answer.Decider) string { return decider.Text })
	found.Names = model.NamesOf(in.Snapshot.Network).In(reply.Summary, strings.Join(texts, " "), found.Fix)
	return reply, found, err
}

// makesYes reports whether the edits turn the answer to yes on a copy of the snapshot, and start no fault.
func makesYes(in Input, asked config.Expectation, edits []edit.Edit) bool {
	edited := in
	var err error
	if edited.Snapshot, err = edit.Apply(in.Snapshot, edits); err != nil {
		return false
	}
	reply, err := answer.To(model.NewAudit(edited.Snapshot, in.Changes, in.Config), asked)
	return err == nil && reply.Verdict == answer.Yes && outcomeOf(edited).fixes(faultKey{}, outcomeOf(in))
}
