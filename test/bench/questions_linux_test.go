package bench

import (
	"path/filepath"
	"testing"

	"github.com/eksaudit/eksaudit/internal/app/snapfile"
	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// BenchmarkQuestions runs the CLI on a saved snapshot of the large cluster. A no includes verifying its fix.
func BenchmarkQuestions(b *testing.B) {
	c, binary, file := largeCluster(1), buildCLI(b), filepath.Join(b.TempDir(), "large.json")
	database, _ := c.AddDatabase()
	c.AddAssociations(250, "shop")
	c.AddAdministrators(500)
	c.AddRole("intern", stock.TrustOf("ec2.amazonaws.com"))
	if err := snapfile.Save(file, nil, snapfile.File{Snapshots: []*snapshot.Snapshot{c.Snapshot}}); err != nil {
		b.Fatal(err)
	}
	account := "shop/" + c.PodIdentities.Items[249].ServiceAccount
	for _, q := range []struct {
		name string
		code int
		args []string
	}{
		{"reach-yes", 0, []string{"reach", "--from", "nodes", "--to", database, "--port", "5432"}},
		{"reach-no", 1, []string{"reach", "--from", "nodes", "--to", database, "--port", "6379"}},
		{"reach-all-pairs-yes", 0, []string{"reach", "--from", "nodes", "--to", "nodes", "--port", "8080"}},
		{"reach-all-pairs-no", 1, []string{"reach", "--from", "nodes", "--to", "nodes", "--port", "80"}},
		{"reach-internet", 0, []string{"reach", "--from", "nodes", "--to", "internet", "--port", "443"}},
		{"can-yes", 0, []string{"can", "--as", "nodes", "--action", "ecr:GetAuthorizationToken"}},
		{"can-no", 1, []string{"can", "--as", account, "--action", "s3:DeleteObject", "--resource", "arn:aws:s3:::orders/*"}},
		{"access-no", 1, []string{"access", "--principal", stock.RoleARN("intern")}},
		{"access-everyone", 0, []string{"access"}},
	} {
		b.Run(q.name, func(b *testing.B) {
			run := runCLI(b, binary, append(q.args, "--snapshot", file)...)
			if run.report(b); run.exitCode != q.code {
				b.Fatalf("exit %d, want %d\n%s%s", run.exitCode, q.code, &run.stdout, &run.stderr)
			}
			b.ReportMetric(run.wall.Seconds(), "wall-s")
		})
	}
}
