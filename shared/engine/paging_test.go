package engine_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/sim"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// checkedSink fails its check whenever it would fail a delivery.
type checkedSink struct{ *sim.Sink }

func (s checkedSink) Check(context.Context) error { return s.Err }

func (r *rig) switchPaging(pager *sim.Sink) *sim.Sink {
	r.Auditor.Sinks.PagerDuty = nil
	r.reconfigure(func(c *config.Config) {
		if c.Notify.PagerDuty.SecretARN = ""; pager != nil {
			c.Notify.PagerDuty.SecretARN, r.Auditor.Sinks.PagerDuty = "secret", checkedSink{pager}
		}
	})
	r.run(3 * time.Minute)
	return pager
}

func TestASuppressionResolvesAPageAndItsEndPagesAgain(t *testing.T) {
	r := newRig(t)
	pager := r.switchPaging(&sim.Sink{})
	r.broken()
	r.expect(pager, kubeletOpened)
	r.suppressToday()
	r.runUntilMidnight()
	r.expect(pager, "resolved network.api-to-kubelet suppressed")
	r.run(3 * time.Minute)
	r.expect(pager, kubeletOpened)
}

func TestNeitherANoteNorAFailedReadPagesByDefault(t *testing.T) {
	r := newRig(t)
	pager := r.switchPaging(&sim.Sink{})
	r.prod.Failures, r.prod.Cluster.LogTypes = []snapshot.ReadFailure{{Call: "kms:GetKeyPolicy", Denied: true}}, nil
	r.reconfigure(func(c *config.Config) { c.Posture = true })
	r.run(5 * time.Minute)
	r.expect(r.Text, "opened coverage.read-failed")
	r.expect(pager)
	r.reconfigure(func(c *config.Config) { c.Notify.PagerDuty.MinSeverity = finding.Medium })
	r.run(3 * time.Minute)
	r.expect(pager, "opened coverage.read-failed")
}

func TestPagingSwitchedOnGetsWhatIsOpenAndWhatClosedWhileItWasOff(t *testing.T) {
	r := newRig(t)
	r.broken()
	pager := r.switchPaging(&sim.Sink{})
	r.expect(pager, kubeletOpened)
	r.switchPaging(nil)
	r.feed(r.openKubelet())
	r.run(time.Hour)
	r.expect(pager)
	r.expect(r.switchPaging(pager), kubeletFixed)
}

func TestAFailingPagerAlarmsEvenOnAQuietDayAndLosesNoPage(t *testing.T) {
	r, log := newRig(t), &strings.Builder{}
	r.Sweeper.Log = slog.New(slog.NewJSONHandler(log, nil))
	overdue := func() bool {
		log.Reset()
		r.run(2 * time.Minute)
		return strings.Contains(log.String(), `"Overdue":1`)
	}
	pager := r.switchPaging(&sim.Sink{Err: errors.New("no such secret")})
	if r.run(20 * time.Minute); !overdue() {
		t.Errorf("no alarm:\n%s", log)
	}
	r.broken()
	pager.Err = nil
	r.run(3 * time.Minute)
	r.expect(pager, kubeletOpened)
	if overdue() {
		t.Errorf("the alarm lasts:\n%s", log)
	}
}
