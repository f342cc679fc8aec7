// Package doctor checks a deployment from outside: whether each part of it works, and what it holds.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"golang.org/x/sync/errgroup"

	"github.com/eksaudit/eksaudit/internal/aws/call"
	"github.com/eksaudit/eksaudit/internal/aws/trails"
	"github.com/eksaudit/eksaudit/internal/model/awscli"
	"github.com/eksaudit/eksaudit/shared/report"
	"github.com/eksaudit/eksaudit/shared/store"
)

// Timeout ends the reads of a region that does not answer. They are then unknown.
const Timeout = 90 * time.Second

// Options are doctor's flags.
type Options struct {
	// Profile is the AWS profile that the commands of fixes are to use.
	Profile  string
	SendTest bool
	// CanaryRegion is where Canary makes its call. The default is the home region if it is audited,
	// or else the first that is.
	CanaryRegion string
}

// Examine checks the deployment whose home is the configuration's region. It only reads, unless
// SendTest is set. It fails if there is no deployment, or with store.ErrNewerFormat.
func Examine(ctx context.Context, cfg aws.Config, options Options) (report.Diagnosis, error) {
	diagnosis, err := newVisit(cfg).examine(ctx, options.SendTest)
	for _, checkup := range diagnosis.Checks {
		options.addProfile(checkup.Commands)
	}
	return diagnosis, err
}

// addProfile makes a fix run in the account that was checked.
func (o Options) addProfile(commands []string) {
	for i, command := range commands {
		commands[i] = awscli.WithProfile(command, o.Profile)
	}
}

// visit is one check of a deployment.
type visit struct {
	// in, table and trails are all that this package can reach.
	in     func(region string) aws.Config
	table  func(name string) tableAPI
	trails func(ctx context.Context, regions []string) []trails.Coverage

	home string
	now  time.Time
	// stack is the home stack, once locate has read it.
	stack stack
}

func newVisit(cfg aws.Config) *visit {
	home := call.Config(cfg, 1)
	return &visit{
		in: func(region string) aws.Config {
			regional := home.Copy()
			regional.Region = region
			return regional
		},
		table:  func(name string) tableAPI { return store.NewReader(home, name) },
		trails: func(ctx context.Context, regions []string) []trails.Coverage { return trails.Check(ctx, home, regions) },
		home:   home.Region, now: time.Now().UTC().Truncate(time.Second),
	}
}

// check gives no checkup for what does not apply.
type check func(context.Context) []report.Checkup

func runChecks(ctx context.Context, checks ...check) []report.Checkup {
	return sideBySide(ctx, checks, func(ctx context.Context, each check) []report.Checkup { return each(ctx) })
}

func (v *visit) examine(ctx context.Context, sendTest bool) (report.Diagnosis, error) {
	diagnosis := report.Diagnosis{Home: v.home, At: v.now}
	switch err := v.locate(ctx); {
	case errors.Is(err, ErrNoDeployment):
		return diagnosis, err
	case err != nil:
		diagnosis.Checks = part{"stack", v.home}.unknown(couldNotRead("The stack", err) + " Doctor can check nothing else without it.")
		return diagnosis, nil
	}
	diagnosis.Account = v.stack.id.AccountID
	diagnosis.Checks = v.stack.checkup(part{"stack", v.home}, v.redeploy())
	if !v.stack.built() {
		if diagnosis.Count(report.Sound) > 0 {
			diagnosis.Checks = part{"stack", v.home}.fault("The stack lacks the outputs that name the table and the topics.", "Deploy it again.", v.redeploy())
		}
		return diagnosis, nil
	}
	held := sync.OnceValue(func() inventory { return v.takeInventory(ctx) })
	withHeld := func(each func(context.Context, inventory) []report.Checkup) check {
		return func(ctx context.Context) []report.Checkup { return each(ctx, held()) }
	}
	diagnosis.Checks = append(diagnosis.Checks, runChecks(ctx,
		v.checkTrails, v.checkHomeRules, v.checkForwarders, withHeld(v.checkIAMEvents), v.checkMapping, v.checkSubscriptions,
		withHeld(v.checkSecurityHub), withHeld(v.checkPagerDuty), v.checkHomeDeadLetters,
		withHeld(v.checkSweep), withHeld(v.checkClusters), withHeld(v.checkAWSAuth), withHeld(v.checkSuppressions),
		withHeld(v.checkConfiguredClusters),
	)...)
	if err := held().newerFormat(); err != nil {
		return diagnosis, err
	}
	if sendTest {
		diagnosis.Checks = append(diagnosis.Checks, runChecks(ctx, withHeld(v.sendTest), v.testOtherSinks)...)
	}
	return diagnosis, nil
}

func (i inventory) newerFormat() error {
	if errors.Is(i.beatErr, store.ErrNewerFormat) || errors.Is(i.recordsErr, store.ErrNewerFormat) {
		return fmt.Errorf("%w; upgrade this program to the release that is deployed", store.ErrNewerFormat)
	}
	return nil
}

// atOnce keeps each fan-out well below the rates at which AWS throttles.
const atOnce = 12

// sideBySide keeps the order of the items.
func sideBySide[In, Out any](ctx context.Context, items []In, each func(context.Context, In) []Out) []Out {
	results := make([][]Out, len(items))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, item := range items {
		group.Go(func() error {
			results[i] = each(ctx, item)
			return nil
		})
	}
	_ = group.Wait() // An error is part of a result.
	return slices.Concat(results...)
}

// part is what a checkup is about.
type part struct{ check, subject string }

func (p part) is(status report.Condition, detail, fix string, commands ...string) []report.Checkup {
	return []report.Checkup{{Check: p.check, Subject: p.subject, Status: status, Detail: detail, Fix: fix, Commands: commands}}
}

func (p part) ok(detail string) []report.Checkup { return p.is(report.Sound, detail, "") }

func (p part) fault(detail, fix string, commands ...string) []report.Checkup {
	return p.is(report.Faulty, detail, fix, commands...)
}

func (p part) unknown(detail string) []report.Checkup { return p.is(report.Undetermined, detail, "") }

func (p part) unread(what string, err error) []report.Checkup {
	return p.unknown(couldNotRead(what, err))
}

func couldNotRead(what string, err error) string {
	return what + " could not be read: " + strings.TrimSuffix(Reason(err), ".") + "."
}
