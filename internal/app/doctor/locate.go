package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
)

var (
	// ErrNoDeployment says that the region is no deployment's home.
	ErrNoDeployment = errors.New("there is no deployment")
	// ErrOlderDeployment says that the deployment lacks a deployment.Feature.
	ErrOlderDeployment = errors.New("the deployment is from an older release")
)

// ElsewhereError is ErrNoDeployment where a forwarder knows the home.
type ElsewhereError struct{ Asked, Forwarder, Home string }

func (e ElsewhereError) Error() string {
	return fmt.Sprintf("%s in %s; the forwarder in %s says that its home is %s, so pass --region %[4]s", ErrNoDeployment, e.Asked, e.Forwarder, e.Home)
}

func (ElsewhereError) Unwrap() error { return ErrNoDeployment }

// Deployment is a home stack, for the commands that work with its table and queue.
type Deployment struct {
	deployment.Layout
	// AWS has the home region, and the call layer.
	AWS                      aws.Config
	Account, Table, QueueURL string

	visit *visit
}

// Locate finds the deployment whose home is the configuration's region, and that has the features.
func Locate(ctx context.Context, cfg aws.Config, needs ...deployment.Feature) (Deployment, error) {
	v := newVisit(cfg)
	if err := v.locateBuilt(ctx); err != nil {
		return Deployment{}, err
	}
	for _, feature := range needs {
		if !v.stack.has(feature) {
			return Deployment{}, fmt.Errorf("%w, which does not support %s; deploy this release in %s", ErrOlderDeployment, feature, v.home)
		}
	}
	return Deployment{
		Layout: v.layout(), AWS: v.in(v.home), Account: v.stack.id.AccountID, visit: v,
		Table: v.stack.outputs[deployment.OutputTable], QueueURL: v.stack.outputs[deployment.OutputQueue],
	}, nil
}

// Has reports whether the deployed release has the feature.
func (d Deployment) Has(feature deployment.Feature) bool { return d.visit.stack.has(feature) }

func (v *visit) locateBuilt(ctx context.Context) error {
	switch err := v.locate(ctx); {
	case errors.Is(err, ErrNoDeployment):
		return err
	case err != nil:
		return fmt.Errorf("stack %s in %s cannot be read: %s", deployment.HomeStack, v.home, Reason(err))
	case !v.stack.built():
		return fmt.Errorf("stack %s in %s is %s, and has no table", v.stack.name, v.home, v.stack.status)
	}
	return nil
}

func (s stack) has(feature deployment.Feature) bool {
	return slices.Contains(strings.Split(s.outputs[deployment.OutputFeatures], ","), string(feature))
}
