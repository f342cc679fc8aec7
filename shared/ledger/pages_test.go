package ledger_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/ledger"
)

func TestManyFindingsOfOneCheckPageAFewAtATime(t *testing.T) {
	pager := ledger.Audience{Name: "pager", MinSeverity: finding.High, Pages: true}
	record := ledger.Record{Cluster: cluster, Entries: map[string]ledger.Entry{b.ID: {Finding: b, OpenedAt: start}}}
	for i := range 8 {
		f := with(a, func(f *finding.Finding) { f.ID, f.Subject = fmt.Sprint(i), fmt.Sprint(i) })
		record.Entries[f.ID] = ledger.Entry{Finding: f, OpenedAt: start}
	}
	expect := func(second int, want ...string) {
		t.Helper()
		var got []string
		for _, notice := range record.Owed(pager, at(second)) {
			got = append(got, notice.FindingIDs()...)
			record = record.Sending(pager, notice).Delivered(pager, notice, notice.FindingIDs())
		}
		if !slices.Equal(got, want) {
			t.Fatalf("at %d s: got %q, want %q", second, got, want)
		}
	}
	edit := func(id string, change func(*ledger.Entry)) {
		entry := record.Entries[id]
		change(&entry)
		record.Entries[id] = entry
	}
	expect(1, "0", "1", "2", "3", "4", "b")
	expect(2)
	edit("1", func(e *ledger.Entry) { e.WorsenedAt = at(3) })
	edit("7", func(e *ledger.Entry) { e.WorsenedAt, e.Finding.Severity = at(3), finding.Critical })
	expect(3, "7", "1")
	edit("0", func(e *ledger.Entry) { e.Resolution = finding.Fixed })
	edit("5", func(e *ledger.Entry) { e.Resolution = finding.Fixed })
	expect(4, "0", "6")
}
