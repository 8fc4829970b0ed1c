// Package settings reads clustersweep.yaml, which configures the command line and the deployment alike.
package settings

import (
	"net/netip"
	"time"

	"github.com/clustersweep/clustersweep/shared/finding"
)

// Settings is the whole file. Default gives the values of a missing one.
type Settings struct {
	// Mode is empty unless the file sets it: a deployment then reports, and the clean command acts.
	Mode Mode `yaml:"mode"`
	// Codes sets the mode by finding code or glob.
	Codes map[string]Mode `yaml:"codes"`
	Grace time.Duration   `yaml:"grace"`
	// MaxChanges caps the changed resources per account and hour.
	MaxChanges int `yaml:"max_changes"`
	// Regions limits where regional resources are changed; empty means everywhere.
	Regions []string `yaml:"regions"`
	// IgnoreRegions are left unread.
	IgnoreRegions []string `yaml:"ignore_regions"`
	// IAMConcurrency is the most IAM calls in flight per account.
	IAMConcurrency int `yaml:"iam_concurrency"`

	Exclude Exclude `yaml:"exclude"`
	Groups  Groups  `yaml:"groups"`
	// Accounts overrides settings by account id or organizational unit id.
	Accounts map[string]Override `yaml:"accounts"`
	Rules    []Rule              `yaml:"rules"`
	Alerts   Alerts              `yaml:"alerts"`
	Deploy   Deploy              `yaml:"deploy"`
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
	Clusters []string `yaml:"clusters"`
	// Resources match a name or an id.
	Resources []string `yaml:"resources"`
	// Tags are KEY or KEY=VALUE.
	Tags []string `yaml:"tags"`
}

// Groups configures the checks of security group rules.
type Groups struct {
	// TrustedRanges, with the VPC's own, replace the world in a repair.
	TrustedRanges []netip.Prefix `yaml:"trusted_ranges"`
	// EnforcePorts are repaired like the control ports.
	EnforcePorts []int32 `yaml:"enforce_ports"`
	// EnforceUnowned extends repairs to groups that no cluster owns.
	EnforceUnowned bool        `yaml:"enforce_unowned"`
	Allow          []Exception `yaml:"allow"`
	// RuleQuota is the account's limit on rules per group and direction.
	RuleQuota int `yaml:"rule_quota"`
}

// Exception accepts a group's open ports.
type Exception struct {
	// Group is a glob over names and ids.
	Group string `yaml:"group"`
	// Ports are all of them if empty.
	Ports []int32 `yaml:"ports"`
}

// Override holds the settings of one account or organizational unit.
type Override struct {
	Mode          Mode            `yaml:"mode"`
	Codes         map[string]Mode `yaml:"codes"`
	MaxChanges    *int            `yaml:"max_changes"`
	IgnoreRegions []string        `yaml:"ignore_regions"`
}

// Rule is a scheduled cleanup.
type Rule struct {
	Name string `yaml:"name"`
	// Schedule is an EventBridge Scheduler expression: cron(...) or rate(...).
	Schedule string `yaml:"schedule"`
	TimeZone string `yaml:"time_zone"`
	// Accounts are account or organizational unit ids; empty means all, as for the lists below.
	Accounts []string       `yaml:"accounts"`
	Regions  []string       `yaml:"regions"`
	Clusters []string       `yaml:"clusters"`
	Codes    []string       `yaml:"codes"`
	Grace    *time.Duration `yaml:"grace"`
	Mode     Mode           `yaml:"mode"`
}

// Alerts configures where alerts go, and which do not.
type Alerts struct {
	// Emails subscribe to the text topic.
	Emails []string `yaml:"emails"`
	// Chat adds a topic in the Amazon Q format, for Slack and Teams.
	Chat        bool   `yaml:"chat"`
	SecurityHub bool   `yaml:"security_hub"`
	Mute        []Mute `yaml:"mute"`
}

// Mute silences a code, a cluster, or the two together. Both are globs.
type Mute struct {
	Code    string    `yaml:"code"`
	Cluster string    `yaml:"cluster"`
	Until   time.Time `yaml:"until"`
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
