// Package ask answers one question about one cluster.
package ask

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/eksaudit/eksaudit/internal/app/exit"
	"github.com/eksaudit/eksaudit/internal/app/scan"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/answer"
	"github.com/eksaudit/eksaudit/internal/model/awscli"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/shared/checks"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/report"
)

// Question is what to ask, and with which settings.
type Question struct {
	// Expectation is zero to list everyone who has access.
	config.Expectation
	Settings config.Config
	// Profile is the AWS profile that the fix's commands are to use.
	Profile string
}

func (q Question) listsEveryone() bool { return q.String() == "" }

// AlsoReading has the collector read what these questions need of a cluster, as it does for its expectations.
func AlsoReading(settings config.Config, cluster string, questions ...config.Expectation) config.Config {
	own, clusters := settings.Clusters[cluster], map[string]config.Cluster{}
	maps.Copy(clusters, settings.Clusters)
	own.Expect = slices.Concat(own.Expect, questions)
	clusters[cluster], settings.Clusters = own, clusters
	return settings
}

// Of answers the question about the inventory's only cluster.
func (q Question) Of(in *scan.Inventory) (report.Answer, error) {
	switch {
	case len(in.Clusters) == 0:
		return report.Answer{}, errors.New("there is no cluster to ask about")
	case len(in.Clusters) > 1:
		names := lists.Map(in.Clusters, func(c scan.Cluster) string { return c.Name + " in " + c.Region })
		return report.Answer{}, fmt.Errorf("a question is about one cluster; choose among %s with --cluster", prose.Some(names...))
	case in.Clusters[0].Err != nil:
		return report.Answer{}, fmt.Errorf("%w: %w", exit.ErrTimeout, in.Clusters[0].Err) // any other failure has ended the read
	}
	s := in.Clusters[0].Snapshot
	reply := report.Answer{Cluster: checks.ClusterOf(s), Question: q.Expectation, AsOf: s.TakenAt}
	reply.Untraced, reply.UntracedBecause = in.Untraced()
	var err error
	switch {
	case !s.Cluster.Judged() || s.Cluster.Foreign:
		reply.Answer = answer.Answer{Verdict: answer.Unknown, Summary: "the cluster was not read", Unknowns: []string{"it is being created or deleted, or does not run in a VPC of the region"}}
	case q.listsEveryone():
		reply.Answer = answer.Everyone(model.NewAudit(s, nil, q.Settings))
	default:
		reply.Answer, reply.Finding, err = checks.Ask(checks.Input{Snapshot: s, Changes: in.Changes, Config: q.Settings}, q.Expectation)
		reply.Finding = awscli.FixWithProfile(reply.Finding, q.Profile)
	}
	return reply, err
}
