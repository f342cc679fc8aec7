// Package fakepagerduty is PagerDuty's Events API v2 on loopback. Its fields, limits, status codes and
// de-duplication follow docs/events-API-v2 in github.com/PagerDuty/developer-docs.
package fakepagerduty

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
	"unicode/utf8"
)

const (
	keyLength   = 32
	maxDedupKey = 255
	maxSummary  = 1024
	maxBytes    = 512_000
	// callsAMinute is for each key.
	callsAMinute = 120
)

// Event is what a client sent.
type Event struct {
	RoutingKey string `json:"routing_key"`
	Action     string `json:"event_action"`
	DedupKey   string `json:"dedup_key"`
	Payload    struct {
		Summary, Source, Severity, Timestamp, Component, Group, Class string
		Details                                                       map[string]string `json:"custom_details"`
	}
}

// Server keeps the alerts that its events leave open.
type Server struct {
	// URL takes events.
	URL string

	mu       sync.Mutex
	open     []Event
	accepted []Event
	failures []int
	deleted  []string
	calls    map[string][]time.Time
}

// Start serves until the test ends.
func Start(t *testing.T) *Server {
	s, routes := &Server{calls: map[string][]time.Time{}}, http.NewServeMux()
	routes.HandleFunc("POST /v2/enqueue", s.enqueue)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	s.URL = server.URL + "/v2/enqueue"
	return s
}

// Fail answers the next calls with these statuses. Each answer quotes the call, as a proxy's might.
func (s *Server) Fail(statuses ...int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures = statuses
}

// DeleteIntegration has the key rejected from now on.
func (s *Server) DeleteIntegration(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deleted = append(s.deleted, key)
}

// Open gives the trigger of each alert that has not been resolved.
func (s *Server) Open() []Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.open)
}

// Take gives the events that were accepted since it was last called.
func (s *Server) Take() []Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.accepted
	s.accepted = nil
	return taken
}

func (s *Server) enqueue(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var event Event
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = json.Unmarshal(body, &event)
	}
	switch problem := s.problemOf(event); {
	case len(s.failures) > 0:
		w.Header().Set("Location", "/v2/enqueue")
		http.Error(w, string(body), s.failures[0])
		s.failures = s.failures[1:]
	case err != nil || len(body) > maxBytes || problem != "":
		http.Error(w, fmt.Sprintf(`{"status":"invalid event","message":"Event object is invalid","errors":[%q]}`, problem), http.StatusBadRequest)
	case !s.admits(event.RoutingKey):
		http.Error(w, "Request Limit Exceeded", http.StatusTooManyRequests)
	default:
		s.apply(event)
		w.WriteHeader(http.StatusAccepted)
		fmt.Fprintf(w, `{"status":"success","message":"Event processed","dedup_key":%q}`, event.DedupKey)
	}
}

func (s *Server) problemOf(event Event) string {
	payload := event.Payload
	_, badTime := time.Parse(time.RFC3339, payload.Timestamp)
	switch {
	case len(event.RoutingKey) != keyLength:
		return "Length of 'routing_key' is incorrect (should be 32 characters)"
	case slices.Contains(s.deleted, event.RoutingKey):
		return "Invalid routing key"
	case !slices.Contains([]string{"trigger", "acknowledge", "resolve"}, event.Action):
		return "'event_action' is missing or blank"
	case len(event.DedupKey) > maxDedupKey, event.Action != "trigger" && event.DedupKey == "":
		return "'dedup_key' is missing or too long"
	case event.Action != "trigger":
		return ""
	case payload.Summary == "" || utf8.RuneCountInString(payload.Summary) > maxSummary:
		return "'payload.summary' is missing or too long"
	case payload.Source == "" || !slices.Contains([]string{"critical", "error", "warning", "info"}, payload.Severity):
		return "'payload.source' or 'payload.severity' is invalid"
	case payload.Timestamp != "" && badTime != nil:
		return "'payload.timestamp' is invalid"
	}
	return ""
}

func (s *Server) admits(key string) bool {
	s.calls[key] = slices.DeleteFunc(s.calls[key], func(at time.Time) bool { return time.Since(at) > time.Minute })
	if len(s.calls[key]) == callsAMinute {
		return false
	}
	s.calls[key] = append(s.calls[key], time.Now())
	return true
}

// apply drops a resolve whose routing key is not its trigger's.
func (s *Server) apply(event Event) {
	s.accepted = append(s.accepted, event)
	same := func(open Event) bool { return open.RoutingKey == event.RoutingKey && open.DedupKey == event.DedupKey }
	switch {
	case event.Action == "resolve":
		s.open = slices.DeleteFunc(s.open, same)
	case event.Action == "trigger" && !slices.ContainsFunc(s.open, same):
		s.open = append(s.open, event)
	}
}
