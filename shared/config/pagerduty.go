package config

import (
	"regexp"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/shared/finding"
)

// PagerDuty says how the deployment pages. It is off without a SecretARN.
type PagerDuty struct {
	// SecretARN names the secret in Secrets Manager that holds the integration key.
	SecretARN string `yaml:"secretArn"`
	// MinSeverity is the least that pages.
	MinSeverity finding.Severity `yaml:"minSeverity"`
	// ServiceRegion is where PagerDuty hosts the account: "us" or "eu".
	ServiceRegion string `yaml:"serviceRegion"`
}

var secretARN = regexp.MustCompile("^" + deployment.SecretARNPattern + "$")

func validatePagerDuty(paging PagerDuty, lines keyLines) *mistake {
	const path = "notify.pagerDuty"
	switch {
	case paging.SecretARN != "" && !secretARN.MatchString(paging.SecretARN):
		// The value is not quoted, since it may be the key itself.
		return mistakeAt(lines[path+".secretArn"],
			"%s.secretArn must be a secret's complete ARN, such as arn:aws:secretsmanager:eu-west-1:111122223333:secret:pagerduty-AbCdEf, and not the key", path)
	case paging.MinSeverity.Rank() < 0:
		return mistakeAt(lines[path+".minSeverity"], "%s.minSeverity must be critical, high, medium or low, not %.60q", path, paging.MinSeverity)
	case paging.ServiceRegion != "us" && paging.ServiceRegion != "eu":
		return mistakeAt(lines[path+".serviceRegion"], "%s.serviceRegion must be us or eu, not %.60q", path, paging.ServiceRegion)
	}
	return nil
}
