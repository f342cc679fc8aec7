package deployment

// SecretARNPattern matches a secret's complete ARN, which ends in six random characters. A grant on a
// partial one would match no secret.
const SecretARNPattern = `arn:aws[a-z-]*:secretsmanager:[a-z0-9-]+:\d{12}:secret:[A-Za-z0-9/_+=.@-]+-[A-Za-z0-9]{6}`

// PagerDuty's settings in the functions' environment. Each replaces the configuration file's unless it is empty.
const (
	EnvPagerDutySecret = "EKSAUDIT_PAGERDUTY_SECRET"
	EnvPagerDutyRegion = "EKSAUDIT_PAGERDUTY_SERVICE_REGION"
	// EnvPagerDutyURL is for tests, as AWS_ENDPOINT_URL is. No stack sets it.
	EnvPagerDutyURL = "EKSAUDIT_PAGERDUTY_URL"
)
