// Package auditor adds eksaudit to a CDK app of your own.
package auditor

import (
	"errors"
	"regexp"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/constructs-go/constructs/v10"

	"github.com/eksaudit/eksaudit/infra/internal/options"
	"github.com/eksaudit/eksaudit/infra/internal/stacks"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
)

var secretARN = regexp.MustCompile("^" + deployment.SecretARNPattern + "$")

// Props are one account's settings. Only Region and Functions are needed.
type Props struct {
	// Region is the home region.
	Region string
	// Functions is a folder that holds NAME/bootstrap for each function, as make functions writes it.
	Functions string
	// ConfigFile is the path of an eksaudit.yaml.
	ConfigFile string
	Emails     []string
	// CreateTrail is for an account that no trail covers.
	CreateTrail bool
	// NoIAMForwarder is for an account that may not use IAM's region.
	NoIAMForwarder bool

	PermissionsBoundaryARN string
	// KMSKeyARN encrypts the topics, in place of a key of the stack's own.
	KMSKeyARN string
	// AlertTopicARN gets the alerts in place of the stack's text topic, and the alarms too. It must be in Region.
	AlertTopicARN string
	// PagerDutySecretARN is the complete ARN of a secret that holds an integration key. It replaces notify.pagerDuty.secretArn.
	PagerDutySecretARN string
}

// Auditor is one account's deployment.
type Auditor struct {
	// Home holds the functions. Forwarders are in the other regions whose events it needs.
	Home       awscdk.Stack
	Forwarders []awscdk.Stack
	// Findings gets each finding as JSON.
	Findings awssns.ITopic
}

// New adds the stacks to an app, or to a stage, whose account they take. They have the names and
// logical ids that make deploy gives, so they update such a deployment in place.
func New(scope constructs.Construct, props Props) (*Auditor, error) {
	if props.Region == "" || props.Functions == "" {
		return nil, errors.New("eksaudit needs Props.Region and Props.Functions")
	}
	parsed, err := options.Parse(options.Settings{Region: props.Region, Email: strings.Join(props.Emails, ","), Config: props.ConfigFile})
	if err != nil {
		return nil, err
	}
	parsed.Trail, parsed.NoIAMForwarder = props.CreateTrail, props.NoIAMForwarder
	settings, err := stacks.Load(parsed, props.Functions)
	if err != nil {
		return nil, err
	}
	for _, regional := range []string{props.KMSKeyARN, props.AlertTopicARN} {
		if regional != "" && !*awscdk.Token_IsUnresolved(regional) && !strings.Contains(regional, ":"+props.Region+":") {
			return nil, errors.New(regional + " is not an ARN in the home region, " + props.Region)
		}
	}
	if secret := props.PagerDutySecretARN; secret != "" && !*awscdk.Token_IsUnresolved(secret) && !secretARN.MatchString(secret) {
		// The value is not quoted, since it may be the key itself.
		return nil, errors.New("eksaudit needs Props.PagerDutySecretARN to be a secret's complete ARN")
	}
	settings.PagerDutySecretARN = stacks.Fixed(props.PagerDutySecretARN)
	settings.PermissionsBoundary = stacks.Fixed(props.PermissionsBoundaryARN)
	settings.KMSKeyARN, settings.AlertTopicARN = stacks.Fixed(props.KMSKeyARN), stacks.Fixed(props.AlertTopicARN)
	added, err := stacks.Add(scope, settings)
	if err != nil {
		return nil, err
	}
	return &Auditor{Home: added.Home, Forwarders: added.Forwarders, Findings: added.JSONTopic}, nil
}
