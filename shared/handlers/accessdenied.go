package handlers

import (
	"context"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/credentials"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/settings"
)

// AccessDenied turns the denied calls of a cluster operator into one alert per action. It reads nothing in the account.
func (d *Deps) AccessDenied(ctx context.Context, body []byte) error {
	return d.HandleEvent(ctx, body, d.accessDenied)
}

func (d *Deps) accessDenied(ctx context.Context, account settings.Account, event events.Event) error {
	denial, ofOperator := credentials.DenialIn(event)
	if !ofOperator || d.Settings.ModeFor(account, finding.CredentialsMissingPermission, nil, d.Fallback).Mode == settings.Off {
		return nil
	}
	return d.Alerts.Repeat(ctx, denial.Key(), 1, d.Clock.Now(), denial.Finding)
}
