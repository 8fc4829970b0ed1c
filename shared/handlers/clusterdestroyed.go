package handlers

import (
	"context"
	"errors"
	"slices"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/work"
)

// ClusterDestroyed asks for a check of a cluster: at once when a person reported it destroyed,
// and after deletions when they have gone quiet. No event is itself a destroy report.
func (d *Deps) ClusterDestroyed(ctx context.Context, body []byte) error {
	event, err := events.Decode(body)
	if err != nil {
		return Undecodable(err)
	}
	if event.DetailType == deployment.DestroyedType {
		return d.reportedDestroyed(ctx, event)
	}
	return d.inAccount(ctx, event.Account, func(account settings.Account) error { return d.tornDown(ctx, account, event) })
}

func (d *Deps) reportedDestroyed(ctx context.Context, event events.Event) error {
	var told deployment.Destroyed
	if err := event.DecodeDetail(&told); err != nil {
		return Undecodable(err)
	}
	if told.Account == "" || told.Cluster == "" {
		return Undecodable(errors.New("the event's detail needs an account and a cluster"))
	}
	job, err := clusterCheck(told.Account, told.Cluster)
	if err != nil {
		return err
	}
	return d.inAccount(ctx, told.Account, func(settings.Account) error {
		check, err := d.Ledger.RequestCheckNow(ctx, job, d.Clock.Now())
		if err != nil {
			return err
		}
		return d.dispatch(ctx, check)
	})
}

func (d *Deps) tornDown(ctx context.Context, account settings.Account, event events.Event) error {
	if byUs(event) || event.Source == ec2Source && slices.Contains(d.Settings.IgnoredRegionsFor(account), event.Region) {
		return nil
	}
	seen, err := d.readTeardown(ctx, account.ID, event)
	if err != nil {
		return err
	}
	for _, cluster := range seen.clusters {
		job, err := clusterCheck(account.ID, cluster)
		if err != nil {
			return err
		}
		if cluster == seen.destroys && event.ID != "" {
			job.Claims = []work.Claim{{EventID: event.ID, Region: event.Region, At: d.eventTime(event)}}
		}
		if err := d.Ledger.RequestCheckWhenSettled(ctx, job, d.Clock.Now()); err != nil {
			return err
		}
	}
	return nil
}
