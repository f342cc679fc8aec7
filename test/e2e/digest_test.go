package e2e

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/model/digest"
	"github.com/eksaudit/eksaudit/shared/store"
)

var storedTime = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)

// digest opens a finding for the third time, so that it flaps and its end waits.
func (s *story) digest(t *testing.T) {
	s.detach(t, pullPolicy)
	s.opened(t, "iam.node-image-pull", "DetachRolePolicy")
	s.reattach(t, pullPolicy)
	if n := s.news(t); len(n.mails) > 0 || len(n.serious()) != 1 {
		t.Fatalf("want only programs to hear of its end, got %+v", n)
	}
	s.requirePaged(t, nil)

	// No timer shortens that wait.
	s.editOutboxes(t, func(outbox *digest.Outbox) {
		check(json.Unmarshal(storedTime.ReplaceAllFunc(must(json.Marshal(outbox)), func(at []byte) []byte {
			return must(time.Parse(time.RFC3339, string(at))).AddDate(0, 0, -2).AppendFormat(nil, time.RFC3339Nano)
		}), outbox))
	})
	s.tick(t)
	if n := s.news(t); len(n.mails) != 1 || !strings.Contains(n.mails[0].Message, "cannot pull images") || len(n.updates) > 0 ||
		strings.Count(s.functions[deployment.Audit].Log(), "delivered a digest") != 2 {
		t.Fatalf("want one digest by mail and one in chat, got %+v", n)
	}
	// The steps that follow open the same finding.
	s.editOutboxes(t, func(outbox *digest.Outbox) { outbox.Causes = nil })
}

func (d *deployed) editOutboxes(t *testing.T, edit func(*digest.Outbox)) {
	table := store.NewAudit(d.config(home), d.outputs[deployment.OutputTable])
	for _, sink := range []string{"text", "chat"} {
		outbox := must(table.LoadOutbox(t.Context(), sink))
		edit(&outbox)
		check(table.SaveOutbox(t.Context(), outbox))
	}
}
