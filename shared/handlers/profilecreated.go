package handlers

import (
	"context"
	"errors"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// ProfileCreated asks for a check of a new profile's cluster when the grace period ends.
// It looks at nothing now, since every healthy install starts as a profile without a cluster.
func (d *Deps) ProfileCreated(ctx context.Context, body []byte) error {
	return d.HandleEvent(ctx, body, d.profileCreated)
}

func (d *Deps) profileCreated(ctx context.Context, account settings.Account, event events.Event) error {
	if event.Name != "CreateInstanceProfile" || event.Failed() {
		return nil
	}
	var request struct {
		InstanceProfileName, Path string
		Tags                      events.Tags
	}
	if err := event.DecodeRequest(&request); err != nil {
		return Undecodable(err)
	}
	if request.InstanceProfileName == "" {
		return Undecodable(errors.New("the CreateInstanceProfile record names no profile"))
	}
	profile := snapshot.Resource{Kind: snapshot.KindProfile, Name: request.InstanceProfileName, Path: request.Path, Tags: snapshot.Tags(request.Tags)}
	clusters := owner.Of(&profile)
	if len(clusters) == 0 { // kOps tags a profile in a second call.
		clusters = suggestedBy(profile.Name, profile.Path)
	}
	due := d.eventTime(event).Add(d.Settings.Grace)
	for _, cluster := range clusters {
		job, err := clusterCheck(account.ID, cluster, profile.Name)
		if err != nil {
			return err
		}
		if err := d.Ledger.RequestCheck(ctx, job, due); err != nil {
			return err
		}
		d.Log.InfoContext(ctx, "scheduled a check", "account", account.ID, "cluster", cluster, "profile", profile.Name, "due", due)
	}
	return nil
}

func suggestedBy(name, path string) []string {
	if cluster := owner.Suggested(name, path); cluster != "" {
		return []string{cluster}
	}
	return nil
}
