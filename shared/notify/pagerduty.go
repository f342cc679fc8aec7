package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/eksaudit/eksaudit/internal/aws/call"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/report"
)

const (
	// eventTimeout and eventAttempts outlast a hiccup. An outage is left to the sweep.
	eventTimeout  = 5 * time.Second
	eventAttempts = 3
	// maxAnswer fits PagerDuty's list of errors, and cuts a proxy's page.
	maxAnswer = 300
)

var (
	// errRejected is for one event, and errRateLimited for all of a key's for a while. Neither is tried again at once.
	errRejected    = errors.New("PagerDuty rejected the event")
	errRateLimited = errors.New("PagerDuty's rate limit for the key was reached")
)

// PagerDuty triggers and resolves alerts through the Events API v2.
type PagerDuty struct {
	// URL is where events go. NewPagerDuty sets that of the service region.
	URL string

	keys   keySource
	client *http.Client
}

// NewPagerDuty reads the integration key from Secrets Manager for each notice, so a new one counts at once.
func NewPagerDuty(cfg aws.Config, settings config.PagerDuty) *PagerDuty {
	host := "events.pagerduty.com"
	if settings.ServiceRegion == "eu" {
		host = "events.eu.pagerduty.com"
	}
	return &PagerDuty{URL: "https://" + host + "/v2/enqueue", keys: newKeySource(cfg, settings.SecretARN), client: &http.Client{
		Timeout: eventTimeout,
		// The key is in the body, which a redirect would send on.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Check implements engine.CheckedSink. Only an event can show that PagerDuty knows the key.
func (p *PagerDuty) Check(ctx context.Context) error {
	_, err := p.keys.current(ctx)
	return err
}

// Deliver sends an event for each update. One that is rejected holds up no other; any other failure
// leaves the rest for the next attempt.
func (p *PagerDuty) Deliver(ctx context.Context, notice finding.Notice) (delivered []string, err error) {
	if len(notice.Updates) == 0 {
		return nil, nil
	}
	key, err := p.keys.current(ctx)
	if err != nil {
		return nil, err
	}
	var rejection error
	for _, update := range notice.Updates {
		switch err := p.deliver(ctx, key, notice.Cluster, update); {
		case errors.Is(err, errRejected):
			rejection = err
		case err != nil:
			return delivered, err
		default:
			delivered = append(delivered, update.ID)
		}
	}
	return delivered, rejection
}

// deliver also resolves with the key from before a rotation, since PagerDuty drops a resolve that comes
// with another key than its trigger did.
func (p *PagerDuty) deliver(ctx context.Context, key routingKey, cluster finding.Cluster, update finding.Update) error {
	event := report.PagerDuty(cluster, update)
	if err := p.send(ctx, key.value, event); err != nil || !update.Closed() || !key.mayBeNewerThan(update.OpenedAt) {
		return err
	}
	former, err := p.keys.previous(ctx)
	if err != nil || former == "" || former == key.value {
		return err
	}
	// Its integration may have been deleted since.
	if err := p.send(ctx, former, event); !errors.Is(err, errRejected) {
		return err
	}
	return nil
}

func (p *PagerDuty) send(ctx context.Context, key string, event report.PagerDutyEvent) error {
	body, err := json.Marshal(struct {
		RoutingKey string `json:"routing_key"`
		report.PagerDutyEvent
	}{key, event})
	if err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		err := p.post(ctx, key, body)
		if err == nil || errors.Is(err, errRejected) || errors.Is(err, errRateLimited) || attempt == eventAttempts || call.Pause(ctx, attempt) != nil {
			return err
		}
	}
}

func (p *PagerDuty) post(ctx context.Context, key string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.URL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := p.client.Do(request)
	if err != nil {
		return fmt.Errorf("PagerDuty could not be reached: %w", err)
	}
	defer response.Body.Close() //nolint:errcheck // It is only read.
	// The status decides. The answer is cut only after the key is out of it.
	text, _ := io.ReadAll(io.LimitReader(response.Body, 1<<16))
	answer := fmt.Sprintf("HTTP %d %.*s", response.StatusCode, maxAnswer, strings.ReplaceAll(string(text), key, "(the key)"))
	switch status := response.StatusCode; {
	case status == http.StatusAccepted:
		return nil
	case status == http.StatusTooManyRequests:
		return fmt.Errorf("%w: %s", errRateLimited, answer)
	case status >= http.StatusBadRequest && status < http.StatusInternalServerError && status != http.StatusRequestTimeout:
		return fmt.Errorf("%w: %s", errRejected, answer)
	}
	return fmt.Errorf("PagerDuty did not accept the event: %s", answer)
}
