package cli

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/clustersweep/clustersweep/shared/alert"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/handlers/local"
	"github.com/clustersweep/clustersweep/shared/prose"
	"github.com/clustersweep/clustersweep/shared/report"
)

func (a *app) concludeReplay(d *local.Deployment, result *replayed, stopped error) error {
	done, would := result.done, result.would
	alerts := d.Inbox.Messages()
	alerted, restores, err := readAlerts(alerts)
	if err != nil {
		return err
	}
	done.report.Findings = latestOfEach(slices.Concat(alerted, done.report.Findings))
	return a.conclude(done.report, cmp.Or(stopped, done.failure(), result.failure(d)), func(t *report.Text) {
		result.writeRouting(t, d.Access.Home.ID)
		t.Clusters(report.Report{Findings: done.report.Findings})
		writeAlertSubjects(t, alerts)
		t.Break()
		if restores > 0 {
			t.Linef("Self-repair took back %s; `%s` lists the journal.", prose.Count(restores, "step"), a.commandLine("history"))
		}
		switch {
		case len(done.report.Changes) > 0:
			a.writeOutcome(t, done)
		case restores > 0:
		case len(would) == 0:
			t.Linef("Nothing to change.")
		case a.flags.yes:
			t.Linef("Nothing was changed, since the settings say mode: report.")
		default:
			t.Linef("Nothing was changed; --yes would take %s, where the settings allow it.", prose.Count(len(would), "step"))
		}
	})
}

func (r *replayed) writeRouting(t *report.Text, home string) {
	var rows [][]string
	for _, function := range slices.Sorted(maps.Keys(r.handled)) {
		rows = append(rows, []string{strconv.Itoa(r.handled[function]), function})
	}
	if r.unmatched > 0 {
		rows = append(rows, []string{strconv.Itoa(r.unmatched), "nobody: no rule matches"})
	}
	for _, account := range slices.Sorted(maps.Keys(r.foreign)) {
		rows = append(rows, []string{strconv.Itoa(r.foreign[account]), "nobody: of account " + account + ", not " + home})
	}
	if len(rows) > 0 {
		t.Columns([]string{"EVENTS", "HANDLED BY"}, rows)
	}
}

// readAlerts gives what no cleanup's outcome holds: the findings of the functions that only alert, and self-repairs.
func readAlerts(alerts []alert.Message) (findings []finding.Finding, restores int, err error) {
	for _, message := range alerts {
		if message.Channel == alert.Events {
			var detail alert.Detail
			if err := json.Unmarshal([]byte(message.Body), &detail); err != nil {
				return nil, 0, err
			}
			findings = append(findings, detail.Finding)
			if detail.Kind == alert.Restored && detail.Finding.Status != finding.Failed {
				restores++
			}
		}
	}
	return findings, restores, nil
}

func latestOfEach(findings []finding.Finding) []finding.Finding {
	latest := map[string]finding.Finding{}
	for _, f := range findings {
		latest[alert.Identity(f)] = f
	}
	findings = slices.Collect(maps.Values(latest))
	finding.Sort(findings)
	return findings
}

func writeAlertSubjects(t *report.Text, alerts []alert.Message) {
	alerts = slices.DeleteFunc(slices.Clone(alerts), func(m alert.Message) bool { return m.Channel != alert.Text })
	if len(alerts) > 0 {
		t.Heading("Alerts that a deployment would send")
	}
	for _, message := range alerts {
		t.Hang(report.Span{Text: "  - "}, report.Span{Text: message.Subject})
	}
}
