// Package assess turns a snapshot into findings and a plan. It reads nothing but its arguments.
package assess

import (
	"time"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

// Facts is everything that is judged; it is what a saved snapshot holds.
type Facts struct {
	Snapshot *snapshot.Snapshot `json:"snapshot"`
	// Units are the account's organizational units, nearest first.
	Units  []string       `json:"units,omitempty"`
	Memory verdict.Memory `json:"memory"`
	// Protections gives the reason for each held cluster or group, by id in lower case.
	Protections map[string]string `json:"protections,omitempty"`
	// Setbacks are by group id.
	Setbacks map[string]Setback `json:"setbacks,omitempty"`
	// BlindScans counts the earlier scans running in which no cluster could be judged dead.
	BlindScans int `json:"blindScans,omitempty"`
}

// Setback is what went wrong when a group was last changed.
type Setback struct {
	// RetryAfter defers a removal that EC2 refused.
	RetryAfter time.Time `json:"retryAfter,omitzero"`
	// Revoked gives the times at which a rule was removed, by its traffic.
	Revoked map[string][]time.Time `json:"revoked,omitempty"`
	// OpenedBy is who last added a rule, if an event told.
	OpenedBy string `json:"openedBy,omitempty"`
}

// Policy is how the facts are judged. Command-line flags are applied to a copy of the settings.
type Policy struct {
	Settings *settings.Settings
	// Rule is the scheduled rule being run, if any. Its regions, clusters, codes, grace and mode apply.
	Rule *settings.Rule
	// Clusters are globs that narrow findings and changes.
	Clusters []string
	// Fallback is the mode where no setting gives one: enforce for a person, report for a deployment.
	Fallback settings.Mode
}

// Assessment is the judgement on one snapshot.
type Assessment struct {
	Facts  Facts
	Policy Policy

	// Clusters are sorted by id.
	Clusters []*verdict.Cluster
	Findings []finding.Finding
	// Steps are in the order of execution. Would holds those that only the mode prevents.
	Steps []plan.Step
	Would []plan.Step
	// Warnings are about the settings, such as an exclusion that matches nothing.
	Warnings []string
}

// Explanation says why a cluster or a resource goes or stays.
type Explanation struct {
	// Resource is nil when the name is a cluster's.
	Resource *finding.Resource `json:"resource,omitempty"`
	Region   string            `json:"region,omitempty"`
	Summary  string            `json:"summary"`
	// Clusters are the cluster itself, or the resource's owners.
	Clusters []*verdict.Cluster `json:"clusters"`
	Findings []finding.Finding  `json:"findings"`
	// Modes gives the setting that applies to each code among the findings.
	Modes map[finding.Code]settings.Decision `json:"modes"`
}
