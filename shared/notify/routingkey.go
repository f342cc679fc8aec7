package notify

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/tidwall/gjson"

	"github.com/eksaudit/eksaudit/internal/aws/call"
)

// longestRotation is how long a secret's new version may wait before it becomes the current one.
const longestRotation = 24 * time.Hour

var integrationKey = regexp.MustCompile(`^[A-Za-z0-9]{32}$`)

type secretsAPI interface {
	GetSecretValue(context.Context, *secretsmanager.GetSecretValueInput, ...func(*secretsmanager.Options)) (*secretsmanager.GetSecretValueOutput, error)
}

// keySource is the secret that holds PagerDuty's integration key. None of its errors quotes the secret.
type keySource struct {
	client secretsAPI
	arn    string
}

// routingKey is one version of the secret. Its value is "" if that holds no key.
type routingKey struct {
	value     string
	createdAt time.Time
}

func (k routingKey) mayBeNewerThan(at time.Time) bool { return at.Sub(k.createdAt) < longestRotation }

func newKeySource(cfg aws.Config, secretARN string) keySource {
	return keySource{arn: secretARN, client: secretsmanager.NewFromConfig(cfg, func(options *secretsmanager.Options) {
		if secret, err := arn.Parse(secretARN); err == nil {
			options.Region = secret.Region
		}
	})}
}

func (s keySource) current(ctx context.Context) (routingKey, error) {
	key, err := s.read(ctx, "AWSCURRENT")
	if err == nil && key.value == "" {
		err = fmt.Errorf("the secret %s must hold an integration key of 32 letters and digits, alone or as routing_key in JSON", s.arn)
	}
	return key, err
}

// previous gives "" if there is no other version, or none to be had: a secret's policy may allow only the current one.
func (s keySource) previous(ctx context.Context) (string, error) {
	key, err := s.read(ctx, "AWSPREVIOUS")
	if call.RefusedWith(err, "ResourceNotFoundException", "AccessDeniedException", "DecryptionFailure") {
		return "", nil
	}
	return key.value, err
}

func (s keySource) read(ctx context.Context, stage string) (routingKey, error) {
	secret, err := s.client.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &s.arn, VersionStage: &stage})
	if err != nil {
		return routingKey{}, fmt.Errorf("reading PagerDuty's key from %s: %w", s.arn, err)
	}
	return routingKey{keyIn(aws.ToString(secret.SecretString)), aws.ToTime(secret.CreatedDate)}, nil
}

// keyIn also takes JSON with one value, under any name, since the console stores a secret that way.
func keyIn(secret string) string {
	if pairs := gjson.Parse(secret); pairs.IsObject() {
		secret = pairs.Get("routing_key").Str
		if values := pairs.Get("@values").Array(); len(values) == 1 {
			secret = values[0].Str
		}
	}
	if secret = strings.TrimSpace(secret); integrationKey.MatchString(secret) {
		return secret
	}
	return ""
}
