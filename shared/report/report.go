// Package report writes findings, plans and other results for people and for scripts.
// Every name that passes through it stays inert text.
package report

import (
	"io"
	"time"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

// Format is a value of --output.
type Format string

// The formats.
const (
	Table Format = "table"
	JSON  Format = "json"
	CSV   Format = "csv"
	HTML  Format = "html"
)

// Report is the result of a command that has findings. Only Findings need be set.
type Report struct {
	Document
	Findings []finding.Finding  `json:"findings"`
	Gaps     []finding.Gap      `json:"gaps"`
	Clusters []*verdict.Cluster `json:"clusters,omitzero"`
	Accounts []Account          `json:"accounts,omitzero"`
	Changes  []Change           `json:"changes,omitzero"`

	// Detailed makes the table show each finding's evidence; the other formats always do.
	Detailed bool `json:"-"`
	// Empty is what the table says when there is no finding and no gap.
	Empty string `json:"-"`
	// Next holds the table's last lines, which say what to do now.
	Next []string `json:"-"`
}

// Account is an account that was read.
type Account struct {
	ID     string           `json:"id"`
	Read   time.Time        `json:"read"`
	Quotas []snapshot.Quota `json:"quotas"`
}

// Write writes the report, with its findings in their stable order.
func (r Report) Write(w io.Writer, format Format, style Style) error {
	r.Findings = append([]finding.Finding{}, r.Findings...)
	finding.Sort(r.Findings)
	switch format {
	case JSON:
		return r.writeJSON(w)
	case CSV:
		return r.writeCSV(w)
	case HTML:
		return r.writeHTML(w)
	case Table:
	}
	text := NewText(w, style)
	r.writeTable(text)
	return text.Flush()
}
