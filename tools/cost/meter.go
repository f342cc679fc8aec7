package main

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/securityhub"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/testing/fakedeploy"
	"github.com/eksaudit/eksaudit/internal/testing/fakedynamo"
	"github.com/eksaudit/eksaudit/shared/sim"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

const (
	textTopic = "text"
	// topicRequestBytes is how much of a message SNS bills as one request.
	topicRequestBytes = 64 << 10
	// logEventBytes is what CloudWatch adds to each line.
	logEventBytes = 26
)

// usage is what a deployment did in a span of time.
type usage struct {
	span                   time.Duration
	routes, audits, sweeps int
	// scans are the audits that read a cluster, and crowdedScans those that came close behind another.
	scans, crowdedScans, snapshots  int
	table                           fakedynamo.Units
	tableBytes, logBytes            int
	sends, forwarded, imported      int
	topicRequests, publishes, mails int
}

// meter stands in for everything outside the functions but the table, and counts.
type meter struct {
	usage
	world    *sim.World
	lastScan time.Time
}

func (m *meter) answer(operation string, input any) (any, error) {
	switch in := input.(type) {
	case *sqs.SendMessageBatchInput:
		m.sends++
		return &sqs.SendMessageBatchOutput{}, fakedeploy.Enqueue(m.world.Queue, in)
	case *sns.GetTopicAttributesInput:
		m.topicRequests++
		return &sns.GetTopicAttributesOutput{}, nil
	case *sns.PublishInput:
		m.publishes++
		m.topicRequests += 1 + len(*in.Message)/topicRequestBytes
		if *in.TopicArn == textTopic {
			m.mails++
		}
		return &sns.PublishOutput{}, nil
	case *securityhub.BatchImportFindingsInput:
		m.imported += len(in.Findings)
		return &securityhub.BatchImportFindingsOutput{}, nil
	}
	return nil, fmt.Errorf("%s has no price", operation)
}

// Write takes one line of a log.
func (m *meter) Write(line []byte) (int, error) {
	m.logBytes += len(line) + logEventBytes
	return len(line), nil
}

// Collect implements engine.Collector.
func (m *meter) Collect(ctx context.Context, region, name string, changes []events.Change) (*snapshot.Snapshot, error) {
	m.scans++
	if m.world.Now().Sub(m.lastScan) < limiterRefill {
		m.crowdedScans++
	}
	m.lastScan = m.world.Now()
	taken, err := m.world.Account.Collect(ctx, region, name, changes)
	if err == nil {
		// Pods come and go, so no two snapshots of a real cluster are the same.
		taken.Network.Subnets.Items[0].FreeAddresses += m.scans
	}
	return taken, err
}

// Gaps implements engine.Trails. A sweep asks at most once, and finds none.
func (*meter) Gaps(context.Context) []error { return nil }

// Clusters implements engine.Lister. Each sweep lists the one region once.
func (m *meter) Clusters(ctx context.Context, region string) ([]string, error) {
	m.sweeps++
	return m.world.Account.Clusters(ctx, region)
}
