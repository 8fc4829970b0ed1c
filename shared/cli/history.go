package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/prose"
	"github.com/clustersweep/clustersweep/shared/report"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

type historyResult struct {
	report.Document
	Entries []historyEntry `json:"entries"`
}

// historyEntry is a journal entry without its backup, whose policies are not for a listing.
type historyEntry struct {
	Run      string            `json:"run"`
	Account  string            `json:"account"`
	At       time.Time         `json:"at"`
	Actor    string            `json:"actor"`
	State    ledger.EntryState `json:"state"`
	Step     plan.Step         `json:"step"`
	Note     string            `json:"note,omitempty"`
	UndoneAt time.Time         `json:"undoneAt,omitzero"`
	// LaterAlive gives, for each cluster that was judged dead here, when it last showed life afterwards.
	LaterAlive map[string]time.Time `json:"laterAlive,omitempty"`
}

func (a *app) historyCommand() *cobra.Command {
	var query journalQuery
	cmd := &cobra.Command{
		Use:   "history [RUN]",
		Short: "List what was changed, or what report mode would have changed",
		Long: `Lists the journal, oldest first. A run's name is what undo takes.

With --would it lists what report mode would have done, and marks each cluster
that was judged dead and showed life later. Read it before you enforce.`,
		Example: `  clustersweep history --since 1d
  clustersweep history --would --stack clustersweep`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			query.run = strings.TrimSpace(strings.Join(args, ""))
			return a.history(cmd.Context(), query)
		},
	}
	a.outputFlag(cmd, report.CSV)
	a.ledgerFlags(cmd)
	a.accountFlags(cmd)
	a.clusterFlag(cmd)
	durationFlag(cmd, &query.since, "since", "only the last `DURATION`, such as 90m or 7d")
	cmd.Flags().BoolVar(&query.would, "would", false, "list what report mode would have done")
	return cmd
}

func (a *app) history(ctx context.Context, query journalQuery) error {
	journals, err := a.readJournals(ctx, query)
	if err != nil {
		return err
	}
	result := historyResult{Entries: []historyEntry{}}
	for _, j := range journals {
		sightings, err := j.sightings(ctx)
		if err != nil {
			return err
		}
		for _, entry := range j.entries {
			result.Entries = append(result.Entries, historyEntry{
				Run: entry.Run, Account: entry.Account, At: entry.At, Actor: entry.Actor, State: entry.State, Step: entry.Step,
				Note: entry.Note, UndoneAt: entry.UndoneAt, LaterAlive: laterAlive(entry, sightings),
			})
		}
	}
	if a.flags.output == report.CSV {
		return report.WriteCSV(a.Stdout, historyRows(result.Entries))
	}
	return a.print(result, func(t *report.Text) {
		writeRuns(t, result.Entries)
		writeHistoryTotal(t, result.Entries, query.would)
	})
}

// sightings are those of the entries' clusters.
func (j journal) sightings(ctx context.Context) (map[string]ledger.Sighting, error) {
	var keys []string
	for _, entry := range j.entries {
		for _, cluster := range entry.Step.Clusters {
			keys = append(keys, verdict.Key(cluster))
		}
	}
	rows, err := j.engine.Ledger.Sightings(j.engine.Reader.ID).Some(ctx, keys)
	sightings := make(map[string]ledger.Sighting, len(rows))
	for _, row := range rows {
		sightings[row.Key] = row.Value
	}
	return sightings, err
}

// historyRows gives a row to each resource of each step.
func historyRows(entries []historyEntry) [][]string {
	rows := [][]string{{
		"run", "at", "account", "region", "actor", "state", "action", "code", "cluster",
		"resource_type", "resource_id", "resource_name", "note", "later_alive",
	}}
	for _, e := range entries {
		for _, target := range e.Step.Targets {
			rows = append(rows, []string{
				e.Run, e.At.UTC().Format(time.RFC3339), e.Account, e.Step.Region, e.Actor, string(e.State), string(e.Step.Action),
				string(e.Step.Code), strings.Join(e.Step.Clusters, " "), string(target.Kind), target.ID, target.Name, e.Note,
				strings.Join(slices.Sorted(maps.Keys(e.LaterAlive)), " "),
			})
		}
	}
	return rows
}

// laterAlive passes over repairs, which are made to living clusters.
func laterAlive(entry ledger.Entry, sightings map[string]ledger.Sighting) map[string]time.Time {
	alive := map[string]time.Time{}
	for _, cluster := range entry.Step.Clusters {
		if last := sightings[verdict.Key(cluster)].LastAlive; entry.Step.Action != plan.RepairRules && last.After(entry.At) {
			alive[cluster] = last
		}
	}
	return alive
}

// writeRuns keeps each run together, though runs may overlap in time.
func writeRuns(t *report.Text, entries []historyEntry) {
	var order []string
	runs := map[string][]historyEntry{}
	for _, entry := range entries {
		key := entry.Account + entry.Run
		if runs[key] == nil {
			order = append(order, key)
		}
		runs[key] = append(runs[key], entry)
	}
	for _, key := range order {
		first := runs[key][0]
		t.Break()
		t.Hang(report.Span{}, report.Span{Tone: report.Strong, Text: "Run " + first.Run},
			report.Span{Text: "at " + finding.Moment(first.At) + " in account " + first.Account})
		if first.Actor != "" {
			t.Hang(report.Span{Text: "  "}, report.Span{Tone: report.Faint, Text: "by " + first.Actor})
		}
		for _, entry := range runs[key] {
			writeEntry(t, entry)
		}
	}
}

func writeEntry(t *report.Text, entry historyEntry) {
	tone := report.Notice
	if entry.State == ledger.Failed || entry.State == ledger.Started {
		tone = report.Bad
	}
	label := fmt.Sprintf("  %-7s ", entry.State)
	indent := report.Span{Text: strings.Repeat(" ", len(label))}
	t.Actions(report.Span{Tone: tone, Text: label}, entry.Step)
	if entry.Note != "" {
		t.Hang(indent, report.Span{Tone: report.Faint, Text: entry.Note})
	}
	for _, cluster := range slices.Sorted(maps.Keys(entry.LaterAlive)) {
		t.Hang(indent, report.Span{Tone: report.Bad, Text: "! " + cluster + " showed life later, last at " + finding.Moment(entry.LaterAlive[cluster])})
	}
}

func writeHistoryTotal(t *report.Text, entries []historyEntry, would bool) {
	revived := map[string]time.Time{}
	for _, entry := range entries {
		maps.Copy(revived, entry.LaterAlive)
	}
	t.Break()
	switch {
	case len(entries) == 0 && would:
		t.Linef("Report mode has recorded nothing that it would change.")
	case len(entries) == 0:
		t.Linef("No changes are recorded.")
	case len(revived) > 0:
		t.Linef("%s. %s judged dead showed life later: %s. Unless a name was reused, lengthen grace or add it to exclude.clusters.",
			prose.Count(len(entries), "step"), prose.Count(len(revived), "cluster"), strings.Join(slices.Sorted(maps.Keys(revived)), ", "))
	default:
		t.Linef("%s. No cluster that was judged dead has been seen alive since.", prose.Count(len(entries), "step"))
	}
}
