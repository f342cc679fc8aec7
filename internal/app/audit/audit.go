// Package audit has a deployment audit clusters now, and waits for their findings to settle.
package audit

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/eksaudit/eksaudit/internal/app/doctor"
	"github.com/eksaudit/eksaudit/internal/app/exit"
	"github.com/eksaudit/eksaudit/internal/app/findings"
	"github.com/eksaudit/eksaudit/internal/app/scan"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/spelling"
	"github.com/eksaudit/eksaudit/shared/engine"
	"github.com/eksaudit/eksaudit/shared/queue"
	"github.com/eksaudit/eksaudit/shared/report"
	"github.com/eksaudit/eksaudit/shared/store"
)

// Timeout outlasts the two scans of a busy cluster, with the default timers.
const Timeout = 5 * time.Minute

// Options say what to audit.
type Options struct {
	Clusters scan.Selectors
	// Profile is the AWS profile that the commands of fixes are to use.
	Profile string
	// Progress is told what is waited for.
	Progress func(string)
	// PollEvery is the pause between two reads of the table.
	PollEvery time.Duration
}

// Run reports only what a scan found after the request. It knows that scan by the request's id, so
// no two clocks need to agree.
func Run(ctx context.Context, cfg aws.Config, options Options) (report.Holdings, error) {
	found, err := doctor.Locate(ctx, cfg, deployment.AuditsOnRequest)
	if err != nil {
		return report.Holdings{}, err
	}
	holdings, err := found.Holdings(ctx)
	if err != nil {
		return report.Holdings{}, err
	}
	waits, err := choose(holdings, options.Clusters)
	if err != nil {
		return report.Holdings{}, err
	}
	request, now := rand.Text(), time.Now().UTC()
	nudges := lists.Map(waits, func(w *wait) engine.Nudge { return engine.Nudge{Cluster: w.cluster, SentAt: now, Request: request} })
	if err := queue.New(found.AWS, found.QueueURL).Send(ctx, nudges); err != nil {
		return report.Holdings{}, fmt.Errorf("the audit could not be queued: %s; eksaudit policy --audit prints the permissions", doctor.Reason(err))
	}
	if err := await(ctx, store.NewReader(found.AWS, found.Table), request, waits, options); err != nil {
		return report.Holdings{}, err
	}

	// What was stored before the request has no part in the answer.
	holdings.At, holdings.Clusters, holdings.Idle, holdings.Gaps = time.Now().UTC().Truncate(time.Second), nil, nil, nil
	for _, w := range waits {
		if gap := w.gap(); gap != "" {
			holdings.Gaps = append(holdings.Gaps, gap)
		}
		if w.scanned {
			holdings.Clusters = append(holdings.Clusters, doctor.JustAudited(w.record))
		}
	}
	if len(holdings.Clusters) == 0 {
		return report.Holdings{}, fmt.Errorf("%w: %s To see why: eksaudit doctor --region %s", exit.ErrTimeout, holdings.Gaps[0], found.Home)
	}
	return findings.WithProfile(holdings, options.Profile), nil
}

// choose takes a name for the clusters of that name in every audited region.
func choose(holdings report.Holdings, wanted scan.Selectors) (waits []*wait, _ error) {
	if err := wanted.CheckAccount(holdings.Account); err != nil {
		return nil, err
	}
	for _, s := range wanted {
		if !slices.ContainsFunc(holdings.Clusters, func(c report.HeldCluster) bool { return s.Matches(c.Region, c.Name) }) {
			names := lists.Map(holdings.Clusters, func(c report.HeldCluster) string { return c.Name })
			return nil, fmt.Errorf("the deployment in %s knows no cluster named %s%s", holdings.Home, s, spelling.Suggest(s.Name, names))
		}
	}
	for _, c := range holdings.Clusters {
		if wanted.Include(c.Region, c.Name) {
			waits = append(waits, &wait{cluster: engine.ClusterKey{Region: c.Region, Name: c.Name}, recorded: c.Coverage != report.NeverAudited})
		}
	}
	return waits, nil
}

// await returns no error when the time is up, since each wait then says how far it got.
func await(ctx context.Context, table *store.Reader, request string, waits []*wait, options Options) error {
	for left := slices.Clone(waits); len(left) > 0; left = slices.DeleteFunc(left, (*wait).settled) {
		options.Progress("waiting for " + prose.Some(lists.Map(left, (*wait).awaited)...))
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(options.PollEvery):
		}
		for _, w := range left {
			if err := w.update(ctx, table, request); err != nil {
				return err
			}
		}
	}
	return nil
}
