// Package suppress adds, lists and ends the suppressions in a deployment's table.
package suppress

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/eksaudit/eksaudit/internal/app/doctor"
	"github.com/eksaudit/eksaudit/internal/app/scan"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/spelling"
	"github.com/eksaudit/eksaudit/internal/model/suppression"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/engine"
	"github.com/eksaudit/eksaudit/shared/queue"
	"github.com/eksaudit/eksaudit/shared/report"
	"github.com/eksaudit/eksaudit/shared/store"
)

const (
	// idLength is short enough to type, and gives 40 random bits.
	idLength     = 8
	policyAdvice = "eksaudit policy --suppress prints the permissions"
)

// Result is what Add or End did. Its Warning says what is left to the next sweep.
type Result struct {
	report.Suppressions
	Warning string
}

// Add stores a request that Parse has passed.
func Add(ctx context.Context, cfg aws.Config, request Request) (Result, error) {
	t, err := read(ctx, cfg, deployment.StoresSuppressions)
	if err != nil {
		return Result{}, err
	}
	if err := t.checkCluster(request.cluster); err != nil {
		return Result{}, err
	}
	added := suppression.Stored{ID: strings.ToLower(rand.Text()[:idLength]), Suppression: request.suppression, AddedAt: t.now}
	if added.AddedBy, err = t.caller(ctx); err != nil {
		return Result{}, err
	}
	t.stored = append(t.stored, added)
	listed := t.listed(added)
	return t.put(ctx, listed, listed.Silenced)
}

// End ends a stored suppression now.
func End(ctx context.Context, cfg aws.Config, id string) (Result, error) {
	t, err := read(ctx, cfg, deployment.StoresSuppressions)
	if err != nil {
		return Result{}, err
	}
	at := slices.IndexFunc(t.stored, func(s suppression.Stored) bool { return s.ID == id })
	switch {
	case at < 0:
		return Result{}, fmt.Errorf("the deployment in %s has no suppression %.60q; eksaudit suppress list shows the ids, and one from %s ends only by a deployment",
			t.Home, id, deployment.ConfigFile)
	case !t.stored[at].Active(t.now):
		return Result{}, fmt.Errorf("suppression %s has already ended; eksaudit suppress list --all shows when", id)
	}
	ended := &t.stored[at]
	silenced := t.listed(*ended).Silenced
	if ended.EndedBy, err = t.caller(ctx); err != nil {
		return Result{}, err
	}
	ended.EndedAt = t.now
	listed := t.listed(*ended)
	listed.Resumed = t.matched(ended.Suppression, false)
	return t.put(ctx, listed, silenced)
}

// List gives the configuration's suppressions and the stored ones. Those that have ended need all.
func List(ctx context.Context, cfg aws.Config, all bool) (report.Suppressions, error) {
	t, err := read(ctx, cfg)
	if err != nil {
		return report.Suppressions{}, err
	}
	configured := lists.Map(t.beat.Suppressions, func(s config.Suppression) suppression.Stored { return suppression.Stored{Suppression: s} })
	shown := lists.Filter(slices.Concat(configured, t.stored), func(s suppression.Stored) bool { return all || s.Active(t.now) })
	list := t.report(lists.Map(shown, t.listed)...)
	if !t.beat.KnowsSuppressions() {
		list.Gaps = append(list.Gaps, "The suppressions of "+deployment.ConfigFile+" are not known: no sweep has run, or they are too many for it to store.")
	}
	return list, nil
}

// checkCluster refuses a name that would silence nothing, or more than was asked for.
func (t table) checkCluster(wanted scan.Selector) error {
	if wanted.Name == "" {
		return nil
	}
	if err := (scan.Selectors{wanted}).CheckAccount(t.Account); err != nil {
		return err
	}
	keys := lists.Map(t.records, func(r store.Loaded) engine.ClusterKey { return r.Status.Cluster })
	if !slices.ContainsFunc(keys, func(key engine.ClusterKey) bool { return wanted.Matches(key.Region, key.Name) }) {
		names := lists.Map(keys, func(key engine.ClusterKey) string { return key.Name })
		return fmt.Errorf("the deployment in %s has audited no cluster named %s%s", t.Home, wanted, spelling.Suggest(wanted.Name, names))
	}
	for _, key := range keys {
		if key.Name == wanted.Name && !wanted.Matches(key.Region, key.Name) {
			return fmt.Errorf("a suppression names a cluster in every region, and %s has a %s too; pass --cluster %[2]s for both, or narrow it with --resource or --cluster-tag", key.Region, key.Name)
		}
	}
	return nil
}

func (t table) caller(ctx context.Context) (string, error) {
	identity, err := sts.NewFromConfig(t.AWS).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return "", fmt.Errorf("nothing was changed, since STS did not say who you are: %s", doctor.Reason(err))
	}
	return aws.ToString(identity.Arn), nil
}

// put stores the suppression, and has the sinks told of the findings that it bears on.
func (t table) put(ctx context.Context, s report.ListedSuppression, affected []report.MatchedFinding) (Result, error) {
	if err := store.PutSuppression(ctx, t.AWS, t.Table, s.Stored); err != nil {
		return Result{}, fmt.Errorf("the suppression could not be stored: %s; %s", doctor.Reason(err), policyAdvice)
	}
	nudges := lists.Distinct(affected, func(f report.MatchedFinding) engine.Nudge {
		return engine.Nudge{Cluster: engine.ClusterKey{Region: f.Region, Name: f.Cluster}, SentAt: t.now, DeliverOnly: true}
	})
	for i := range nudges {
		nudges[i].Request = rand.Text() // or the queue could take it for a repeat
	}
	result := Result{Suppressions: t.report(s)}
	if err := queue.New(t.AWS, t.QueueURL).Send(ctx, nudges); err != nil {
		result.Warning = fmt.Sprintf("it is stored, but the sinks hear of it only after the next sweep: %s; %s", doctor.Reason(err), policyAdvice)
	}
	return result, nil
}
