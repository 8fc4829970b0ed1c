// Package finding is the one model in which every check reports.
package finding

import (
	"cmp"
	"slices"
	"time"
)

// Status says what becomes of a finding's resource.
type Status string

// The statuses.
const (
	Removable  Status = "removable"  // the plan deletes it
	Repairable Status = "repairable" // the plan changes a rule
	Waiting    Status = "waiting"    // only time stands in the way
	Held       Status = "held"       // something uses it, or a limit applies
	Protected  Status = "protected"
	Unknown    Status = "unknown"  // a gap hides the answer
	Reported   Status = "reported" // left to a person
	Removed    Status = "removed"
	Repaired   Status = "repaired"
	Failed     Status = "failed"
)

// Resource identifies the subject of a finding.
type Resource struct {
	Type string `json:"type"`
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Label is what a person calls the resource.
func (r Resource) Label() string { return cmp.Or(r.Name, r.ID) }

// Finding is one problem, with its evidence and its fix.
type Finding struct {
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	Status   Status   `json:"status"`
	Account  string   `json:"account"`
	Region   string   `json:"region"`
	Cluster  string   `json:"cluster"`
	Resource Resource `json:"resource"`
	Summary  string   `json:"summary"`
	Evidence []string `json:"evidence"`
	Fix      string   `json:"fix"`
	Count    int      `json:"count"`
	// HeldBy is the chain of references that holds the resource back, nearest holder first.
	HeldBy []Resource `json:"heldBy,omitempty"`
}

// New starts a finding that is only reported, at its code's usual severity.
func New(code Code, resource Resource, summary string, evidence ...string) Finding {
	return Finding{
		Code: code, Severity: code.Severity(), Status: Reported, Resource: resource,
		Summary: summary, Evidence: append([]string{}, evidence...), Count: 1,
	}
}

// Sort puts findings in the stable order of every output.
func Sort(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(a.Account, b.Account), cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Code, b.Code),
			cmp.Compare(a.Region, b.Region), cmp.Compare(a.Resource.Name, b.Resource.Name),
			cmp.Compare(a.Resource.ID, b.Resource.ID), cmp.Compare(a.Summary, b.Summary),
		)
	})
}

// Gap is something that could not be read.
type Gap struct {
	Account string `json:"account"`
	Region  string `json:"region"`
	Source  string `json:"source"`
	// Resource is set when the gap concerns one resource rather than the whole source.
	Resource string `json:"resource,omitempty"`
	Reason   string `json:"reason"`
	Fix      string `json:"fix"`
	// RegionDenied marks a denial by an organization's policy, as Control Tower sets up.
	RegionDenied bool `json:"regionDenied,omitempty"`
}

// What names the thing that could not be read.
func (g Gap) What() string {
	what := g.Source
	if g.Resource != "" {
		what += " of " + g.Resource
	}
	if g.Region != "" {
		what += " in " + g.Region
	}
	return what
}

// SortGaps puts gaps in a stable order, and keeps one of each.
func SortGaps(gaps []Gap) []Gap {
	slices.SortFunc(gaps, func(a, b Gap) int {
		return cmp.Or(cmp.Compare(a.Account, b.Account), cmp.Compare(a.Region, b.Region), cmp.Compare(a.Source, b.Source),
			cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Reason, b.Reason))
	})
	return slices.Compact(gaps)
}

// Moment writes a time as evidence gives it.
func Moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }
