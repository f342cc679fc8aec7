package stacks

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/jsii-runtime-go"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/infra/internal/options"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
)

// parameters are what only a plain template leaves to its deployment.
type parameters struct {
	regions, email Optional
	// noIAMForwarder is true for IamForwarder=none.
	noIAMForwarder awscdk.CfnCondition
}

// WriteTemplates writes CloudFormation that needs no bootstrap and names no account or region, and the functions' archives.
func WriteTemplates(app awscdk.App, s Settings, folder string) error {
	if len(s.config.Regions) > 0 || len(s.config.Readers) > 0 {
		return fmt.Errorf("%s has regions or readers, which a template for any account cannot hold; give the regions as the parameter AuditedRegions", s.ConfigPath)
	}
	if err := os.MkdirAll(folder, 0o755); err != nil { //nolint:gosec // The files are for publishing.
		return err
	}
	home, err := s.homeTemplate(app, folder)
	if err != nil {
		return err
	}
	stacks := []awscdk.Stack{home, forwarderTemplate(app)}
	CheckWithNag(app)
	assembly := app.Synth(nil)
	for _, stack := range stacks {
		text, readErr := os.ReadFile(*assembly.GetStackArtifact(stack.ArtifactId()).TemplateFullPath())
		err = errors.Join(err, readErr, os.WriteFile(filepath.Join(folder, *stack.StackName()+".json"), text, 0o644)) //nolint:gosec // As above.
	}
	return err
}

func newPlainStack(app awscdk.App, name, description string) awscdk.Stack {
	stack := awscdk.NewStack(app, &name, &awscdk.StackProps{
		Description: &description,
		Synthesizer: awscdk.NewDefaultStackSynthesizer(&awscdk.DefaultStackSynthesizerProps{GenerateBootstrapVersionRule: jsii.Bool(false)}),
	})
	for _, rule := range []string{"W1028", "W1030"} {
		awscdk.Validations_Of(stack).Acknowledge(&awscdk.Acknowledgment{
			Id: jsii.String("CloudFormation-Validate::" + rule), Reason: jsii.String("It does not follow the conditions that guard an empty parameter."),
		})
	}
	return stack
}

func (s Settings) homeTemplate(app awscdk.App, folder string) (awscdk.Stack, error) {
	stack := newPlainStack(app, deployment.HomeStack, homeDescription)
	bucket := awscdk.NewCfnParameter(stack, jsii.String("AssetBucket"), &awscdk.CfnParameterProps{
		AllowedPattern: jsii.String(`^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$`), Description: jsii.String("The bucket, in this region, that holds the functions' archives."),
	})
	prefix := awscdk.NewCfnParameter(stack, jsii.String("AssetPrefix"), &awscdk.CfnParameterProps{
		Default: "", AllowedPattern: jsii.String(`^(.+/)?$`), Description: jsii.String("Their folder in it, with a slash at the end."),
	})
	assets := awss3.Bucket_FromBucketName(stack, jsii.String("Assets"), bucket.ValueAsString())
	awscdk.Annotations_Of(stack).AcknowledgeWarning(jsii.String("@aws-cdk/aws-lambda:codeFromBucketObjectVersionNotSpecified"), jsii.String("Each key holds a hash of its archive."))
	s.code = func(name, packed string) (awslambda.Code, error) {
		file, err := writeArchive(name, packed, folder)
		return awslambda.Code_FromBucket(assets, jsii.String(*prefix.ValueAsString()+file), nil), err
	}
	s.Region, s.PermissionsBoundary = *awscdk.Aws_REGION(), boundaryParameter(stack)
	s.KMSKeyARN = optionalParameter(stack, "KmsKeyArn", `arn:aws[a-z-]*:kms:[a-z0-9-]+:\d{12}:key/[\w-]+`,
		"A key in this region for the stack's topics. Without one, the stack makes its own.")
	s.AlertTopicARN = optionalParameter(stack, "AlertTopicArn", `arn:aws[a-z-]*:sns:[a-z0-9-]+:\d{12}:[\w-]+`,
		"A topic in this region, of any account, that gets the alerts in place of the stack's text topic, and the alarms too.")
	s.PagerDutySecretARN = optionalParameter(stack, "PagerDutySecretArn", deployment.SecretARNPattern,
		"The complete ARN of a secret, in any account and region, that holds a PagerDuty integration key. Without one, nothing pages.")
	s.pagerDutyRegion = optionalParameter(stack, "PagerDutyServiceRegion", "us|eu", "eu for an account in PagerDuty's EU service region.")
	forwarder := awscdk.NewCfnParameter(stack, jsii.String("IamForwarder"), &awscdk.CfnParameterProps{
		Default: "create", AllowedValues: jsii.Strings("create", "none"), Description: jsii.String("none if IAM's region will have no forwarder."),
	})
	s.parameters = &parameters{
		regions: optionalParameter(stack, "AuditedRegions", options.RegionPattern+"(,"+options.RegionPattern+")*",
			"The regions to audit, with commas between. Each other than this one needs a forwarder. Without it, this region."),
		email:          optionalParameter(stack, "Email", `[^@\s,]+@[^@\s,]+`, "An address to subscribe to the stack's text and operations topics."),
		noIAMForwarder: newCondition(stack, "NoIamForwarder", awscdk.Fn_ConditionEquals(forwarder.ValueAsString(), "none")),
	}
	// With no audited region named, reads are granted in all.
	s.layout = deployment.Layout{Home: s.Region}
	_, err := newHome(stack, s)
	boundRoles(stack, s.PermissionsBoundary)
	return stack, err
}

// boundaryParameter also takes a name, since a policy's ARN differs in each account of a stack set.
func boundaryParameter(stack awscdk.Stack) Optional {
	boundary := optionalParameter(stack, "PermissionsBoundary", `(arn:aws[a-z-]*:iam::(aws|\d{12}):policy/)?[\w+=,.@-][\w+=,.@/-]*`,
		"A managed policy to bound every role: its ARN, or its path and name in each account.")
	isARN := newCondition(stack, "BoundaryIsArn", awscdk.Fn_ConditionEquals(awscdk.Fn_Select(jsii.Number(0), awscdk.Fn_Split(jsii.String(":"), &boundary.value, nil)), "arn"))
	boundary.value = *ifThen(isARN, jsii.String(boundary.value), jsii.String(arn("iam", "", "policy/"+boundary.value)))
	return boundary
}

// forwarderTemplate makes nothing in the home region, so that a stack set may name every region.
func forwarderTemplate(app awscdk.App) awscdk.Stack {
	stack := newPlainStack(app, deployment.ForwarderStack, "Forwards events to eksaudit in its home region.")
	home := awscdk.NewCfnParameter(stack, jsii.String("HomeRegion"), &awscdk.CfnParameterProps{
		AllowedPattern: jsii.String("^" + options.RegionPattern + "$"), Description: jsii.String("The region of this account's eksaudit stack."),
	}).ValueAsString()
	forward := awscdk.NewCfnParameter(stack, jsii.String("Forward"), &awscdk.CfnParameterProps{
		Default: "all", AllowedValues: jsii.Strings("all", "iam"), Description: jsii.String("iam in IAM's region, if that is not audited."),
	}).ValueAsString()
	away := newCondition(stack, "AwayFromHome", awscdk.Fn_ConditionNot(awscdk.Fn_ConditionEquals(home, awscdk.Aws_REGION())))
	audited := newCondition(stack, "Audited", awscdk.Fn_ConditionAnd(away, awscdk.Fn_ConditionEquals(forward, "all")))

	fillForwarder(stack, *home, events.Patterns())
	boundRoles(stack, boundaryParameter(stack))
	for _, resource := range resourcesOf(stack) {
		resource.CfnOptions().SetCondition(away)
		if rule, is := resource.(awsevents.CfnRule); is && slices.ContainsFunc(events.Patterns(), func(p events.Pattern) bool {
			return deployment.Name(p.Name) == *rule.Name() && !p.InIAMRegion()
		}) {
			resource.CfnOptions().SetCondition(audited)
		}
	}
	for _, child := range *stack.Node().Children() {
		if out, is := child.(awscdk.CfnOutput); is {
			out.SetCondition(away)
		}
	}
	return stack
}
