// Package boot is the start-up that the functions share.
package boot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"

	"github.com/eksaudit/eksaudit/internal/aws/call"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/config"
)

// Handler takes an invocation's payload as it came, so that no input fails before it is examined.
type Handler func(ctx context.Context, payload []byte) (response []byte, err error)

// Invoke implements lambda.Handler.
func (h Handler) Invoke(ctx context.Context, payload []byte) ([]byte, error) { return h(ctx, payload) }

// Clock is the system's.
type Clock struct{}

// Now implements engine.Clock.
func (Clock) Now() time.Time { return time.Now().UTC() }

// Function is what a handler is wired from.
type Function struct {
	Log    *slog.Logger
	Config config.Config
	// AWS has the home region, and the call layer. Bare lacks the layer, which the collector adds itself.
	AWS, Bare aws.Config

	missing []error
}

// Env returns a variable that the stack sets. The function does not start without it.
func (f *Function) Env(name string) string {
	value := os.Getenv(name)
	if value == "" {
		f.missing = append(f.missing, fmt.Errorf("%s is not set", name))
	}
	return value
}

// Layout is that of the deployment that the function is part of.
func (f *Function) Layout() deployment.Layout {
	return deployment.Layout{Home: f.AWS.Region, Audited: f.Config.Audited(f.AWS.Region), NoIAMForwarder: os.Getenv(deployment.EnvNoIAMForwarder) != ""}
}

// Start serves invocations for ever, or exits if the function cannot be wired.
func Start(wire func(*Function) Handler) {
	log := slog.New(slog.NewJSONHandler(os.Stdout, nil))
	handler, err := prepare(log, wire)
	if err != nil {
		log.Error("cannot start", "error", err)
		os.Exit(1)
	}
	lambda.Start(handler)
}

func prepare(log *slog.Logger, wire func(*Function) Handler) (Handler, error) {
	function := &Function{Log: log}
	var err error
	if function.Config, err = loadConfig(); err != nil {
		return nil, err
	}
	if regions := os.Getenv(deployment.EnvRegions); regions != "" {
		function.Config.Regions = lists.Unique(strings.Split(regions, ","))
	}
	paging := &function.Config.Notify.PagerDuty
	paging.SecretARN = cmp.Or(os.Getenv(deployment.EnvPagerDutySecret), paging.SecretARN)
	paging.ServiceRegion = cmp.Or(os.Getenv(deployment.EnvPagerDutyRegion), paging.ServiceRegion)
	region := awsconfig.WithRegion(function.Env("AWS_REGION"))
	if function.Bare, err = awsconfig.LoadDefaultConfig(context.Background(), region); err != nil {
		return nil, fmt.Errorf("cannot configure the AWS SDK: %w", err)
	}
	function.AWS = call.Brief(function.Bare)
	handler := wire(function)
	return handler, errors.Join(function.missing...)
}

// loadConfig reads the file that was packaged beside the binary, if there is one.
func loadConfig() (config.Config, error) {
	folder := os.Getenv("LAMBDA_TASK_ROOT")
	if folder == "" {
		binary, err := os.Executable()
		if err != nil {
			return config.Config{}, fmt.Errorf("cannot find the binary: %w", err)
		}
		folder = filepath.Dir(binary)
	}
	path := filepath.Join(folder, deployment.ConfigFile)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return config.Default(), nil
	}
	return config.Load(path)
}
