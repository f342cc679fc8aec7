package plan_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/middleware"

	"github.com/eksaudit/eksaudit/internal/app/plan"
	"github.com/eksaudit/eksaudit/internal/app/plan/terraform"
	"github.com/eksaudit/eksaudit/internal/testing/fakeaws"
	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/report"
)

// values are a resource's attributes, as a plan's JSON has them.
type values map[string]any

// later marks a value that is not known until apply, and secret one that is sensitive.
type (
	later  struct{}
	secret string
)

// step is one resource's change. Its address is its type and ".x", unless it gives a name.
type step struct {
	address       string
	actions       []string
	before, after values
}

func named(address string) string {
	if strings.Contains(address, ".") {
		return address
	}
	return address + ".x"
}

func overlaid(base, changed values) values {
	all := maps.Clone(base)
	maps.Copy(all, changed)
	return all
}

func create(address string, after values) step {
	return step{named(address), []string{"create"}, nil, after}
}
func remove(address string, before values) step {
	return step{named(address), []string{"delete"}, before, nil}
}
func forget(address string, before values) step {
	return step{named(address), []string{"forget"}, before, nil}
}
func keep(address string, same values) step {
	return step{named(address), []string{"no-op"}, same, same}
}

func update(address string, before, changed values) step {
	return step{named(address), []string{"update"}, before, overlaid(before, changed)}
}

func replace(address string, before, changed values) step {
	return step{named(address), []string{"delete", "create"}, before, overlaid(before, changed)}
}

func (s step) createdFirst() step {
	s.actions = []string{"create", "delete"}
	return s
}

// planOf writes the steps as terraform show -json would. An unknown value comes from a stack's outputs.
func planOf(t *testing.T, steps ...step) *terraform.File {
	t.Helper()
	var changes, configured []values
	for _, s := range steps {
		kind, name, _ := strings.Cut(s.address, ".")
		after, unknown, sensitive, expressions := maps.Clone(s.after), values{}, values{}, values{}
		for key, value := range s.after {
			switch value.(type) {
			case later:
				delete(after, key)
				unknown[key], expressions[key] = true, values{"references": []string{"local.from_a_stack"}}
			case secret:
				sensitive[key] = true
			case nil: // for the provider to fill in
				delete(after, key)
				unknown[key] = true
			}
		}
		provider, _, _ := strings.Cut(kind, "_")
		resource := values{"address": s.address, "mode": "managed", "type": kind, "name": name, "provider_name": "registry.terraform.io/hashicorp/" + provider}
		configured = append(configured, overlaid(resource, values{"expressions": expressions, "provider_config_key": provider}))
		changes = append(changes, overlaid(resource, values{"change": values{
			"actions": s.actions, "before": s.before, "after": after, "after_unknown": unknown, "after_sensitive": sensitive,
		}}))
	}
	text, err := json.Marshal(values{
		"format_version": "1.2", "planned_values": values{}, "resource_changes": changes,
		"configuration": values{"root_module": values{"resources": configured}},
	})
	if err != nil {
		t.Fatal(err)
	}
	file, err := terraform.Read(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// signedIn answers STS for the stock account.
func signedIn(cfg aws.Config) aws.Config {
	answer := func(stack *middleware.Stack) middleware.InitializeMiddleware {
		return middleware.InitializeMiddlewareFunc("STS",
			func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
				_, signsToken := stack.Finalize.Get("PresignHTTPRequest")
				if _, asks := in.Parameters.(*sts.GetCallerIdentityInput); asks && !signsToken {
					return middleware.InitializeOutput{Result: &sts.GetCallerIdentityOutput{Account: new(stock.Account)}}, middleware.Metadata{}, nil
				}
				return next.HandleInitialize(ctx, in)
			})
	}
	cfg.Region = stock.Region
	cfg.APIOptions = append(cfg.APIOptions, func(stack *middleware.Stack) error { return stack.Initialize.Add(answer(stack), middleware.Before) })
	return cfg
}

// check runs a plan against an account, or offline if there is none.
func check(t *testing.T, live *fakeaws.Account, steps ...step) report.Plan {
	t.Helper()
	return checkWith(t, config.Default(), live, steps...)
}

func checkWith(t *testing.T, settings config.Config, live *fakeaws.Account, steps ...step) report.Plan {
	t.Helper()
	request := plan.Request{File: planOf(t, steps...), Dir: t.TempDir(), Settings: settings, Region: stock.Region}
	var source *plan.Source
	if live != nil {
		source = &plan.Source{AWS: signedIn(live.Config()), Progress: func(string) {}}
	}
	result, err := plan.Check(t.Context(), request, source)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// verdict is "CHECK by ADDRESS, ...; ..." for the alerts, then what is unknown. It is "unrelated" for no cluster, and "" for a quiet one.
func verdict(result report.Plan) string {
	if len(result.Clusters) == 0 {
		return "unrelated"
	}
	var parts []string
	for _, cluster := range result.Clusters {
		for _, f := range cluster.Findings {
			if f.Impact.Alerts() {
				parts = append(parts, f.Check+" by "+strings.Join(f.Addresses, ", "))
			}
		}
		for _, value := range cluster.UnknownUntilApply {
			parts = append(parts, "unknown "+value)
		}
	}
	return strings.Join(parts, "; ")
}

func text(t *testing.T, result report.Plan) string {
	t.Helper()
	var all bytes.Buffer
	err := errors.Join(result.Text(&all, report.Terminal{Verbose: true}), result.JSON(&all), result.Markdown(&all), result.SARIF(&all))
	if err != nil {
		t.Fatal(err)
	}
	return all.String()
}

// scenario may change the healthy cluster before it gives the plan.
type scenario struct {
	steps func(c *stock.Cluster) []step
	want  string
}

func run(t *testing.T, scenarios map[string]scenario) {
	t.Helper()
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := stock.Terraform("prod")
			steps := s.steps(cluster)
			result := check(t, fakeaws.New(t, cluster.Snapshot), steps...)
			if got := verdict(result); got != s.want {
				var shown bytes.Buffer
				_ = result.Text(&shown, report.Terminal{})
				t.Errorf("got  %q\nwant %q\n%s", got, s.want, &shown)
			}
			for _, planned := range result.Clusters {
				if planned.Incomplete || slices.ContainsFunc(planned.Existing, func(f finding.Finding) bool { return f.Impact.Alerts() }) {
					t.Errorf("the cluster was not healthy to begin with: %v", checksOf(planned.Existing))
				}
			}
		})
	}
}
