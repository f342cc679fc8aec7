// Package config is eksaudit.yaml, which configures both the CLI and the deployment.
package config

import (
	"time"

	"github.com/eksaudit/eksaudit/shared/finding"
)

// Config is the whole file, with defaults filled in.
type Config struct {
	// Regions are those that the deployment audits; none means its home alone. See Audited.
	Regions []string `yaml:"regions"`
	// Dashboard adds a CloudWatch dashboard to the deployment, which AWS charges for.
	Dashboard bool `yaml:"dashboard"`
	// AWSAuth opts every cluster in to having its aws-auth ConfigMap read.
	AWSAuth bool `yaml:"awsAuth"`
	// Kubernetes opts every cluster in to having its objects read, and with them aws-auth.
	Kubernetes bool `yaml:"kubernetes"`
	// SCPs opts in to reading the service control policies that bind the account.
	SCPs bool `yaml:"scps"`
	// Posture turns the best-practice notes on, which say nothing of whether a cluster works.
	Posture  bool               `yaml:"posture"`
	Notify   Notify             `yaml:"notify"`
	Timers   Timers             `yaml:"timers"`
	Clusters map[string]Cluster `yaml:"clusters"`
	Suppress []Suppression      `yaml:"suppress"`
	Readers  []Reader           `yaml:"readers"`
}

// Notify says where findings go.
type Notify struct {
	// Emails are subscribed to the text and operations topics.
	Emails []string `yaml:"emails"`
	// MinSeverity is the least that goes to people. Programs and Security Hub get everything.
	MinSeverity finding.Severity `yaml:"minSeverity"`
	SecurityHub bool             `yaml:"securityHub"`
	// Chat adds a topic in the format that Amazon Q Developer passes to Slack and Teams.
	Chat bool `yaml:"chat"`
	// PagerDuty pages for what is severe enough.
	PagerDuty PagerDuty `yaml:"pagerDuty"`
}

// Cluster holds the settings of one cluster, by name.
type Cluster struct {
	// AWSAuth overrides Config.AWSAuth.
	AWSAuth *bool `json:"awsAuth,omitempty" yaml:"awsAuth"`
	// Kubernetes overrides Config.Kubernetes.
	Kubernetes *bool `json:"kubernetes,omitempty" yaml:"kubernetes"`

	// Expect are the questions whose answers must stay yes.
	Expect []Expectation `json:"expect,omitempty" yaml:"expect"`

	// The rest are hints about what AWS cannot show.

	// OtherCNI says that pods get their addresses from something other than the VPC CNI.
	OtherCNI bool `json:"otherCNI,omitempty" yaml:"otherCNI"`
	// Proxy says that nodes reach AWS through a proxy, or through endpoints in another VPC.
	Proxy bool `json:"proxy,omitempty" yaml:"proxy"`
	// WebhookPorts are TCP ports on pods that the control plane must reach.
	WebhookPorts []int `json:"webhookPorts,omitempty" yaml:"webhookPorts"`
	// InternalLoadBalancersOnly says that the cluster needs no internet-facing load balancer.
	InternalLoadBalancersOnly bool `json:"internalLoadBalancersOnly,omitempty" yaml:"internalLoadBalancersOnly"`
	// ControllerVersion is that of the AWS Load Balancer Controller, such as "2.13.4".
	ControllerVersion string `json:"controllerVersion,omitempty" yaml:"controllerVersion"`
}

// Timers pace the deployed pipeline.
type Timers struct {
	// Bucket is the span within which a cluster's audit requests collapse into one.
	Bucket time.Duration `yaml:"bucket"`
	// Delay holds an audit request back. It exceeds Bucket, so the audit runs after every change that it covers.
	Delay time.Duration `yaml:"delay"`
	// Quiet is how long after its last change a cluster counts as settled.
	Quiet time.Duration `yaml:"quiet"`
	// Sightings is the least time between the two scans that must agree; BusySightings replaces
	// it while changes keep coming. Their keys are confirmAfter and busyConfirmAfter: see currentKey.
	Sightings     time.Duration `yaml:"sightings"`
	BusySightings time.Duration `yaml:"busySightings"`
	// Teardown is how long new findings are held once a destroy, or a build with no compute, falls silent.
	Teardown time.Duration `yaml:"teardown"`
	// Sweep is the schedule's period, in whole minutes.
	Sweep time.Duration `yaml:"sweep"`
	// FullAudit is the longest that a cluster goes without an audit.
	FullAudit time.Duration `yaml:"fullAudit"`
}

// Default is the configuration without a file.
func Default() Config {
	return Config{
		Posture: true,
		Notify:  Notify{MinSeverity: finding.Medium, SecurityHub: true, PagerDuty: PagerDuty{MinSeverity: finding.High, ServiceRegion: "us"}},
		Timers: Timers{
			Bucket:        20 * time.Second,
			Delay:         25 * time.Second,
			Quiet:         30 * time.Second,
			Sightings:     25 * time.Second,
			BusySightings: 90 * time.Second,
			Teardown:      10 * time.Minute,
			Sweep:         2 * time.Minute,
			FullAudit:     time.Hour,
		},
	}
}

// ReadsAWSAuth reports whether the cluster is opted in to having aws-auth read.
func (c Config) ReadsAWSAuth(cluster string) bool {
	if own := c.Clusters[cluster].AWSAuth; own != nil {
		return *own
	}
	return c.AWSAuth || c.ReadsKubernetes(cluster)
}

// ReadsKubernetes reports whether the cluster is opted in to having its objects read.
func (c Config) ReadsKubernetes(cluster string) bool {
	if own := c.Clusters[cluster].Kubernetes; own != nil {
		return *own
	}
	return c.Kubernetes
}

// Audited lists the regions that a deployment audits. The home is among them only if it is
// listed, or if none is.
func (c Config) Audited(home string) []string {
	if len(c.Regions) == 0 {
		return []string{home}
	}
	return c.Regions
}
