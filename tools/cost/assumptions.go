package main

import "time"

// What cannot be measured without an AWS account. Each errs on the dear side.
const (
	routeTime = 200 * time.Millisecond
	sweepTime = time.Second
	auditTime = 500 * time.Millisecond
	// scanTime is twelve round trips of 100 ms, and the rest for computing on a seventh of a processor.
	scanTime = 2500 * time.Millisecond
	// limiterWait is added to a scan within limiterRefill of another, which may have emptied the
	// buckets: 15 calls to one service at 5 a second.
	limiterWait   = 3 * time.Second
	limiterRefill = 10 * time.Second

	// snapshotKB is a kept snapshot, gzipped, and keepTime what it takes to mask and write it.
	snapshotKB = 40
	keepTime   = 500 * time.Millisecond

	pollers  = 5
	longPoll = 20 * time.Second
	// requestsPerMessage are the mapping's receive and delete.
	requestsPerMessage = 2

	subscribers = 3
	// keyRequestsPerPublish is as if SNS never reused a data key.
	keyRequestsPerPublish = 2
	// keyReadsPerScan is for a cluster whose secrets have a customer's key.
	keyReadsPerScan = 1

	// platformLogBytes are Lambda's own three lines for an invocation.
	platformLogBytes = 450
)
