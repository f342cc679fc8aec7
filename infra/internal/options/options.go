// Package options is what make's variables say about a deployment, as the deploy command hands
// it to the CDK app.
package options

import (
	"fmt"
	"net/mail"
	"regexp"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/config"
)

// The words that the settings take.
const (
	// Create asks for a trail, or for the IAM forwarder.
	Create = "create"
	// None withdraws what an earlier deployment was given.
	None = "none"
)

// The keys of the CDK context.
const (
	regionKey          = "region"
	emailsKey          = "emails"
	trailKey           = "trail"
	configKey          = "config"
	iamForwarderKey    = "iamForwarder"
	executionPolicyKey = "executionPolicy"
)

// The CDK's default synthesizer, which the stacks use, checks the same parameter for the same version.
const (
	// BootstrapParameter is the SSM parameter that a bootstrapped region has, whatever its stack is named.
	BootstrapParameter = "/cdk-bootstrap/hnb659fds/version"
	// LeastBootstrapVersion is the oldest that the stacks can be deployed with.
	LeastBootstrapVersion = 6
)

// RegionPattern matches the name of a region.
const RegionPattern = `[a-z]{2,}(-[a-z]+)+-\d+`

var (
	regionName = regexp.MustCompile("^" + RegionPattern + "$")
	policyARN  = regexp.MustCompile(`^arn:aws[a-z-]*:iam::(aws|\d{12}):policy/[\w+=.@/-]+$`)
)

// Settings are make's variables as they were typed. Any may be empty.
type Settings struct {
	Region, Email, Trail, Config, IAMForwarder, ExecutionPolicy string
}

// Options shape the stacks.
type Options struct {
	Region string
	// Emails are subscribed beside those of the configuration file.
	Emails         []string
	Trail          bool
	ConfigPath     string
	NoIAMForwarder bool
	// ExecutionPolicies take the place of AdministratorAccess in a region that is yet to be bootstrapped.
	ExecutionPolicies []string
}

// Parse checks the settings.
func Parse(s Settings) (Options, error) {
	if s.Region != "" && !regionName.MatchString(s.Region) {
		return Options{}, fmt.Errorf("REGION: %q is not the name of a region, such as eu-west-1", s.Region)
	}
	for _, choice := range [][2]string{{"TRAIL", s.Trail}, {"IAM_FORWARDER", s.IAMForwarder}} {
		if name, value := choice[0], choice[1]; value != "" && value != Create && value != None {
			return Options{}, fmt.Errorf("%s: %q is neither %s nor %s", name, value, Create, None)
		}
	}
	o := Options{
		Region: s.Region, Emails: List(s.Email), Trail: s.Trail == Create, ConfigPath: s.Config,
		NoIAMForwarder: s.IAMForwarder == None, ExecutionPolicies: List(s.ExecutionPolicy),
	}
	for _, address := range o.Emails {
		if parsed, err := mail.ParseAddress(address); err != nil || parsed.Address != address {
			return Options{}, fmt.Errorf("EMAIL: %q is not an address, such as you@example.com", address)
		}
	}
	for _, policy := range o.ExecutionPolicies {
		if !policyARN.MatchString(policy) {
			return Options{}, fmt.Errorf("EXECUTION_POLICY: %q is not the ARN of a managed policy, such as arn:aws:iam::111122223333:policy/deploy", policy)
		}
	}
	return o, nil
}

// List splits a setting or an output that has commas between its items.
func List(value string) []string {
	if value == "" || value == None {
		return nil
	}
	return lists.Map(strings.Split(value, ","), strings.TrimSpace)
}

// Layout refuses a region of another partition than the home's, which no event or role can cross.
func (o Options) Layout(file config.Config) (deployment.Layout, error) {
	layout := deployment.Layout{Home: o.Region, Audited: file.Audited(o.Region), NoIAMForwarder: o.NoIAMForwarder}
	for _, region := range layout.Audited {
		if deployment.IAMRegion(region) != deployment.IAMRegion(o.Region) {
			return deployment.Layout{}, fmt.Errorf("%s lists %s, which is in another partition than the home region, %s", o.ConfigPath, region, o.Region)
		}
	}
	return layout, nil
}

// FromContext reads what ContextArgs wrote.
func FromContext(context func(key string) string) (Options, error) {
	return Parse(Settings{
		Region: context(regionKey), Email: context(emailsKey), Trail: context(trailKey), Config: context(configKey),
		IAMForwarder: context(iamForwarderKey), ExecutionPolicy: context(executionPolicyKey),
	})
}

// ContextArgs are the options as arguments of the CDK command line.
func (o Options) ContextArgs() []string {
	trail := None
	if o.Trail {
		trail = Create
	}
	args := []string{
		"-c", regionKey + "=" + o.Region,
		"-c", emailsKey + "=" + strings.Join(o.Emails, ","),
		"-c", trailKey + "=" + trail,
		"-c", configKey + "=" + o.ConfigPath,
	}
	if o.NoIAMForwarder {
		args = append(args, "-c", iamForwarderKey+"="+None)
	}
	if len(o.ExecutionPolicies) > 0 {
		args = append(args, "-c", executionPolicyKey+"="+strings.Join(o.ExecutionPolicies, ","))
	}
	return args
}
