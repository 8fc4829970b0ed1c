package handlers

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/launch"
	"github.com/clustersweep/clustersweep/shared/launch/evidence"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/settings"
)

// While launches go on missing something, IAM and the journal are asked about it this often.
const missingLookEvery = time.Hour

// LaunchFailed alerts on the cause of a failed launch, and queues a restore if we removed what it missed.
func (d *Deps) LaunchFailed(ctx context.Context, body []byte) error {
	return d.HandleEvent(ctx, body, d.launchFailed)
}

func (d *Deps) launchFailed(ctx context.Context, account settings.Account, event events.Event) error {
	event.Time = d.eventTime(event)
	failures, failuresErr := launch.FromEvent(event)
	dying, dyingErr := launch.Dying(event)
	if _, err := settings.ParseRegion(event.Region); err != nil {
		return Undecodable(err)
	}
	if err := cmp.Or(failuresErr, dyingErr); err != nil && len(failures) == 0 {
		return Undecodable(err)
	}
	reader := &evidence.Reader{Account: d.Access.Reader(account.ID)}
	if dying != "" {
		return d.lookForDeaths(ctx, reader, event, dying)
	}
	return d.tellLaunchFailures(ctx, reader, failures)
}

func (d *Deps) tellLaunchFailures(ctx context.Context, reader *evidence.Reader, failures []launch.Failure) (err error) {
	var tally launch.Tally
	tally.Add(failures...)
	for _, c := range tally.Cases() {
		err = errors.Join(err, d.tellLaunchFailure(ctx, reader, c))
	}
	return err
}

func (d *Deps) tellLaunchFailure(ctx context.Context, reader *evidence.Reader, c *launch.Case) error {
	d.Metrics.Add(deployment.MetricLaunchFailures, c.Count)
	look, err := d.lookForMissing(ctx, reader, c)
	if err != nil || c.Passing(look.ProfileCreated) {
		return err
	}
	return d.Alerts.Repeat(ctx, c.Key(), c.Count, d.Clock.Now(), func() finding.Finding {
		facts, gaps := reader.Facts(ctx, &c.Failure)
		if look.RemovedBy != "" {
			facts.Removal = launch.Removal{At: look.Removed, Undo: d.Alerts.Origin.Command(c.Account, "undo", look.RemovedBy)}
		}
		told := c.Finding(facts)
		for _, gap := range gaps {
			told.Evidence = append(told.Evidence, "could not read "+gap.Source+": "+gap.Reason)
		}
		return told
	})
}

// lookForMissing comes before the alert, which a new profile must not use up and a mute must not tie a restore to.
func (d *Deps) lookForMissing(ctx context.Context, reader *evidence.Reader, c *launch.Case) (ledger.MissingLook, error) {
	kind, name := c.Missing()
	if name == "" {
		return ledger.MissingLook{}, nil
	}
	looks, key, now := d.Ledger.MissingLooks(c.Account), c.Region+" "+string(kind)+" "+name, d.Clock.Now()
	if last, err := looks.Get(ctx, key); err != nil || now.Sub(last.Value.At) < missingLookEvery {
		return last.Value, err
	}
	look := ledger.MissingLook{At: now}
	if c.Code() == finding.LaunchProfileNotFound {
		// A profile that cannot be read does not count as new. The alert names the gap.
		facts, _ := reader.Facts(ctx, &c.Failure)
		look.ProfileCreated = facts.Profile.Created
	}
	if !c.Passing(look.ProfileCreated) {
		entry, err := d.QueueRestore(ctx, c.Account, c.Region, kind, name)
		if err != nil {
			return look, err
		} else if entry != nil {
			look.RemovedBy, look.Removed = entry.Run, entry.At
		}
	}
	return look, looks.Put(ctx, key, look)
}
