package engine_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/eksaudit/eksaudit/internal/model/digest"
	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/engine"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/sim"
)

const sharing = 6

// newSharingRig has clusters whose nodes share a role, which loses a policy. Three mails have gone out.
func newSharingRig(t *testing.T, prepare func(*rig)) *rig {
	t.Helper()
	var fleet []*stock.Cluster
	for i := range sharing {
		c := stock.Terraform(fmt.Sprint("cluster-", i))
		c.Compute.NodeGroups.Items[0].RoleARN = c.AddNodeRole("shared")
		c.AddEntry(stock.RoleARN("shared"), "EC2_LINUX")
		fleet = append(fleet, c)
	}
	r := newRig(t, fleet...)
	prepare(r)
	for _, c := range fleet {
		c.Detach("shared", stock.PullPolicy)
	}
	r.feed(r.call("iam:DetachRolePolicy", fmt.Sprintf(`{"roleName":"shared","policyArn":%q}`, stock.Managed(stock.PullPolicy).ARN)))
	r.run(time.Minute)
	return r
}

// expectMessages takes the sink's messages: so many notices, and one digest of so many findings, if any.
func (r *rig) expectMessages(sink *sim.Sink, notices, digested int) {
	r.t.Helper()
	got, digests := sink.Take(), sink.TakeDigests()
	if len(got) != notices || len(digests) != min(digested, 1) || digested > 0 && len(digests[0].Items) != digested {
		r.t.Fatalf("%d notices and the digests %+v; want %d, and %d findings in a digest", len(got), digests, notices, digested)
	}
}

func TestEachSinkForPeopleGetsItsOwnDigest(t *testing.T) {
	chat := &sim.Sink{}
	r := newSharingRig(t, func(r *rig) { r.Auditor.Sinks.Chat = chat })
	chat.Err = finding.ErrNotListening
	r.run(time.Hour)
	r.expectMessages(r.JSON, sharing, 0)
	r.expectMessages(r.Text, 3, 3)
	chat.Err = nil
	r.run(20 * time.Minute)
	r.expectMessages(chat, 3, 3)
	r.expectMessages(r.Text, 0, 0)
}

func TestADigestLeavesOutWhatWasSuppressedWhileItWaited(t *testing.T) {
	r := newSharingRig(t, func(*rig) {})
	r.reconfigure(func(c *config.Config) {
		c.Suppress = []config.Suppression{{Check: "iam.node-image-pull", Cluster: "cluster-5", Reason: "known", Until: r.Now().Format(time.DateOnly)}}
	})
	r.run(10 * time.Minute)
	r.expectMessages(r.Text, 3, 2)
}

func TestASinkThatTakesNoDigestGetsEveryUpdate(t *testing.T) {
	r := newSharingRig(t, func(r *rig) { r.Auditor.Sinks.Text = struct{ engine.Sink }{r.Text} })
	r.run(10 * time.Minute)
	r.expectMessages(r.Text, sharing, 0)
}

// savingOutboxes calls a function before each save.
type savingOutboxes struct {
	engine.OutboxStore
	before func(digest.Outbox) error
}

func (s savingOutboxes) SaveOutbox(ctx context.Context, outbox digest.Outbox) error {
	if err := s.before(outbox); err != nil {
		return err
	}
	return s.OutboxStore.SaveOutbox(ctx, outbox)
}

func TestAFailingOutboxHoldsUpNoAlert(t *testing.T) {
	r := newSharingRig(t, func(r *rig) {
		r.Auditor.Outboxes = savingOutboxes{r.Store, func(digest.Outbox) error { return errOutage }}
	})
	r.run(10 * time.Minute)
	r.expectMessages(r.Text, sharing, 0)
}

func TestASaveThatLosesARaceIsMadeAgain(t *testing.T) {
	saves := 0
	r := newSharingRig(t, func(r *rig) {
		r.Auditor.Outboxes = savingOutboxes{r.Store, func(outbox digest.Outbox) error {
			if saves++; saves%2 == 0 {
				return nil
			}
			rival, _ := r.Store.LoadOutbox(t.Context(), outbox.Sink)
			return r.Store.SaveOutbox(t.Context(), rival)
		}}
	})
	r.run(10 * time.Minute)
	r.expectMessages(r.Text, 3, 3)
}

func (r *rig) flap(times int) {
	for range times {
		r.feed(r.closeKubelet())
		r.run(5 * time.Minute)
		r.feed(r.openKubelet())
		r.run(5 * time.Minute)
	}
}

func TestPeopleHearOfFlappingThatBeganWhileTheirSinkFailed(t *testing.T) {
	r := newRig(t)
	r.Text.Err = errOutage
	r.flap(4)
	r.Text.Err = nil
	r.flap(2)
	if heard := r.Text.Take(); len(heard) != 1 || heard[0].Updates[0].Flapping == nil {
		t.Errorf("heard %q", summarise(heard))
	}
}

func TestAFightThatScansCatchOnOneSideHasNotStopped(t *testing.T) {
	r := newRig(t)
	r.flap(3)
	for range 12 {
		r.feed(r.closeKubelet())
		r.feed(r.openKubelet())
		r.run(10 * time.Minute)
	}
	r.expectMessages(r.Text, 5, 0)
	r.run(time.Hour)
	r.expectMessages(r.Text, 0, 1)
}

func TestAFlappingFindingHoldsUpNoOtherAndIsNewsAgainOnceItHasStopped(t *testing.T) {
	r := newRig(t)
	r.flap(4)
	r.expectMessages(r.Text, 5, 0)
	r.prod.Detach(r.prod.NodeRole, stock.PullPolicy)
	r.feed(r.call("iam:DetachRolePolicy", fmt.Sprintf(`{"roleName":%q}`, r.prod.NodeRole)))
	r.run(time.Minute)
	r.expect(r.Text, "opened iam.node-image-pull")

	r.run(70 * time.Minute)
	r.expectMessages(r.Text, 0, 1)
	r.run(3 * time.Hour)
	r.flap(1)
	r.expect(r.Text, kubeletOpened, kubeletFixed)
}

func TestADigestDoesNotCountAsOpenWhatWasSuppressedAfterItsMail(t *testing.T) {
	r := newSharingRig(t, func(*rig) {})
	r.reconfigure(func(c *config.Config) {
		c.Suppress = []config.Suppression{{Check: "iam.node-image-pull", Cluster: "cluster-0", Reason: "known", Until: r.Now().Format(time.DateOnly)}}
	})
	r.run(10 * time.Minute)
	if digests := r.Text.TakeDigests(); len(digests) != 1 || digests[0].StillOpen != sharing-1 {
		t.Errorf("got %+v; want one digest with %d open", digests, sharing-1)
	}
}
