package stacks

import (
	"cmp"
	"os"
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"

	"github.com/eksaudit/eksaudit/infra/internal/options"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/config"
)

// Settings are everything that the templates depend on.
type Settings struct {
	options.Options
	config config.Config
	// configText is the file as written, or nil without one.
	configText []byte
	// binaries is the folder that holds NAME/bootstrap for each function.
	binaries string
	layout   deployment.Layout

	PermissionsBoundary, KMSKeyARN, AlertTopicARN Optional
	// PagerDutySecretARN and pagerDutyRegion replace the configuration file's.
	PagerDutySecretARN, pagerDutyRegion Optional
	// code makes a function's code of the folder that it is packed in.
	code func(name, folder string) (awslambda.Code, error)
	// parameters is nil but for a plain template.
	parameters *parameters
}

// FromContext reads the CDK's context.
func FromContext(context func(key string) string) (Settings, error) {
	opts, err := options.FromContext(context)
	if err != nil {
		return Settings{}, err
	}
	return Load(opts, cmp.Or(context("binaries"), "dist"))
}

// Load reads the configuration file, if there is one.
func Load(opts options.Options, binaries string) (_ Settings, err error) {
	opts.Region = cmp.Or(opts.Region, os.Getenv("CDK_DEFAULT_REGION"), "us-east-1")
	s := Settings{Options: opts, config: config.Default(), binaries: binaries}
	s.code = func(_, folder string) (awslambda.Code, error) { return awslambda.Code_FromAsset(&folder, nil), nil }
	if s.ConfigPath != "" {
		if s.config, err = config.Load(s.ConfigPath); err != nil {
			return Settings{}, err
		}
		if s.configText, err = os.ReadFile(s.ConfigPath); err != nil {
			return Settings{}, err
		}
	}
	if s.layout, err = s.Layout(s.config); err != nil {
		return Settings{}, err
	}
	return s, s.checkReaders()
}

// forwarded reports whether any events may appear in another region than the home.
func (s Settings) forwarded() bool { return s.parameters != nil || len(s.layout.Forwarders()) > 0 }

// subscribers are the addresses of the file and of the command line, each once.
func (s Settings) subscribers() []string {
	return lists.Sorted(slices.Concat(s.config.Notify.Emails, s.Emails))
}
