package store

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/shared/engine"
	"github.com/eksaudit/eksaudit/shared/ledger"
)

// wireValue is an attribute in DynamoDB's JSON.
type wireValue struct {
	S  string   `json:",omitempty"`
	N  string   `json:",omitempty"`
	B  []byte   `json:",omitempty"`
	SS []string `json:",omitempty"`
}

func (v wireValue) attribute() types.AttributeValue {
	switch {
	case v.N != "":
		return &types.AttributeValueMemberN{Value: v.N}
	case v.B != nil:
		return &types.AttributeValueMemberB{Value: v.B}
	case v.SS != nil:
		return &types.AttributeValueMemberSS{Value: v.SS}
	}
	return text(v.S)
}

// format1 is a bench that holds the fixture. Never regenerate that: see testdata/README.md.
func format1(t *testing.T) *bench { return benchOf(t, "testdata/table-format-1.json") }

func benchOf(t *testing.T, fixture string) *bench {
	b := newBench(t)
	data, err := os.ReadFile(fixture)
	var items []map[string]wireValue
	b.must(err, json.Unmarshal(data, &items))
	for _, wire := range items {
		stored := item{}
		for name, value := range wire {
			stored[name] = value.attribute()
		}
		b.fake.Put(stored)
	}
	return b
}

// wantWhole fails for each stored value that did not come through being opened. New fields may join them.
func wantWhole[T any](t *testing.T, stored string, opened T) {
	t.Helper()
	again, err := json.Marshal(opened)
	if err != nil || !gjson.Parse(stored).IsObject() {
		t.Fatalf("stored %q, with error %v", stored, err)
	}
	var compare func(path string, want, got gjson.Result)
	compare = func(path string, want, got gjson.Result) {
		switch {
		case want.IsObject():
			for name, member := range want.Map() {
				compare(path+"."+name, member, got.Map()[name])
			}
		case want.IsArray():
			for i, element := range want.Array() {
				compare(fmt.Sprint(path, ".", i), element, got.Get(fmt.Sprint(i)))
			}
		case want.Raw != got.Raw:
			t.Errorf("%s was stored as %s, and opens as %q", path, want.Raw, got.Raw)
		}
	}
	compare(fmt.Sprintf("%T", opened), gjson.Parse(stored), gjson.ParseBytes(again))
}

func TestEveryFieldOfFormat1Opens(t *testing.T) {
	b, ctx := format1(t), t.Context()
	dataOf := func(partition string) string { return textOf(b.stored(partition)[0], dataAttr) }
	for _, journal := range []engine.Journal{"cluster/eu-west-1/prod", "refused/cluster/eu-west-1/prod"} {
		entries, err := b.Entries(ctx, journal, noon)
		if err != nil || len(entries) != 1 {
			t.Fatalf("%s has %d entries, with error %v", journal, len(entries), err)
		}
		wantWhole(t, dataOf("journal#"+string(journal)), entries[0])
	}
	if found, err := b.Lookup(ctx, []string{"sg-1"}); err != nil || !cmp.Equal(found["sg-1"], []engine.ClusterKey{dev, prod}) {
		t.Errorf("the index gave %v, with error %v", found, err)
	}
	statuses, err := b.Statuses(ctx)
	b.must(err)
	wantWhole(t, dataOf("clusters"), statuses[0])
	beat, err := decodeData[engine.Heartbeat](b.stored(heartbeatPartition)[0])
	b.must(err)
	wantWhole(t, dataOf("heartbeat"), beat)

	wantWhole(t, b.unzipped("record#"), b.load(prod))
}

func (b *bench) unzipped(partition string) string {
	unzipped, err := gzip.NewReader(bytes.NewReader(joinParts(b.stored(partition))))
	b.must(err)
	body, err := io.ReadAll(unzipped)
	b.must(err)
	return string(body)
}

func TestTheSnapshotsSuppressionsAndPagingOfFormat1Open(t *testing.T) {
	b := benchOf(t, "testdata/table-format-1-on-call.json")
	wantWhole(t, b.unzipped("record#"), b.load(prod))
	suppressions, err := b.reader().Suppressions(t.Context())
	if err != nil || len(suppressions) != 1 {
		t.Fatalf("got %v, with error %v", suppressions, err)
	}
	wantWhole(t, textOf(b.stored("suppressions")[0], dataAttr), suppressions[0])
	kept, err := b.reader().SnapshotBefore(t.Context(), prod, noon.Add(time.Second))
	if err != nil || !kept.TakenAt.Equal(noon) {
		t.Fatalf("got %+v, with error %v", kept, err)
	}
	kept.TakenAt = time.Time{} // The head has it.
	wantWhole(t, b.unzipped("snapshot#"), kept)
}

func TestFormat1KeepsItsMeaning(t *testing.T) {
	b := format1(t)
	record := b.load(prod)
	var owed []string
	for _, notice := range record.Ledger.Owed(ledger.Audience{Name: "json"}, noon.Add(time.Hour)) {
		for _, update := range notice.Updates {
			owed = append(owed, strings.TrimSpace(fmt.Sprint(update.ID, " ", update.Transition, " ", update.Resolution)))
		}
	}
	slices.Sort(owed)
	if diff := cmp.Diff([]string{"closed resolved cluster-deleted", "suppressed resolved suppressed", "worsened worsened"}, owed); diff != "" {
		t.Error(diff)
	}
	if len(record.Ledger.Entries) != 4 || record.Ledger.Candidates["candidate"].Origin.SeenAt.IsZero() {
		t.Errorf("the ledger is %+v", record.Ledger)
	}
	b.must(b.Save(t.Context(), record))
}

func TestANewerFormatIsNeitherReadNorOverwritten(t *testing.T) {
	ctx, ids := t.Context(), []string{"sg-1"}
	load := func(b *bench) error { _, err := b.Load(ctx, prod); return err }
	for name, test := range map[string]struct {
		partition string
		call      func(*bench) error
		want      error
	}{
		"load a head":      {"clusters", load, ErrNewerFormat},
		"load a body":      {"record#", load, ErrNewerFormat},
		"save":             {"clusters", func(b *bench) error { return b.Save(ctx, marked(prod, 1, "x")) }, ErrNewerFormat},
		"save as new":      {"clusters", func(b *bench) error { return b.Save(ctx, marked(prod, 0, "x")) }, ErrNewerFormat},
		"delete":           {"clusters", func(b *bench) error { return b.Delete(ctx, marked(prod, 1, "x")) }, ErrNewerFormat},
		"clear old bodies": {"record#", func(b *bench) error { return b.Save(ctx, marked(prod, 1, "x")) }, nil},
		"look up":          {"id#", func(b *bench) error { _, err := b.Lookup(ctx, ids); return err }, ErrNewerFormat},
		"index":            {"id#", func(b *bench) error { return b.Index(ctx, prod, ids) }, ErrNewerFormat},
		"unindex":          {"id#", func(b *bench) error { return b.Unindex(ctx, prod, ids) }, ErrNewerFormat},
		"read a journal":   {"journal#", func(b *bench) error { _, err := b.Entries(ctx, "cluster/eu-west-1/prod", noon); return err }, ErrNewerFormat},
		"beat":             {"heartbeat", func(b *bench) error { return b.Beat(ctx, engine.Heartbeat{}) }, ErrNewerFormat},
	} {
		b := format1(t)
		newer := b.stored(test.partition)[0]
		newer[formatAttr] = number(format + 1)
		b.fake.Put(newer)
		if err := test.call(b); !errors.Is(err, test.want) || !b.holds(newer) {
			t.Errorf("%s: error %v, and the item is intact: %t", name, err, b.holds(newer))
		}
	}
}

func (b *bench) holds(want item) bool {
	return slices.ContainsFunc(b.fake.Items(), func(stored item) bool { return reflect.DeepEqual(stored, want) })
}

func TestARepeatedEventSparesItsCopyInANewerFormat(t *testing.T) {
	b, journals := newBench(t), []engine.Journal{"one"}
	items, err := encodeEntry(engine.Entry{}, journals)
	b.must(err)
	newer := items[0]
	event, hasFormat := strings.CutSuffix(textOf(newer, deployment.SortKey), fmt.Sprint("#", format))
	newer[deployment.SortKey], newer[formatAttr] = text(fmt.Sprint(event, "#", format+1)), number(format+1)
	b.fake.Put(newer)
	b.must(b.Append(t.Context(), engine.Entry{}, journals))
	if !hasFormat || !b.holds(newer) {
		t.Error("the key does not tell the formats apart")
	}
}
