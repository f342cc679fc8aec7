package history

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

const (
	home, global = "eu-west-1", "us-east-1"
	ec2Write     = "ec2:DeleteSubnet"
	iamWrite     = "iam:DeleteRole"
	iamRead      = "iam:GetRole"
	noise        = "ssm:UpdateInstanceInformation"
)

var (
	now      = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	dayAgo   = now.Add(-24 * time.Hour)
	tenPages = limits{pages: 10, duration: time.Minute}
)

// trail is a constructed event history. Each region's calls are a second apart, newest first.
type trail struct {
	calls map[string][]string
	// refuse returns the error code for a region's nth request, if it has one.
	refuse func(region string, nth int) string

	mu       sync.Mutex
	arrivals map[string][]time.Time
}

type item struct {
	EventTime       int64
	CloudTrailEvent string
}

func (s *trail) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var query struct {
		LookupAttributes []struct{ AttributeKey, AttributeValue string }
		StartTime        float64
		NextToken        string
	}
	if err := json.NewDecoder(r.Body).Decode(&query); err != nil || len(query.LookupAttributes) != 1 {
		http.Error(w, "one attribute is allowed", http.StatusBadRequest)
		return
	}
	region := strings.Split(r.Header.Get("Authorization"), "/")[2]
	s.mu.Lock()
	s.arrivals[region] = append(s.arrivals[region], time.Now())
	nth := len(s.arrivals[region])
	s.mu.Unlock()
	if s.refuse != nil {
		if code := s.refuse(region, nth); code != "" {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `{"__type":%q,"message":"no"}`, code)
			return
		}
	}
	attribute := query.LookupAttributes[0]
	from, _ := strconv.Atoi(query.NextToken)
	page := struct {
		Events    []item
		NextToken string `json:",omitempty"`
	}{Events: s.matching(region, attribute.AttributeKey, attribute.AttributeValue, int64(query.StartTime))[from:]}
	if len(page.Events) > pageSize {
		page.Events, page.NextToken = page.Events[:pageSize], strconv.Itoa(from+pageSize)
	}
	_ = json.NewEncoder(w).Encode(page)
}

func (s *trail) matching(region, key, value string, since int64) []item {
	items := []item{}
	for i, call := range s.calls[region] {
		service, api, _ := strings.Cut(call, ":")
		at := now.Add(-time.Duration(i) * time.Second)
		attributes := map[string]string{"EventSource": service + ".amazonaws.com", "ReadOnly": strconv.FormatBool(call == iamRead)}
		if attributes[key] == value && at.Unix() >= since {
			items = append(items, item{at.Unix(), fmt.Sprintf(`{"eventID":"%s/%d","eventTime":%q,"eventSource":%q,"eventName":%q}`,
				region, i, at.Format(time.RFC3339), attributes["EventSource"], api)})
		}
	}
	return items
}

// serve answers in process, so that the tests can run on a virtual clock.
func (s *trail) serve() aws.Config {
	s.arrivals = map[string][]time.Time{}
	return aws.Config{
		BaseEndpoint: new("http://127.0.0.1"), RetryMaxAttempts: 5,
		HTTPClient: smithyhttp.ClientDoFunc(func(request *http.Request) (*http.Response, error) {
			recorder := httptest.NewRecorder()
			s.ServeHTTP(recorder, request)
			return recorder.Result(), request.Context().Err()
		}),
		Credentials: credentials.NewStaticCredentialsProvider("testing", "testing", ""),
	}
}

func times(n int, call string, then ...string) []string {
	return append(slices.Repeat([]string{call}, n), then...)
}

func expect(t *testing.T, changes []events.Change, failures []snapshot.ReadFailure, wantIDs string, wantReasons ...string) {
	t.Helper()
	var ids []string
	for _, change := range changes {
		ids = append(ids, change.EventID)
	}
	matches := func(f snapshot.ReadFailure, reason string) bool {
		return f.Call == Actions()[0] && strings.Contains(f.Reason, reason) && f.Denied == strings.Contains(reason, "denied")
	}
	if strings.Join(ids, " ") != wantIDs || !slices.EqualFunc(failures, wantReasons, matches) {
		t.Errorf("got %v and %+v, want %s and %q", ids, failures, wantIDs, wantReasons)
	}
}

func TestWhatIsRead(t *testing.T) {
	for name, c := range map[string]struct {
		regions      []string
		home, global []string
		want         string
		failures     []string
		globalCalls  int
	}{
		"only IAM from its region": {
			regions: []string{home, home}, home: times(60, noise, ec2Write), global: []string{ec2Write, iamWrite},
			want: "eu-west-1/60 us-east-1/1", globalCalls: 1,
		},
		"IAM's region asked for": {
			regions: []string{home, global}, global: []string{ec2Write, iamWrite}, want: "us-east-1/1 us-east-1/0", globalCalls: 1,
		},
		"IAM's region busy with writes": {
			global: append([]string{iamWrite}, times(900, noise, iamWrite)...), want: "us-east-1/901 us-east-1/0", globalCalls: 2,
		},
		"IAM busy with reads": {global: append(times(900, iamRead), times(60, noise, iamWrite)...), want: "us-east-1/960", globalCalls: 3},
		"nothing from before": {home: append([]string{ec2Write}, times(3600, iamRead, ec2Write)...), want: "eu-west-1/0", globalCalls: 1},
		"too busy": {
			home: append([]string{ec2Write}, times(900, noise, ec2Write)...), want: "eu-west-1/0", globalCalls: 1,
			failures: []string{"in eu-west-1 it found more events than one scan reads; it read back to 2026-03-01 11:51:41 UTC"},
		},
		"a malformed event": {home: []string{"ec2:", ec2Write}, want: "eu-west-1/1", failures: []string{"eksaudit cannot read"}, globalCalls: 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			t.Log(name)
			if c.regions == nil {
				c.regions = []string{home}
			}
			stub := &trail{calls: map[string][]string{home: c.home, global: c.global}}
			changes, failures := tenPages.lookup(t.Context(), stub.serve(), c.regions, now.Add(-time.Hour), nil)
			expect(t, changes, failures, c.want, c.failures...)
			if got := len(stub.arrivals[global]); got != c.globalCalls {
				t.Errorf("%d calls in IAM's region, want %d", got, c.globalCalls)
			}
		})
	}
}

func TestAFailureKeepsWhatWasRead(t *testing.T) {
	for code, reason := range map[string]string{
		"AccessDeniedException":     "in eu-west-1 it was denied; it read back to 2026-03-01 11:59:11 UTC",
		"InvalidNextTokenException": "failed with InvalidNextTokenException",
		"ThrottlingException":       "was throttled until time ran out",
	} {
		stub := &trail{calls: map[string][]string{home: append([]string{ec2Write}, times(60, noise)...), global: {iamWrite}}}
		stub.refuse = func(_ string, nth int) string { return map[bool]string{true: code}[nth > 1] }
		synctest.Test(t, func(t *testing.T) {
			changes, failures := tenPages.lookup(t.Context(), stub.serve(), []string{home}, dayAgo, nil)
			expect(t, changes, failures, "eu-west-1/0 us-east-1/0", reason)
		})
	}
}

func TestEachRegionGetsOneCallASecond(t *testing.T) { synctest.Test(t, eachRegionGetsOneCallASecond) }

func eachRegionGetsOneCallASecond(t *testing.T) {
	const other = "eu-west-2"
	stub := &trail{calls: map[string][]string{home: times(160, noise, ec2Write), other: times(60, noise, ec2Write)}}
	stub.refuse = func(region string, nth int) string {
		return map[bool]string{true: "ThrottlingException"}[region == other && nth == 1]
	}
	cfg, read, start := stub.serve(), 0, time.Now()
	changes, failures := Lookup(t.Context(), cfg, []string{home, other}, dayAgo, func(events int) { read = events })
	expect(t, changes, failures, "eu-west-1/160 eu-west-2/60")
	for region, arrivals := range stub.arrivals {
		for i, at := range arrivals {
			// The limiter counts in floating point, so it may be a nanosecond early.
			if at.Sub(start).Round(time.Microsecond) < time.Duration(i)*time.Second {
				t.Errorf("call %d in %s came after %v", i+1, region, at.Sub(start))
			}
		}
	}
	if !stub.arrivals[other][0].Before(stub.arrivals[home][3]) {
		t.Error("one region waited for another")
	}
	if read != 222 {
		t.Errorf("progress ended at %d events", read)
	}
}

func TestCancellingStopsAWaitAndACall(t *testing.T) { synctest.Test(t, cancellingStopsAWaitAndACall) }

func cancellingStopsAWaitAndACall(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stub := &trail{calls: map[string][]string{home: append([]string{ec2Write}, times(60, noise)...)}}
	stub.refuse = func(region string, _ int) string {
		if region == global {
			<-ctx.Done()
		}
		return ""
	}
	changes, failures := tenPages.lookup(ctx, stub.serve(), []string{home}, dayAgo, func(int) { cancel() })
	expect(t, changes, failures, "eu-west-1/0", "eu-west-1 it was interrupted", "us-east-1 (for IAM's events) it was interrupted")
}
