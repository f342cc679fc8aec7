package bench

import (
	"io"
	"path/filepath"
	"testing"

	"github.com/eksaudit/eksaudit/internal/app/diff"
	"github.com/eksaudit/eksaudit/internal/app/scan"
	"github.com/eksaudit/eksaudit/internal/app/snapfile"
	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// BenchmarkDiff loads two files of the large cluster, one after the other, and compares them.
func BenchmarkDiff(b *testing.B) {
	for _, state := range []struct {
		name   string
		damage func(*stock.Cluster)
	}{
		{"same", nil},
		{"database-closed", func(c *stock.Cluster) { c.Group(c.ID("sg", "db")).Ingress = nil }},
		{"dns-closed", func(c *stock.Cluster) { c.Revoke(c.NodeGroup, stock.UDP(53), c.NodeGroup) }},
		{"egress-closed", func(c *stock.Cluster) {
			for i := range c.Network.Groups.Items {
				c.Network.Groups.Items[i].Egress = nil
			}
		}},
	} {
		b.Run(state.name, func(b *testing.B) {
			cluster := largeCluster(1)
			cluster.Admit(cluster.AddGroup("db", nil), stock.TCP(5432), cluster.NodeGroup)
			before := savedForDiff(b, cluster)
			if state.damage != nil {
				state.damage(cluster)
			}
			after := savedForDiff(b, cluster)
			for b.Loop() {
				report, err := diff.Compare(diff.Input{Old: loadedForDiff(b, before), New: loadedForDiff(b, after), Config: config.Default()})
				if err != nil || diff.Text(io.Discard, report) != nil || (len(report.Differences) == 0) != (state.damage == nil) {
					b.Fatal(err, report.Differences)
				}
			}
		})
	}
}

func savedForDiff(b *testing.B, cluster *stock.Cluster) string {
	path := filepath.Join(b.TempDir(), "large.json")
	if err := snapfile.Save(path, nil, snapfile.File{Snapshots: []*snapshot.Snapshot{cluster.Snapshot}}); err != nil {
		b.Fatal(err)
	}
	return path
}

func loadedForDiff(b *testing.B, path string) *snapshot.Snapshot {
	side, err := diff.Load(path, scan.Request{})
	if err != nil {
		b.Fatal(err)
	}
	return side.Snapshot
}
