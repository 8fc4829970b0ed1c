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
	// Setbacks are by resource id.
	Setbacks map[string]plan.Setback `json:"setbacks,omitempty"`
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

	judge     *judge
	nextCheck time.Time
}

// NextCheck is when the first waiting finding stops waiting, or zero.
func (a *Assessment) NextCheck() time.Time { return a.nextCheck }

// Verdicts holds every cluster's verdict, also of those that the run is not about.
func (a *Assessment) Verdicts() verdict.Clusters { return a.judge.clusters }
