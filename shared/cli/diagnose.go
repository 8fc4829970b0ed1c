package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/launch"
	"github.com/clustersweep/clustersweep/shared/launch/evidence"
	"github.com/clustersweep/clustersweep/shared/prose"
	"github.com/clustersweep/clustersweep/shared/report"
	"github.com/clustersweep/clustersweep/shared/settings"
)

// diagnosis is one run of diagnose.
type diagnosis struct {
	*app
	since time.Duration
	input launch.Input
	gaps  []finding.Gap
	// reader is set once the account has been reached, and unreachable once that has failed.
	reader      *evidence.Reader
	unreachable bool
}

func (a *app) diagnoseCommand() *cobra.Command {
	d := &diagnosis{app: a}
	cmd := &cobra.Command{
		Use:   "diagnose [FILE...]",
		Short: "Explain why instances fail to launch",
		Long: `Turns launch errors into their cause and fix, and counts retries as one.

Reads CloudTrail records and EventBridge events in any container, gzipped or
not, and controllers' logs: from files, folders or standard input, or with
--since from CloudTrail itself. Unless --offline, it adds evidence from the
account. It changes nothing.`,
		Example: `  clustersweep diagnose --since 2h
  clustersweep diagnose --offline AWSLogs/
  kubectl logs -n capa-system deploy/capa-controller-manager |
    clustersweep diagnose`,
		RunE: func(cmd *cobra.Command, paths []string) error { return d.run(cmd.Context(), paths) },
	}
	a.findingFlags(cmd)
	a.ledgerFlags(cmd)
	a.offlineFlag(cmd)
	a.clusterFlag(cmd)
	durationFlag(cmd, &d.since, "since", "read the last `DURATION` of CloudTrail's event history, up to 90d")
	listFlag(cmd, &a.flags.regions, "regions", "look only at launches in this `LIST` of regions", settings.ParseRegion)
	listFlag(cmd, &a.flags.ignoreRegions, "ignore-regions", "leave out this `LIST` of regions", settings.ParseRegion)
	return cmd
}

func (d *diagnosis) run(ctx context.Context, paths []string) error {
	if err := d.read(ctx, paths); err != nil {
		return err
	}
	findings, err := d.explain(ctx)
	if err := errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	d.describeInput()
	result := report.Report{Findings: findings, Gaps: d.gaps, Detailed: true, Empty: "No launch failures."}
	if d.input.Broken > 0 {
		result.Empty = "No launch failures in what could be read."
	}
	if err := d.writeReport(result); err != nil {
		return err
	}
	if d.input.Broken > 0 {
		return usagef("%s of the input could not be read", prose.Count(d.input.Broken, "part"))
	}
	return d.judge(result)
}

func (d *diagnosis) read(ctx context.Context, paths []string) error {
	if _, err := d.settings(); err != nil {
		return err
	}
	d.input.Keep = func(f *launch.Failure) bool {
		return settings.Selects(d.flags.clusters, f.Cluster) && (f.Region == "" || d.selectsRegion(f.Region))
	}
	fromTrail := d.flags.given("since")
	switch {
	case fromTrail && len(paths) > 0:
		return usagef("give files or --since, not both: --since reads CloudTrail itself")
	case fromTrail && d.flags.offline:
		return usagef("--since reads CloudTrail, which --offline rules out")
	case fromTrail && (d.since <= 0 || d.since > evidence.TrailMemory):
		return usagef("--since takes more than 0 and at most 90d, which is as far as CloudTrail's event history goes")
	case fromTrail:
		return d.readTrail(ctx)
	case len(paths) == 0 && d.Interactive:
		d.notef("Paste events or log lines, then press Ctrl-D. To read CloudTrail instead, use --since 2h.")
	}
	if err := d.readFiles(ctx, paths); err != nil {
		return err
	}
	return d.readEnded(ctx)
}

// readFiles gives way to Ctrl-C even while standard input has nothing to say.
func (d *diagnosis) readFiles(ctx context.Context, paths []string) error {
	done := make(chan error, 1)
	go func() { done <- d.input.ReadPaths(ctx, paths, d.Stdin) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (d *diagnosis) selectsRegion(region string) bool {
	return settings.Selects(d.flags.regions, region) && !settings.MatchAny(d.flags.ignoreRegions, region)
}

func (d *diagnosis) describeInput() {
	in := &d.input
	for _, problem := range in.Problems {
		d.notef("%s", problem)
	}
	var read []string
	if in.Events > 0 || in.Logs == 0 {
		read = append(read, prose.Count(in.Events, "event"))
	}
	if in.Logs > 0 {
		read = append(read, prose.Count(in.Logs, "log"))
	}
	if in.Unrelated > 0 {
		d.notef("Read %s; skipped %s that told of no failed launch.", strings.Join(read, " and "), prose.Count(in.Unrelated, "event"))
	} else {
		d.notef("Read %s.", strings.Join(read, " and "))
	}
	if in.Tally.Overflow > 0 {
		d.gaps = append(d.gaps, finding.Gap{
			Source: prose.Count(in.Tally.Overflow, "failure"), Reason: "only the first " + prose.Count(launch.MaxCases, "finding") + " are kept",
			Fix: "give fewer files, or narrow them with --cluster or --regions",
		})
	}
}
