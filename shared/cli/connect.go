package cli

import (
	"context"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/engine"
)

// connect gives the account of the credentials. With --stack its region is the deployment's, if the settings name one.
func (a *app) connect(ctx context.Context) (*cloud.Account, error) {
	if a.account != nil {
		return a.account, nil
	}
	if a.flags.offline {
		return nil, usagef("this needs AWS, which --offline rules out")
	}
	loaded, err := a.settings()
	if err != nil {
		return nil, err
	}
	cfg, err := a.LoadAWS(ctx, a.flags.profile)
	if err != nil {
		return nil, usagef("the AWS configuration cannot be used: %w; check --profile, AWS_PROFILE and ~/.aws/config", err)
	}
	if a.flags.stack != "" && loaded.Deploy.HomeRegion != "" {
		cfg.Region = loaded.Deploy.HomeRegion
	}
	a.progress("Connecting to AWS")
	a.account, err = cloud.Connect(ctx, cfg, loaded.IAMConcurrency)
	return a.account, err
}

// engine works on the account of the credentials.
func (a *app) engine(ctx context.Context) (*engine.Engine, error) {
	account, err := a.connect(ctx)
	if err != nil {
		return nil, err
	}
	book, err := a.ledger(ctx)
	if err != nil {
		return nil, err
	}
	return &engine.Engine{Reader: account, Ledger: book, Clock: a.Clock, Actor: account.Caller, Progress: a.progress}, nil
}
