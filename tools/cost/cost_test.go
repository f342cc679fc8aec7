package main

import (
	"math"
	"slices"
	"testing"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/testing/fakedynamo"
)

const (
	budgetUSD   = 5
	mostMetrics = 4
)

func TestTheBillAddsUp(t *testing.T) {
	// The key, seven alarms, three metrics and 648,000 polls.
	const idle = 1 + 0.7 + 0.9 + 0.324
	const invocationLogs = 450e6 / gigabyte * 0.53
	for name, test := range map[string]struct {
		used usage
		want float64
	}{
		"nothing":         {usage{span: month}, 0},
		"a day's units":   {usage{span: month / 30, table: fakedynamo.Units{Reads: 2e6, Writes: 1e6}}, 30 * (0.25 + 0.625)},
		"storage":         {usage{span: month / 30, tableBytes: gigabyte}, 0.45},
		"routes":          {usage{span: month, routes: 1e6, sends: 1e6, forwarded: 1e6}, 0.2 + 0.66667 + invocationLogs + 0.5 + 1},
		"audits":          {usage{span: month, audits: 1e6}, 0.2 + 1.666675 + invocationLogs + 1},
		"crowded scans":   {usage{span: month, scans: 1e5, crowdedScans: 1e5}, 1.8333425 + 0.3 + 0.0125},
		"snapshots":       {usage{span: month, snapshots: 1e5}, 0.1666675 + 2.5 + 4e6/(1<<20)*14/30*0.45},
		"news":            {usage{span: month, topicRequests: 1e6, publishes: 1e4, mails: 1e5, imported: 1e5}, 0.5 + 0.06 + 6 + 3},
		"sweeps and logs": {usage{span: month, sweeps: 1e6, logBytes: gigabyte}, 0.2 + 3.33335 + invocationLogs + 0.53},
	} {
		if got := total(bill(test.used)) - idle; math.Abs(got-test.want) > 1e-6 {
			t.Errorf("%s: %f USD above idle, not %f", name, got, test.want)
		}
	}
}

func TestEachMixHasItsEvents(t *testing.T) {
	r := newRig()
	for _, m := range []mix{typical, isolated, regionWide} {
		if steps := slices.Concat(m.shuffled(r.fleet, r.random)...); len(steps) != mixEvents {
			t.Errorf("%s has %d events", m.name, len(steps))
		}
	}
}

func TestAMonthIsWithinBudget(t *testing.T) {
	if metrics := deployment.Metrics(); len(metrics) > mostMetrics {
		t.Errorf("the metrics are %v", metrics)
	}
	for _, m := range []mix{typical, isolated, denied} {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			used, err := measure(m)
			if usd := total(bill(used)); err != nil || usd >= budgetUSD {
				t.Errorf("%.2f USD, with error %v", usd, err)
			}
			// A run in which nothing was audited or told would be cheap too.
			if used.scans < mixEvents || used.table.Writes < used.scans || used.snapshots == 0 || m.name == typical.name && min(used.mails, used.imported) == 0 {
				t.Errorf("too little happened: %+v", used)
			}
		})
	}
}
