package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/prose"
	"github.com/clustersweep/clustersweep/shared/report"
)

type undoResult struct {
	report.Document
	Restorations []restoration `json:"restorations"`
	// Remaining counts the steps that had no turn.
	Remaining int `json:"remaining"`
}

type restoration struct {
	Account string `json:"account"`
	Run     string `json:"run"`
	engine.Restoration
}

func (a *app) undoCommand() *cobra.Command {
	var query journalQuery
	cmd := &cobra.Command{
		Use:   "undo RUN | --since DURATION",
		Short: "Put back what was changed, and protect its clusters",
		Long: `Shows what the journal can put back, asks, and restores it. The clusters
concerned are protected until you unprotect them.

A restored resource has its old name and a new id. Nothing that has since been
created under that name is overwritten. An interrupted undo can be run again.`,
		Example: `  clustersweep undo --since 1h
  clustersweep undo --since 1d --cluster poc1221-9q8l5 --yes`,
		Args: func(cmd *cobra.Command, args []string) error {
			query.run = strings.TrimSpace(strings.Join(args, ""))
			if len(args) > 1 || (query.run != "") == cmd.Flags().Changed("since") {
				return errors.New("undo takes either one run, as history lists them, or --since")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return a.undo(cmd.Context(), query) },
	}
	a.outputFlag(cmd)
	a.ledgerFlags(cmd)
	a.accountFlags(cmd)
	a.clusterFlag(cmd)
	a.yesFlag(cmd)
	a.dryRunFlag(cmd)
	durationFlag(cmd, &query.since, "since", "undo all that was done in the last `DURATION`, such as 90m or 7d")
	return cmd
}

func (a *app) undo(ctx context.Context, query journalQuery) error {
	if err := a.requireConsent(); err != nil {
		return err
	}
	journals, err := a.readJournals(ctx, query)
	if err != nil {
		return err
	}
	steps := keepUndoable(journals)
	result := undoResult{Restorations: []restoration{}, Remaining: len(steps)}
	if len(steps) == 0 {
		return a.print(result, func(t *report.Text) { t.Linef("Nothing to undo.") })
	}
	if err := a.show(func(t *report.Text) { t.Plan(steps, report.Backward) }); err != nil {
		return err
	}
	agreed, err := a.confirm(ctx, "Put these back?")
	if err != nil {
		return err
	}
	if !agreed {
		return a.print(result, writeNoChange)
	}
	stopped := a.restore(ctx, journals, &result)
	return cmp.Or(a.print(result, func(t *report.Text) { a.writeUndone(t, result) }), stopped, result.failure())
}

// keepUndoable drops the other entries from the journals, and returns the steps of those that stay.
func keepUndoable(journals []journal) (steps []plan.Step) {
	for i := range journals {
		journals[i].entries = slices.DeleteFunc(journals[i].entries, func(entry ledger.Entry) bool { return !entry.Undoable() })
		for _, entry := range journals[i].entries {
			steps = append(steps, entry.Step)
		}
	}
	return steps
}

func (a *app) restore(ctx context.Context, journals []journal, result *undoResult) error {
	defer a.announceInterruption(ctx)()
	for _, j := range journals {
		restored, err := j.engine.Undo(ctx, j.entries)
		for _, one := range restored {
			one.Notes = report.List(one.Notes)
			result.Restorations = append(result.Restorations, restoration{j.engine.Reader.ID, one.Entry.Run, one})
		}
		result.Remaining -= len(restored)
		if err != nil {
			return failedf("the undo stopped: %w", err)
		}
	}
	return nil
}

func (r undoResult) incomplete() (count int) {
	for _, one := range r.Restorations {
		if one.Problem != "" {
			count++
		}
	}
	return count + r.Remaining
}

func (r undoResult) failure() error {
	if count := r.incomplete(); count > 0 {
		return failedf("%s not undone; running the same undo again takes up only what is left", prose.Count(count, "step"))
	}
	return nil
}

func (a *app) writeUndone(t *report.Text, result undoResult) {
	clusters := map[string]bool{}
	for _, one := range result.Restorations {
		for _, cluster := range one.Step.Clusters {
			clusters[cluster] = true
		}
		writeRestoration(t, one.Restoration)
	}
	total := len(result.Restorations) + result.Remaining
	t.Total("Result:", fmt.Sprintf("%d of %s undone.", total-result.incomplete(), prose.Count(total, "step")))
	if names := slices.Sorted(maps.Keys(clusters)); len(names) == 1 {
		t.Linef("%s is protected until you run `%s`", names[0], a.commandLine("unprotect", names[0]))
	} else if len(names) > 1 {
		t.Linef("These %d clusters are protected until you run `%s`", len(names), a.commandLine("unprotect", "CLUSTER"))
	}
}

// writeRestoration writes only what a person must know; the plan has said the rest.
func writeRestoration(t *report.Text, one engine.Restoration) {
	if one.Problem == "" && len(one.Notes) == 0 {
		return
	}
	t.Break()
	for _, target := range one.Step.Targets {
		t.Hang(report.Span{}, report.Span{Tone: report.Strong, Text: target.Describe()})
	}
	if one.Problem != "" {
		t.Hang(report.Span{Tone: report.Bad, Text: "  not restored: "}, report.Span{Text: one.Problem})
	}
	for _, note := range one.Notes {
		t.Hang(report.Span{Tone: report.Notice, Text: "  note: "}, report.Span{Text: note})
	}
}
