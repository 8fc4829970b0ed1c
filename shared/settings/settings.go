// Package settings reads clustersweep.yaml, which configures the command line and the deployment alike.
package settings

import (
	"net/netip"
	"time"

	"github.com/clustersweep/clustersweep/shared/finding"
)

// Settings is the whole file. Default gives the values of a missing one.
//
// The comment on each field is its text in the JSON Schema and the manual. The tags "is" and "keys"
// name the format of its values and keys, "range" bounds a number, and "required" must be given.
type Settings struct {
	// How far to go with findings. If it is not set, a deployment reports and the clean command acts.
	Mode Mode `yaml:"mode" is:"mode"`
	// The mode by finding code, or by a glob over codes.
	Codes map[string]Mode `yaml:"codes" keys:"code" is:"mode"`
	// How long a cluster must be quiet before it counts as dead.
	Grace time.Duration `yaml:"grace"`
	// The most resources changed per account and hour. Zero allows no change.
	MaxChanges int `yaml:"max_changes" range:"0-100000"`
	// Where regional resources may be changed; everywhere if empty. Evidence still comes from every region.
	Regions []string `yaml:"regions" is:"region"`
	// Regions left unread. A cluster that runs only there looks dead.
	IgnoreRegions []string `yaml:"ignore_regions" is:"region"`
	// The most IAM calls in flight per account.
	IAMConcurrency int `yaml:"iam_concurrency" range:"1-64"`

	// What is never changed.
	Exclude Exclude `yaml:"exclude"`
	// The checks of security group rules.
	Groups Groups `yaml:"groups"`
	// Overrides by account id or organizational unit id.
	Accounts map[string]Override `yaml:"accounts" keys:"account"`
	// Scheduled cleanups, besides the hourly sweep.
	Rules []Rule `yaml:"rules"`
	// Where a deployment's alerts go.
	Alerts Alerts `yaml:"alerts"`
	// The shape of the CDK stacks.
	Deploy Deploy `yaml:"deploy"`
}

// Default is what applies without a file.
func Default() *Settings {
	return &Settings{
		Grace: 2 * time.Hour, MaxChanges: 100, IAMConcurrency: 8,
		Groups: Groups{RuleQuota: 60, TrustedRanges: []netip.Prefix{
			netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("172.16.0.0/12"),
			netip.MustParsePrefix("192.168.0.0/16"), netip.MustParsePrefix("100.64.0.0/10"),
		}},
		Deploy: Deploy{Stack: "clustersweep", RolePath: "/"},
	}
}

// Exclude protects by name or tag. Every value is a glob.
type Exclude struct {
	// Globs over cluster ids.
	Clusters []string `yaml:"clusters" is:"glob"`
	// Globs over resource names and ids.
	Resources []string `yaml:"resources" is:"glob"`
	// Tags as KEY or KEY=VALUE, both globs.
	Tags []string `yaml:"tags" is:"tag"`
}

// Groups configures the checks of security group rules.
type Groups struct {
	// The ranges that, with the VPC's own, replace the world in a repair.
	TrustedRanges []netip.Prefix `yaml:"trusted_ranges"`
	// More ports to repair like the control ports.
	EnforcePorts []int32 `yaml:"enforce_ports" range:"1-65535"`
	// Also repair groups that no cluster owns.
	EnforceUnowned bool `yaml:"enforce_unowned"`
	// Groups whose open ports are accepted.
	Allow []Exception `yaml:"allow"`
	// The account's limit on rules per group and direction. A group's own MaxRules wins.
	RuleQuota int `yaml:"rule_quota" range:"1-1000"`
}

// Exception accepts a group's open ports.
type Exception struct {
	// A glob over group names and ids.
	Group string `yaml:"group" is:"glob" required:"true"`
	// The accepted ports; all if empty.
	Ports []int32 `yaml:"ports" range:"1-65535"`
}

// Override holds the settings of one account or organizational unit.
type Override struct {
	// The mode there.
	Mode Mode `yaml:"mode" is:"mode"`
	// The mode there, by finding code or glob.
	Codes map[string]Mode `yaml:"codes" keys:"code" is:"mode"`
	// The hourly cap of each account there.
	MaxChanges *int `yaml:"max_changes" range:"0-100000"`
	// Regions left unread there, besides those of the wider settings.
	IgnoreRegions []string `yaml:"ignore_regions" is:"region"`
}

// Rule is a scheduled cleanup.
type Rule struct {
	// A unique name.
	Name string `yaml:"name" is:"rule" required:"true"`
	// An EventBridge Scheduler expression: cron(...) or rate(...).
	Schedule string `yaml:"schedule" is:"schedule" required:"true"`
	// The schedule's time zone, such as Europe/Berlin; UTC if not set.
	TimeZone string `yaml:"time_zone" is:"zone"`
	// Account or organizational unit ids; all if empty.
	Accounts []string `yaml:"accounts" is:"account"`
	// Where the rule may change regional resources, within the top-level regions; all of those if empty.
	Regions []string `yaml:"regions" is:"region"`
	// Globs over cluster ids; all if empty.
	Clusters []string `yaml:"clusters" is:"glob"`
	// Finding codes or globs; all if empty.
	Codes []string `yaml:"codes" is:"code"`
	// The rule's own grace period.
	Grace *time.Duration `yaml:"grace"`
	// The rule's own mode; the account's if not set.
	Mode Mode `yaml:"mode" is:"mode"`
}

// Alerts configures where alerts go, and which do not.
type Alerts struct {
	// Addresses that subscribe to the text topic.
	Emails []string `yaml:"emails" is:"email"`
	// Add a topic in the Amazon Q format, for Slack and Teams.
	Chat bool `yaml:"chat"`
	// Send findings to Security Hub too.
	SecurityHub bool `yaml:"security_hub"`
	// Alerts to silence for a while, by code, cluster or both.
	Mute []Mute `yaml:"mute"`
}

// Mute silences a code, a cluster, or the two together.
type Mute struct {
	// A finding code or glob.
	Code string `yaml:"code" is:"code"`
	// A glob over cluster ids.
	Cluster string `yaml:"cluster" is:"glob"`
	// When alerts resume. A date alone means its first moment, in UTC.
	Until time.Time `yaml:"until" required:"true"`
}

// Muted reports whether alerts about a finding are silenced.
func (a Alerts) Muted(code finding.Code, cluster string, now time.Time) bool {
	for _, mute := range a.Mute {
		if now.Before(mute.Until) && (mute.Code == "" || Match(mute.Code, string(code))) &&
			(mute.Cluster == "" || Match(mute.Cluster, cluster)) {
			return true
		}
	}
	return false
}
