package suppress

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/eksaudit/eksaudit/internal/app/scan"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/spelling"
	"github.com/eksaudit/eksaudit/shared/checks"
	"github.com/eksaudit/eksaudit/shared/config"
)

// maxSelector is above any ARN or tag, and keeps small what every audit reads.
const maxSelector = 2048

// Request is a suppression that is fit to add.
type Request struct {
	suppression config.Suppression
	cluster     scan.Selector
}

// Parse applies the rules of the configuration file. It also refuses what the file only reports later:
// a day that is over, and a check that does not exist. The cluster may be an ARN.
func Parse(s config.Suppression, now time.Time) (Request, error) {
	var request Request
	selectors, err := scan.ParseSelectors([]string{s.Cluster})
	if err != nil {
		return Request{}, err
	}
	if len(selectors) > 0 {
		request.cluster, s.Cluster = selectors[0], selectors[0].Name
	}
	request.suppression = s
	if err := s.Validate(); err != nil {
		return Request{}, err
	}
	known := lists.FlatMap(checks.All(), func(c checks.Check) []string { return []string{c.ID, c.Area()} })
	switch {
	case s.Ended(now):
		return Request{}, fmt.Errorf("--until %s is over; it is %s in UTC", s.Until, now.UTC().Format(time.DateOnly))
	case s.Check != "" && !slices.Contains(known, s.Check):
		return Request{}, fmt.Errorf("there is no check or area %.60q%s", s.Check, cmp.Or(spelling.Suggest(s.Check, known), "; eksaudit checks lists them"))
	case max(len(s.Resource), len(s.ClusterTag)) > maxSelector:
		return Request{}, fmt.Errorf("--resource and --cluster-tag take at most %d bytes", maxSelector)
	}
	return request, nil
}
