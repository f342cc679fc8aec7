package e2e

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
)

const trailName = "main"

// addTrail makes a trail for every region that is not logging yet.
func (c *cloud) addTrail(t *testing.T) {
	c.rest(t, "s3", "PUT", "/trail-logs", `<CreateBucketConfiguration><LocationConstraint>`+home+`</LocationConstraint></CreateBucketConfiguration>`)
	must(cloudtrail.NewFromConfig(c.config(home)).CreateTrail(t.Context(), &cloudtrail.CreateTrailInput{
		Name: new(trailName), S3BucketName: new("trail-logs"), IsMultiRegionTrail: new(true), IncludeGlobalServiceEvents: new(true),
	}))
}

// requireMetric looks at the last value that the sweep reported.
func (d *deployed) requireMetric(t *testing.T, name string, want int) {
	t.Helper()
	reports := strings.Split(d.functions[deployment.Sweep].Log(), `"`+name+`":`)
	if last := reports[len(reports)-1]; !strings.HasPrefix(last, fmt.Sprint(want, ",")) {
		t.Fatalf("want %s at %d:\n%s", name, want, d.functions[deployment.Sweep].Log())
	}
}

// watch follows the first sweep, which met a new cluster and a trail that was not logging.
func (s *story) watch(t *testing.T) {
	s.requireMetric(t, deployment.MetricOverdue, 1)
	s.requireMetric(t, deployment.MetricNoTrail, 3)
	must(cloudtrail.NewFromConfig(s.config(home)).StartLogging(t.Context(), &cloudtrail.StartLoggingInput{Name: new(trailName)}))
	s.tick(t)
	s.requireMetric(t, deployment.MetricOverdue, 0)
	s.requireMetric(t, deployment.MetricNoTrail, 0)
}

// secondRegion has no cluster, which audit can learn only by asking EKS there.
func (s *story) secondRegion(t *testing.T) {
	s.happen(t, bytes.ReplaceAll(record("eks:DeleteCluster", `{"name": %q}`, clusterName), []byte(home), []byte(secondRegion)))
	s.news(t).requireQuiet(t)
	want := call{deployment.Audit, "eks:DescribeCluster", "arn:aws:eks:" + secondRegion + ":" + accountID + ":cluster/" + clusterName}
	if !slices.Contains(s.recorded(), want) {
		t.Errorf("audit did not call %+v", want)
	}
}
