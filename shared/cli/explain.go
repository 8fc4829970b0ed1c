package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/clustersweep/clustersweep/shared/assess"
	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/report"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

type explainResult struct {
	report.Document
	Explanations []explanation `json:"explanations"`
	// Findings are those of all the explanations, where a script that reads scan expects them.
	Findings []finding.Finding `json:"findings"`
	Gaps     []finding.Gap     `json:"gaps"`
}

type explanation struct {
	Account string `json:"account"`
	assess.Explanation
}

func (a *app) explainCommand() *cobra.Command {
	var request engine.Request
	cmd := &cobra.Command{
		Use:   "explain NAME",
		Short: "Say why a cluster or a resource goes or stays",
		Long: `For a cluster: its verdict with the evidence, what is left of it, what holds
each piece, and which setting chose the mode. For a resource: whose it is, and
why it goes or stays. NAME is a cluster's id, or a resource's name, id or ARN.`,
		Example: `  clustersweep explain poc1221-9q8l5
  clustersweep explain poc1221-9q8l5-bootstrap-profile --from account.json`,
		Args: oneArgument("a cluster's id or a resource's name or id"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if request.Explain = strings.TrimSpace(args[0]); strings.HasPrefix(request.Explain, "arn:") {
				request.Explain = request.Explain[strings.LastIndexAny(request.Explain, ":/")+1:]
			}
			return a.explain(cmd.Context(), request)
		},
	}
	a.findingFlags(cmd)
	a.ledgerFlags(cmd)
	a.accountFlags(cmd)
	a.policyFlags(cmd)
	deepFlag(cmd, &request)
	a.snapshotFlags(cmd)
	return cmd
}

func (a *app) explain(ctx context.Context, request engine.Request) error {
	surveys, err := a.surveyOrLoad(ctx, request)
	if err != nil {
		return err
	}
	whole := reportOf(surveys)
	result := explainResult{Explanations: []explanation{}, Findings: []finding.Finding{}, Gaps: report.List(whole.Gaps)}
	var clusters []*verdict.Cluster
	for _, s := range surveys {
		for _, e := range a.explanationsIn(s, request.Explain) {
			e.Clusters, e.Findings = report.List(e.Clusters), report.List(e.Findings)
			result.Explanations = append(result.Explanations, explanation{s.Facts.Snapshot.Account, e})
			result.Findings, clusters = append(result.Findings, e.Findings...), append(clusters, e.Clusters...)
		}
	}
	if len(result.Explanations) == 0 && len(result.Gaps) == 0 {
		return a.nothingNamed(request.Explain, whole)
	}
	explained := report.Report{Findings: result.Findings, Gaps: result.Gaps, Clusters: clusters, Accounts: whole.Accounts}
	if a.flags.output == report.CSV || a.flags.output == report.HTML {
		return a.printFindings(explained)
	}
	return cmp.Or(a.print(result, func(t *report.Text) {
		for _, e := range result.Explanations {
			writeExplanation(t, e)
		}
		t.Gaps(result.Gaps)
	}), a.judge(explained))
}

// explanationsIn also covers a cluster of which only the ledger's memory is left, as after a complete destroy.
func (a *app) explanationsIn(s survey, name string) []assess.Explanation {
	found := s.Explain(name)
	sighting, remembered := s.Facts.Memory.Sightings[verdict.Key(name)]
	if len(found) > 0 || !remembered {
		return found
	}
	return []assess.Explanation{{
		Summary: "Nothing of " + name + " was found; it was last seen on " + sighting.LastSeen.Format(time.DateOnly) +
			". For what was removed, run `" + a.commandLine("history", "--cluster", name) + "`",
		Modes: map[finding.Code]settings.Decision{},
	}}
}

func (a *app) nothingNamed(name string, whole report.Report) error {
	var names []string
	for _, cluster := range whole.Clusters {
		names = append(names, cluster.ID)
	}
	for _, f := range whole.Findings {
		names = append(names, f.Resource.Label())
	}
	return usagef("no cluster or resource is named %q%s; if it was removed, `%s` lists it",
		name, didYouMean(name, names), a.commandLine("history"))
}

func writeExplanation(t *report.Text, e explanation) {
	if e.Resource != nil {
		title := e.Resource.Type + " " + e.Resource.Label()
		if e.Region != "" {
			title += " in " + e.Region
		}
		t.Heading(title)
		t.Linef("  %s", e.Summary)
	} else if len(e.Clusters) == 0 {
		t.Linef("%s", e.Summary)
	}
	for _, cluster := range e.Clusters {
		t.Verdict(cluster)
	}
	if len(e.Findings) > 0 {
		t.Heading("Findings")
		t.Findings(withoutVerdictEvidence(e.Findings, e.Clusters), true)
	}
	if len(e.Modes) > 0 {
		t.Heading("Modes")
		var rows [][]string
		for _, code := range slices.Sorted(maps.Keys(e.Modes)) {
			rows = append(rows, []string{"  " + string(code), string(e.Modes[code].Mode), "from " + e.Modes[code].Source})
		}
		t.Columns(nil, rows)
	}
}

// withoutVerdictEvidence drops from each finding what its clusters' verdicts have already said.
func withoutVerdictEvidence(findings []finding.Finding, clusters []*verdict.Cluster) []finding.Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].Evidence = slices.DeleteFunc(slices.Clone(findings[i].Evidence), func(line string) bool {
			return slices.ContainsFunc(clusters, func(c *verdict.Cluster) bool { return slices.Contains(c.Evidence, line) })
		})
	}
	return findings
}
