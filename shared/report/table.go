package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/prose"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

// detail indents a finding's lines past its status.
const detail = "             "

var statusTones = map[finding.Status]Tone{
	finding.Removable: Bad, finding.Repairable: Warn, finding.Waiting: Notice, finding.Held: Notice,
	finding.Protected: Good, finding.Unknown: Warn, finding.Reported: Warn,
	finding.Removed: Good, finding.Repaired: Good, finding.Failed: Bad,
}

var verdictTones = map[verdict.State]Tone{
	verdict.Alive: Good, verdict.Quiet: Notice, verdict.Hosted: Notice, verdict.Unknown: Warn, verdict.Dead: Bad,
}

func (r Report) writeTable(t *Text) {
	t.Clusters(r)
	t.Gaps(r.Gaps)
	t.Break()
	r.writeTotals(t)
}

// Clusters writes a report's findings under the verdicts on their clusters.
func (t *Text) Clusters(r Report) {
	for _, group := range r.byCluster() {
		t.Break()
		if len(r.Clusters) > 0 || group.name != "" {
			t.clusterHeading(group, len(r.Accounts) > 1)
		}
		t.findingsOf(group.verdict, group.findings, r.Detailed)
	}
}

func (t *Text) clusterHeading(group clusterFindings, withAccount bool) {
	line := []Span{{Strong, cmp.Or(group.name, "No cluster")}}
	if withAccount {
		line = append(line, Span{Text: "in " + group.account})
	}
	if cluster := group.verdict; cluster != nil {
		line = append(line, Span{verdictTones[cluster.State], "[" + string(cluster.State) + "]"}, Span{Text: cluster.Summary})
	}
	t.flow(Span{}, len(detail), pieces(line...))
}

// Verdict writes one cluster's verdict in full.
func (t *Text) Verdict(cluster *verdict.Cluster) {
	t.Break()
	t.clusterHeading(clusterFindings{clusterKey: clusterKey{name: cluster.ID}, verdict: cluster}, false)
	for _, evidence := range cluster.Evidence {
		t.Hang(Span{Text: "  - "}, Span{Text: evidence})
	}
	if cluster.Protection != "" {
		t.Hang(Span{Good, "  protected: "}, Span{Text: cluster.Protection})
	}
	if cluster.Fix != "" {
		t.Hang(Span{Notice, "  fix: "}, Span{Text: cluster.Fix})
	}
}

// Findings writes each finding's status and subject, then what is wrong and what to do.
// Neighbours that have the same to say say it once.
func (t *Text) Findings(findings []finding.Finding, detailed bool) {
	t.findingsOf(nil, findings, detailed)
}

// findingsOf leaves out a summary that repeats the verdict above it, if there is one.
func (t *Text) findingsOf(above *verdict.Cluster, findings []finding.Finding, detailed bool) {
	findings = slices.Clone(findings)
	slices.SortStableFunc(findings, func(a, b finding.Finding) int {
		return cmp.Compare(slices.Index(statuses, a.Status), slices.Index(statuses, b.Status))
	})
	for i, f := range findings {
		t.flow(Span{statusTones[f.Status], pad("  "+string(f.Status), len(detail))}, len(detail)+2, subject(f, detailed))
		if next := i + 1; !detailed && next < len(findings) && sameAdvice(f, findings[next]) {
			continue
		}
		if above == nil || f.Summary != "cluster "+above.ID+": "+above.Summary {
			t.Hang(Span{Text: detail}, Span{Text: f.Summary})
		}
		if detailed {
			for _, evidence := range f.Evidence {
				t.Hang(Span{Text: detail + "- "}, Span{Faint, evidence})
			}
		}
		if len(f.HeldBy) > 0 {
			t.Hang(Span{Notice, detail + "held by: "}, Span{Text: holders(f)})
		}
		// The plan's own command is given once, at the end.
		if detailed || !strings.HasPrefix(f.Fix, "`clustersweep clean") || f.Status != finding.Removable && f.Status != finding.Repairable {
			t.fix(f.Fix)
		}
	}
}

func sameAdvice(a, b finding.Finding) bool {
	return a.Status == b.Status && a.Summary == b.Summary && a.Fix == b.Fix && slices.Equal(a.HeldBy, b.HeldBy)
}

// subject leaves out the severity of ordinary orphans, which are most of a long table and would all wrap.
func subject(f finding.Finding, detailed bool) []Span {
	line, tone := []Span{{Text: string(f.Code)}, {Strong, f.Resource.Label()}}, Faint
	if f.Severity.AtLeast(finding.High) {
		tone = Bad
	}
	var notes []string
	if detailed || tone == Bad || f.Code.Family() != "orphan" {
		notes = append(notes, string(f.Severity))
	}
	if f.Region != "" {
		notes = append(notes, f.Region)
	}
	if f.Count > 1 {
		notes = append(notes, prose.Count(f.Count, "time"))
	}
	if len(notes) == 0 {
		return line
	}
	return append(line, Span{tone, "(" + strings.Join(notes, ", ") + ")"})
}

func holders(f finding.Finding) string {
	names := make([]string, len(f.HeldBy))
	for i, holder := range f.HeldBy {
		names[i] = holder.Type + " " + holder.Label()
	}
	return strings.Join(names, " <- ")
}

func (r Report) writeTotals(t *Text) {
	if len(r.Findings) > 0 {
		t.Heading(prose.Count(len(r.Findings), "finding") + r.where())
		t.totals("status", r.statusTotals())
		t.totals("severity", r.severityTotals())
	} else {
		t.Linef("%s", r.noFindings())
	}
	if len(r.Clusters) > 0 {
		t.totals("clusters", r.verdictTotals())
	}
	t.Break()
	for _, next := range r.Next {
		t.Linef("%s", next)
	}
}

func (r Report) noFindings() string {
	if len(r.Gaps) > 0 {
		return "No findings in what could be read."
	}
	return cmp.Or(r.Empty, "No findings"+r.where()+".")
}

// where names the accounts that were read, since the credentials in use may not be the ones that were meant.
func (r Report) where() string {
	switch len(r.Accounts) {
	case 0:
		return ""
	case 1:
		return " in account " + r.Accounts[0].ID
	}
	return " in " + prose.Count(len(r.Accounts), "account")
}

func (t *Text) totals(label string, totals []total) {
	counts := make([]Span, len(totals))
	for i, total := range totals {
		if counts[i].Text = fmt.Sprintf("%d %s", total.count, total.name); i < len(totals)-1 {
			counts[i].Text += ","
		}
	}
	t.flow(Span{Faint, pad("  "+label, len(detail))}, len(detail), counts)
}
