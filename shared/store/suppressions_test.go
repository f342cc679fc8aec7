package store

import (
	"testing"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/model/suppression"
	"github.com/eksaudit/eksaudit/shared/config"
)

func TestABadSuppressionSilencesNothingAndHidesNoOther(t *testing.T) {
	b, good := newBench(t), suppression.Stored{ID: "good", Suppression: config.Suppression{Check: "iam", Reason: "planned", Until: "2026-03-09"}}
	b.must(PutSuppression(t.Context(), b.fake.Config(), "table", good))
	if expiry := numberOf(b.fake.Items()[0], deployment.ExpiryKey); expiry < noon.AddDate(0, 1, 0).Unix() || expiry > noon.AddDate(0, 2, 0).Unix() {
		t.Errorf("it expires at %d", expiry)
	}
	newer := newItem(deployment.SuppressionsPartition, "newer", b.fake.Items()[0][dataAttr])
	newer[formatAttr] = number(format + 1)
	b.fake.Put(newer, newItem(deployment.SuppressionsPartition, "cut", text("{")),
		newItem(deployment.SuppressionsPartition, "everything", text(`{"reason": "r", "until": "2999-01-01"}`)))
	if got, err := b.reader().Suppressions(t.Context()); err != nil || len(got) != 1 || got[0] != good {
		t.Errorf("got %+v, with error %v", got, err)
	}
}
