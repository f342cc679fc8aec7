package notify

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"
	"github.com/aws/smithy-go"

	"github.com/eksaudit/eksaudit/internal/testing/fakepagerduty"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/finding"
)

var firstKey, secondKey = strings.Repeat("a1", 16), strings.Repeat("B2", 16)

type fakeSecret struct {
	current, previous string
	createdAt         time.Time
	previousErr       error
}

func (f *fakeSecret) GetSecretValue(_ context.Context, in *secretsmanager.GetSecretValueInput, _ ...func(*secretsmanager.Options)) (*secretsmanager.GetSecretValueOutput, error) {
	switch {
	case *in.VersionStage == "AWSCURRENT":
		return &secretsmanager.GetSecretValueOutput{SecretString: &f.current, CreatedDate: &f.createdAt}, nil
	case f.previous == "":
		return nil, &types.ResourceNotFoundException{}
	}
	return &secretsmanager.GetSecretValueOutput{SecretString: &f.previous}, f.previousErr
}

func newPager(t *testing.T) (*PagerDuty, *fakepagerduty.Server, *fakeSecret) {
	server, secret, pager := fakepagerduty.Start(t), &fakeSecret{current: firstKey}, NewPagerDuty(aws.Config{}, config.PagerDuty{})
	pager.URL, pager.keys.client = server.URL, secret
	return pager, server, secret
}

func resolved(notice finding.Notice) finding.Notice {
	for i := range notice.Updates {
		notice.Updates[i].Transition = finding.Resolved
	}
	return notice
}

func mustDeliver(t *testing.T, pager *PagerDuty, notice finding.Notice) {
	t.Helper()
	if delivered, err := pager.Deliver(t.Context(), notice); err != nil || len(delivered) != len(notice.Updates) {
		t.Fatalf("%d delivered, error %v", len(delivered), err)
	}
}

func TestAFindingIsOneAlertFromItsTriggerToItsResolve(t *testing.T) {
	pager, server, _ := newPager(t)
	mustDeliver(t, pager, constructedNotice(2))
	mustDeliver(t, pager, constructedNotice(2))
	open := server.Open()
	if got := open[0].Payload; len(open) != 2 || open[0].DedupKey != "id-0" || got.Severity != "error" || got.Details["fix"] != "Open it." ||
		got.Summary != "BROKEN prod (111122223333 eu-west-1): nodes cannot join" || got.Class != "network.node-to-api" {
		t.Errorf("open are %+v", open)
	}
	if mustDeliver(t, pager, resolved(constructedNotice(2))); len(server.Open()) > 0 {
		t.Errorf("open are %+v", server.Open())
	}
}

func TestAHugeAndHostileFindingFitsAnEvent(t *testing.T) {
	pager, server, _ := newPager(t)
	notice, huge := constructedNotice(1), strings.Repeat("<é\x1b\u202e", 100_000)
	f := &notice.Updates[0].Finding
	f.Title, f.Detail, f.Fix, f.Unseen, f.Resources, f.Affects = huge, huge, huge+"\n"+huge, huge, []string{huge, huge}, []string{huge}
	mustDeliver(t, pager, notice)
	payload := server.Open()[0].Payload
	for name, text := range payload.Details {
		if strings.ContainsAny(payload.Summary+text, "\x1b\u202e\ufffd") {
			t.Errorf("the summary or %s is not plain text", name)
		}
	}
}

func TestEachAnswerOfPagerDutyLeavesTheRightUpdatesPending(t *testing.T) {
	for name, test := range map[string]struct {
		answers   []int
		delivered int
		mention   string
	}{
		"a hiccup":     {[]int{http.StatusBadGateway, http.StatusInternalServerError}, 3, ""},
		"an outage":    {[]int{500, 500, 503}, 0, "did not accept the event: HTTP 503"},
		"one rejected": {[]int{http.StatusBadRequest}, 2, "rejected the event: HTTP 400"},
		"rate limited": {[]int{http.StatusTooManyRequests}, 0, "rate limit"},
		"a redirect":   {[]int{307, 307, 307}, 0, "HTTP 307"},
		"a proxy's OK": {[]int{200, 200, 200}, 0, "HTTP 200"},
	} {
		pager, server, _ := newPager(t)
		server.Fail(test.answers...)
		delivered, err := pager.Deliver(t.Context(), constructedNotice(3))
		if len(delivered) != test.delivered || len(server.Open()) != test.delivered || (err == nil) != (test.mention == "") ||
			err != nil && (!strings.Contains(err.Error(), test.mention) || strings.Contains(err.Error(), firstKey)) {
			t.Errorf("%s: %d delivered, error %v", name, len(delivered), err)
		}
	}
	pager, server, _ := newPager(t)
	if delivered, err := pager.Deliver(t.Context(), constructedNotice(130)); len(delivered) != 120 || len(server.Open()) != 120 || err == nil {
		t.Errorf("over the rate limit %d were delivered, error %v", len(delivered), err)
	}
}

func TestAnAlertFromBeforeARotationStillResolves(t *testing.T) {
	for name, test := range map[string]struct {
		spoil    func(*fakepagerduty.Server, *fakeSecret)
		leftOpen int
	}{
		"both keys work":          {func(*fakepagerduty.Server, *fakeSecret) {}, 0},
		"the old key was deleted": {func(server *fakepagerduty.Server, _ *fakeSecret) { server.DeleteIntegration(firstKey) }, 1},
		"only the current version may be read": {func(_ *fakepagerduty.Server, secret *fakeSecret) {
			secret.previousErr = &smithy.GenericAPIError{Code: "AccessDeniedException"}
		}, 1},
	} {
		pager, server, secret := newPager(t)
		notice := constructedNotice(1)
		notice.Updates[0].OpenedAt = notice.At
		mustDeliver(t, pager, notice)
		secret.current, secret.previous, secret.createdAt = secondKey, firstKey, notice.At.Add(time.Hour)
		test.spoil(server, secret)
		if mustDeliver(t, pager, resolved(notice)); len(server.Open()) != test.leftOpen {
			t.Errorf("%s: open are %+v", name, server.Open())
		}

		server.Take()
		later := constructedNotice(1)
		later.Updates[0].OpenedAt = notice.At.AddDate(0, 0, 2)
		if mustDeliver(t, pager, resolved(later)); len(server.Take()) != 1 {
			t.Errorf("%s: the old key is still used", name)
		}
	}
}

func TestTheSecretIsAKeyAloneOrInJSONAndIsNeverQuoted(t *testing.T) {
	for text, good := range map[string]bool{
		firstKey + "\r\n": true, `{"key": "` + firstKey + `"}`: true, `{"team": "x", "routing_key": "` + firstKey + `"}`: true,
		"": false, firstKey + "0": false, `{"a": "` + firstKey + `", "b": "` + secondKey + `"}`: false, `{"routing_key": 1}`: false,
	} {
		pager, _, secret := newPager(t)
		secret.current = text
		if err := pager.Check(t.Context()); (err == nil) != good || err != nil && strings.Contains(err.Error(), firstKey) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestTheServiceRegionChoosesTheHost(t *testing.T) {
	for region, want := range map[string]string{"us": "https://events.pagerduty.com/v2/enqueue", "eu": "https://events.eu.pagerduty.com/v2/enqueue"} {
		if got := NewPagerDuty(aws.Config{}, config.PagerDuty{ServiceRegion: region}).URL; got != want {
			t.Errorf("%s: %s", region, got)
		}
	}
}
