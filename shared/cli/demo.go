package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clustersweep/clustersweep/shared/demo"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/report"
)

type demoResult struct {
	report.Document
	Findings []finding.Finding `json:"findings"`
}

func (a *app) demoCommand() *cobra.Command {
	var names []string
	for _, chapter := range demo.Chapters() {
		names = append(names, chapter.Name)
	}
	cmd := &cobra.Command{
		Use:   "demo [CHAPTER...]",
		Short: "Watch it work on a made-up account, without AWS",
		Long: `Plays short stories through the functions' own handlers and the engine, on an
account and a clock that exist only in memory. It needs no credentials, makes no
network call and writes no file.

The chapters are ` + strings.Join(names, ", ") + ".",
		Example:   "  clustersweep demo\n  clustersweep demo launches",
		ValidArgs: names,
		RunE: func(cmd *cobra.Command, chosen []string) error {
			for _, name := range chosen {
				if !slices.Contains(names, name) {
					return usagef("there is no chapter %q; choose from %s", name, strings.Join(names, ", "))
				}
			}
			return a.playDemo(cmd.Context(), chosen)
		},
	}
	a.outputFlag(cmd)
	return cmd
}

func (a *app) playDemo(ctx context.Context, chosen []string) (failure error) {
	result := demoResult{Findings: []finding.Finding{}}
	err := a.show(func(t *report.Text) {
		t.Linef("The account and the clock are made up. The handlers, the engine and what they say are the real ones, in enforce mode.")
		for _, chapter := range demo.Chapters() {
			if failure == nil && (len(chosen) == 0 || slices.Contains(chosen, chapter.Name)) {
				var shown []finding.Finding
				shown, failure = chapter.Play(ctx, t)
				result.Findings = append(result.Findings, shown...)
			}
		}
	})
	if err := cmp.Or(failure, err); err != nil {
		return err
	}
	return a.print(result, func(t *report.Text) {
		t.Linef("")
		t.Linef("To see what your own account holds, without changing it: `clustersweep scan`")
	})
}
