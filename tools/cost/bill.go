package main

import (
	"time"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/store"
)

const (
	month    = 30 * 24 * time.Hour
	gigabyte = 1 << 30
	keyUSD   = 1.00
)

// layout has a forwarder for IAM's events, as every home but IAM's own region does.
var layout = deployment.Layout{Home: stock.Region, Audited: []string{stock.Region}}

// line is one item of a month's bill.
type line struct {
	item     string
	quantity float64
	// usd is the list price of one unit, in us-east-1, with no free tier.
	usd    float64
	source source
}

// source says how far a price can be trusted. None was read from AWS's own price list.
type source string

const (
	estimator  source = "Infracost, August 2026"
	undated    source = "undated copy of the price list"
	unverified source = "unverified"
)

func (l line) cost() float64 { return l.quantity * l.usd }

func total(lines []line) (usd float64) {
	for _, l := range lines {
		usd += l.cost()
	}
	return usd
}

// bill scales what was counted to a month, and adds what is paid for standing by.
func bill(used usage) []line {
	monthly := func(count int) float64 { return float64(count) * float64(month) / float64(used.span) }
	seconds := func(count int, each time.Duration) float64 { return monthly(count) * each.Seconds() }
	busy := seconds(used.routes, routeTime) + seconds(used.sweeps, sweepTime) + seconds(used.audits, auditTime) +
		seconds(used.scans, scanTime) + seconds(used.crowdedScans, limiterWait) + seconds(used.snapshots, keepTime)
	invocations := used.routes + used.audits + used.sweeps
	logs, table := monthly(used.logBytes+invocations*platformLogBytes)/gigabyte, float64(used.tableBytes)/gigabyte
	snapshotsKB := monthly(used.snapshots * snapshotKB)
	table += snapshotsKB * (1 << 10) / gigabyte * float64(store.SnapshotRetention) / float64(month)
	alarms := len(layout.Alarms(layout.Home))
	for _, region := range layout.Forwarders() {
		alarms += len(layout.Alarms(region))
	}
	return []line{
		{"Lambda invocations", monthly(invocations), 0.20 / 1e6, estimator},
		{"Lambda GB-seconds", busy * deployment.MemoryMB / 1024, 0.0000133334, estimator}, // arm64
		{"DynamoDB read units", monthly(used.table.Reads + used.scans), 0.125 / 1e6, estimator},
		{"DynamoDB write units", monthly(used.table.Writes) + snapshotsKB, 0.625 / 1e6, estimator},
		{"DynamoDB storage, GB", table, 0.25, estimator},
		{"Point-in-time recovery, GB", table, 0.20, estimator},
		{"SQS requests", monthly(used.sends + used.audits*requestsPerMessage), 0.50 / 1e6, estimator},
		{"SQS idle polls", float64(pollers * month / longPoll), 0.50 / 1e6, estimator},
		{"SNS requests", monthly(used.topicRequests), 0.50 / 1e6, estimator},
		{"E-mails", monthly(used.mails * subscribers), 2.00 / 1e5, estimator},
		{"Security Hub findings", monthly(used.imported), 0.00003, undated},
		{"Forwarded IAM events", monthly(used.forwarded), 1.00 / 1e6, estimator},
		{"Logs written, GB", logs, 0.50, estimator},
		{"Logs kept, GB", logs, 0.03, unverified},
		{"KMS requests", monthly(used.publishes*keyRequestsPerPublish + used.scans*keyReadsPerScan), 0.03 / 1e4, estimator},
		{"KMS key", 1, keyUSD, estimator},
		{"Alarms", float64(alarms), 0.10, estimator},
		{"Custom metrics", float64(len(deployment.Metrics())), 0.30, unverified},
	}
}
