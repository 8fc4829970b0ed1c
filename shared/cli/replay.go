package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/spf13/cobra"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/handlers"
	"github.com/clustersweep/clustersweep/shared/handlers/local"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/ledger/memstore"
	"github.com/clustersweep/clustersweep/shared/org"
	"github.com/clustersweep/clustersweep/shared/prose"
	"github.com/clustersweep/clustersweep/shared/settings"
)

func (a *app) replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay FILE...",
		Short: "Run events through the functions' own handlers",
		Long: `Routes each event by the deployment's rule patterns to the handler that a
function would run, here and with your credentials, and then runs the checks
that they ask for without waiting. It reads events in every form that diagnose
does; - reads standard input. Events of other accounts are left out.

Alerts are shown, not sent. Nothing is changed without --yes.`,
		Example: `  clustersweep replay event.json
  clustersweep replay AWSLogs/ --yes`,
		Args: func(_ *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				return errors.New("replay takes files or folders of events, or - for standard input")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, paths []string) error { return a.replay(cmd.Context(), paths) },
	}
	a.findingFlags(cmd)
	a.ledgerFlags(cmd)
	a.policyFlags(cmd)
	a.capFlag(cmd)
	cmd.Flags().BoolVarP(&a.flags.yes, "yes", "y", false, "make the changes, unless the settings say mode: report")
	return cmd
}

// replayed is what became of the events.
type replayed struct {
	// handled counts events by function, and foreign those of other accounts by account.
	handled, foreign  map[string]int
	unmatched, broken int
	done              cleanup
	// would holds the keys of the steps that were planned and not taken.
	would map[string]bool
}

// add keeps no assessment, since each holds a reading of the account.
func (r *replayed) add(run handlers.Run) {
	r.done.add(run.Job.Account, run.Outcome)
	for _, step := range slices.Concat(run.Outcome.Would, run.Assessment.Would) {
		r.would[step.Key()] = true
	}
}

func (a *app) replay(ctx context.Context, paths []string) error {
	d, err := a.localDeployment(ctx)
	if err != nil {
		return err
	}
	result := &replayed{handled: map[string]int{}, foreign: map[string]int{}, would: map[string]bool{}}
	d.Watch = result.add
	for event, err := range new(events.Reader).ReadPaths(paths, a.Stdin) {
		if err == nil {
			err = result.put(ctx, d, event)
		}
		if err != nil {
			result.broken++
			a.notef("clustersweep: %v", err)
		}
		if ctx.Err() != nil {
			break
		}
	}
	if d.DryRun { // Otherwise each cluster's check would read the same account again.
		d.Access.Home = d.Access.Home.Frozen()
	}
	return a.concludeReplay(d, result, cmp.Or(d.RunChecksNow(ctx), ctx.Err()))
}

func (r *replayed) put(ctx context.Context, d *local.Deployment, event events.Event) error {
	home := d.Access.Home.ID
	if event.Account = cmp.Or(event.Account, home); event.Account != home && event.DetailType != handlers.ScheduledEvent {
		r.foreign[event.Account]++
		return nil
	}
	function, err := d.PutEvent(event)
	if function == "" {
		r.unmatched++
		return err
	}
	r.handled[function]++
	d.Drain(ctx)
	return nil
}

// localDeployment keeps its due checks and alert state to itself, so that a replay sets no real deployment to work.
func (a *app) localDeployment(ctx context.Context) (*local.Deployment, error) {
	engines, err := a.placedEngines(ctx)
	if err != nil {
		return nil, err
	}
	scratch, err := ledger.Open(ctx, memstore.New())
	if err != nil {
		return nil, err
	}
	if err := a.requireDeployedSafeguards(ctx); err != nil {
		return nil, err
	}
	home, alone := engines[0], *a.loadedSettings
	alone.Deploy.Organization, alone.Deploy.AccessDenied = nil, true
	access := &org.Access{Home: home.Reader, Ledger: scratch, Clock: a.Clock, Actor: home.Actor}
	d := local.New(&alone, access)
	access.Ledger, d.Fallback, d.DryRun = home.Ledger, settings.Enforce, !a.flags.yes
	d.Roster.HomeUnits = home.Units
	d.Log = slog.New(slog.NewTextHandler(a.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	return d, nil
}

// failure gives the exit code of what went wrong with the events themselves.
func (r *replayed) failure(d *local.Deployment) error {
	dead := d.Dead()
	switch {
	case d.Waiting() > 0:
		return incompletef("%s could not be handled", prose.Count(d.Waiting(), "message"))
	case r.broken+len(dead) > 0:
		return usagef("some of the input could not be read (%s above)", prose.Count(r.broken+len(dead), "error"))
	}
	return nil
}
