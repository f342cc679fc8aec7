package config

import (
	"cmp"
	"maps"
	"math"
	"net/mail"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
)

// maxDelay is the longest that SQS holds a message back.
const maxDelay = 900 * time.Second

// clusterName is what EKS accepts. An ARN or a wildcard in its place would match no cluster.
var clusterName = regexp.MustCompile(`^[0-9A-Za-z][0-9A-Za-z_-]{0,99}$`)

func validate(config Config, lines keyLines) *mistake {
	return cmp.Or(
		validateRegions(config.Regions, lines),
		validateSuppressions(config.Suppress, lines),
		validateNotify(config.Notify, lines),
		validatePagerDuty(config.Notify.PagerDuty, lines),
		validateTimers(config.Timers, lines),
		validateTimerLimits(config.Timers, lines),
		validateClusters(config.Clusters, lines),
		validateReaders(config, lines),
	)
}

var regionName = regexp.MustCompile(`^[a-z]{2,4}(-[a-z]+)+-\d+$`)

func validateRegions(regions []string, lines keyLines) *mistake {
	for i, region := range regions {
		line := lines[itemPath("regions", i)]
		switch {
		case !regionName.MatchString(region):
			return mistakeAt(line, "regions must hold names such as eu-west-1, not %.60q", region)
		case slices.Contains(regions[:i], region):
			return mistakeAt(line, "regions lists %q twice", region)
		case deployment.IAMRegion(region) != deployment.IAMRegion(regions[0]):
			return mistakeAt(line, "%s and %s are in different partitions, which need a deployment each", regions[0], region)
		}
	}
	return nil
}

func validateNotify(notify Notify, lines keyLines) *mistake {
	if notify.MinSeverity.Rank() < 0 {
		return mistakeAt(lines["notify.minSeverity"],
			"notify.minSeverity must be critical, high, medium or low, not %.60q", notify.MinSeverity)
	}
	for i, email := range notify.Emails {
		line := lines[itemPath("notify.emails", i)]
		if !isBareAddress(email) {
			return mistakeAt(line, "notify.emails must hold plain addresses, such as you@example.com, not %.60q", email)
		}
		if slices.Contains(notify.Emails[:i], email) {
			return mistakeAt(line, "notify.emails lists %q twice", email)
		}
	}
	return nil
}

// isBareAddress refuses a display name, which SNS does not take, and a domain with no dot.
func isBareAddress(email string) bool {
	address, err := mail.ParseAddress(email)
	_, domain, _ := strings.Cut(email, "@")
	return err == nil && address.Address == email && strings.Contains(domain, ".")
}

func validateTimers(timers Timers, lines keyLines) *mistake {
	bucket, delay := lines["timers.bucket"], lines["timers.delay"]
	switch {
	case timers.Bucket == 0:
		return mistakeAt(bucket, "timers.bucket must be more than zero")
	case timers.Delay%time.Second != 0 || timers.Delay > maxDelay:
		return mistakeAt(delay, "timers.delay must be whole seconds and at most %.0fs, as SQS requires, not %s",
			maxDelay.Seconds(), timers.Delay)
	case timers.Delay <= timers.Bucket:
		return mistakeAt(cmp.Or(delay, bucket),
			"timers.delay (%s) must be longer than timers.bucket (%s), or an audit could miss the last change of a burst",
			timers.Delay, timers.Bucket)
	case timers.Sweep == 0 || timers.Sweep%time.Minute != 0:
		return mistakeAt(lines["timers.sweep"],
			"timers.sweep must be one or more whole minutes, as EventBridge requires, not %s", timers.Sweep)
	}
	return nil
}

func validateTimerLimits(timers Timers, lines keyLines) *mistake {
	const day, late = 24 * time.Hour, "alerts would wait that long"
	for _, timer := range []struct {
		key         string
		value, most time.Duration
		why         string
	}{
		{"timers.quiet", timers.Quiet, day, late},
		{"timers.confirmAfter", timers.Sightings, day, late},
		{"timers.busyConfirmAfter", timers.BusySightings, day, late},
		{"timers.sightings", timers.Sightings, day, late},
		{"timers.busySightings", timers.BusySightings, day, late},
		{"timers.teardown", timers.Teardown, day, late},
		{"timers.sweep", timers.Sweep, day / 3, "the alarms wait for three sweeps, which must fit in a day"},
		{"timers.fullAudit", timers.FullAudit, 365 * day, "a lost event would hide a fault that long"},
	} {
		if line, set := lines[timer.key]; set && timer.value > timer.most {
			return mistakeAt(line, "%s must be at most %s, not %s, because %s",
				timer.key, short(timer.most), short(timer.value), timer.why)
		}
	}
	return nil
}

// short gives 48h for 48h0m0s.
func short(span time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(span.String())
}

func validateClusters(clusters map[string]Cluster, lines keyLines) *mistake {
	for _, name := range slices.Sorted(maps.Keys(clusters)) {
		hints, path := clusters[name], childPath("clusters", name)
		ports, version := childPath(path, "webhookPorts"), childPath(path, "controllerVersion")
		switch bad := slices.IndexFunc(hints.WebhookPorts, func(port int) bool { return port < 1 || port > math.MaxUint16 }); {
		case !clusterName.MatchString(name):
			return mistakeAt(lines[path], "%.120q under clusters is not a cluster's name, which has only letters, digits, - and _", name)
		case bad >= 0:
			return mistakeAt(lines[itemPath(ports, bad)], "%s must hold ports from 1 to 65535, not %d", ports, hints.WebhookPorts[bad])
		case hints.ControllerVersion != "" && !fullVersion.MatchString(hints.ControllerVersion):
			return mistakeAt(lines[version], "%s must be like 2.13.4 (the controller's version, not its chart's), not %.60q", version, hints.ControllerVersion)
		}
		if bad := validateExpectations(hints.Expect, childPath(path, "expect"), lines); bad != nil {
			return bad
		}
	}
	return nil
}

// fullVersion has all three numbers, since the controller's behaviour changed in patch releases.
var fullVersion = regexp.MustCompile(`^v?\d+\.\d+\.\d+$`)
