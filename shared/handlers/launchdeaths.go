package handlers

import (
	"context"
	"slices"
	"time"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/launch"
	"github.com/clustersweep/clustersweep/shared/launch/evidence"
	"github.com/clustersweep/clustersweep/shared/ledger"
)

// Every termination sends an event, and one listing shows all of the last hour's. So few are needed.
const (
	deathWindow    = 10 * time.Minute
	deathsReadings = 3
)

// lookForDeaths asks EC2 whether instances that are shutting down died at launch.
func (d *Deps) lookForDeaths(ctx context.Context, reader *evidence.Reader, event events.Event, instance string) error {
	looks, now := d.Ledger.DeathLooks(event.Account), d.Clock.Now()
	var look ledger.DeathLook
	var due bool
	err := looks.Update(ctx, event.Region, func(stored *ledger.DeathLook) error {
		if now.Sub(stored.Window) >= deathWindow {
			stored.Window, stored.Reads = now, 0
		}
		due = stored.Reads < deathsReadings && !event.Time.Before(stored.At) && !slices.Contains(stored.Counted, instance)
		if !due {
			return ledger.ErrUnchanged
		}
		stored.At, stored.Reads = now, stored.Reads+1
		look = *stored
		return nil
	})
	if err != nil || !due {
		return err
	}
	deaths, err := reader.Deaths(ctx, event.Region)
	if err != nil {
		// A retry of every termination's event would flood the dead-letter queue, and the next listing covers this one.
		d.Log.WarnContext(ctx, "could not list terminated instances", "account", event.Account, "region", event.Region, "problem", cloud.Explain(err).Cause)
		return nil
	}
	var fresh []launch.Failure
	var listed []string
	for _, death := range deaths {
		if listed = append(listed, death.Instance); !slices.Contains(look.Counted, death.Instance) {
			fresh = append(fresh, death)
		}
	}
	if err := d.tellLaunchFailures(ctx, reader, fresh); err != nil || len(fresh) == 0 {
		return err
	}
	return looks.Update(ctx, event.Region, func(stored *ledger.DeathLook) error {
		stored.Counted = listed
		return nil
	})
}
