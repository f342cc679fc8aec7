package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/answer"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// question words the trial for eksaudit can, with its whole context. It is nil where the caller is not the role that can asks about.
func (s scene) question() *config.Call {
	if s.who.ARN != nodeSession {
		return nil
	}
	call := &config.Call{As: nodeSession, Action: s.call.action, Resource: s.call.resource}
	for _, k := range s.keys {
		call.Context = append(call.Context, k.name+"=")
		for _, value := range s.context[k.name] {
			call.Context = append(call.Context, k.name+"="+value)
		}
	}
	return call
}

// askCan puts the trial's policies in a snapshot, and asks that.
func (t trial) askCan() (answer.Verdict, error) {
	role := t.role()
	role.ARN = nodeRole
	s := &snapshot.Snapshot{Cluster: snapshot.Cluster{Account: account, Partition: "aws"}}
	s.IAM.Roles = map[string]snapshot.Fact[snapshot.Role]{"node": snapshot.Known(role)}
	// Beside identity policies, the oracle is given no resource policy, and takes that to leave the matter to them.
	document := `{"Statement":{"Effect":"Allow","Principal":{"AWS":"` + account + `"},"Action":"*","Resource":"*"}}`
	if policy := t.simulation.ResourcePolicy; policy != nil {
		document = asJSON(*policy)
	}
	s.IAM.Roles["blue"] = snapshot.Known(snapshot.Role{ARN: appRole, Trust: document})
	s.Compute.Keys = map[string]snapshot.Fact[snapshot.Key]{keyARN: snapshot.Known(snapshot.Key{State: "Enabled", Policy: snapshot.Known(document), Grants: snapshot.All[snapshot.Grant]()})}
	reply, err := answer.To(model.NewAudit(s, nil, config.Default()), config.Expectation{Can: t.question})
	return reply.Verdict, err
}

// compareCan prints where eksaudit can and the oracle disagree, and counts that.
func compareCan(w io.Writer, trials []trial, theirs []outcome) (disagreements int) {
	counts := map[answer.Verdict]int{}
	for i, t := range trials {
		// can asks about a role, so it cannot tell a policy that names one session.
		if t.question == nil || t.kind != identityKind && strings.Contains(asJSON(*t.simulation.ResourcePolicy), ":assumed-role/") {
			continue
		}
		ours, err := t.askCan()
		if counts[ours]++; err != nil || ours != answer.Unknown && (ours == answer.Yes) != (theirs[i] == allowed) {
			disagreements++
			fmt.Fprintf(w, "request %d (%s): can says %s (%v), iam-simulate says %s\n  %s\n", i, t.kind, ours, err, theirs[i], asJSON(t.simulation))
		}
	}
	fmt.Fprintf(w, "eksaudit can: %d yes, %d no, %d unknown, %d disagreements\n", counts[answer.Yes], counts[answer.No], counts[answer.Unknown], disagreements)
	return disagreements
}
