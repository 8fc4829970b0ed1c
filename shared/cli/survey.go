package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/clustersweep/clustersweep/shared/assess"
	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/report"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

// Each account in hand has all its regions being read.
const accountsAtOnce = 4

// survey is one account's assessment, with the engine that can act on it. That of a saved snapshot has none.
type survey struct {
	*assess.Assessment
	engine *engine.Engine
}

// surveyAccounts scans each account that the command is for, under the policy of the settings and flags.
func (a *app) surveyAccounts(ctx context.Context, request engine.Request) (_ []survey, err error) {
	if request.Policy, err = a.policy(); err != nil {
		return nil, err
	}
	if err := a.requireDeployedSafeguards(ctx); err != nil {
		return nil, err
	}
	engines, err := a.placedEngines(ctx)
	if err != nil {
		return nil, err
	}
	surveys := make([]survey, len(engines))
	var scans errgroup.Group
	scans.SetLimit(accountsAtOnce)
	for i, e := range engines {
		scans.Go(func() error {
			assessment, err := e.Scan(ctx, request)
			surveys[i] = survey{assessment, e}
			return err
		})
	}
	// An interrupted scan is all gaps, which would bury the reason.
	if err := errors.Join(scans.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	a.warn(surveys)
	return surveys, nil
}

// warn points out flags and settings that match nothing in any account; one may be meant for a single account.
func (a *app) warn(surveys []survey) {
	for _, glob := range a.flags.clusters {
		if a.flags.given("cluster") && !slices.ContainsFunc(surveys, func(s survey) bool { return s.shows(glob) }) {
			a.notef("Warning: --cluster %s matches nothing that was found; an id must match whole, or end in *", glob)
		}
	}
	for _, warning := range surveys[0].Warnings {
		if !slices.ContainsFunc(surveys, func(s survey) bool {
			return !slices.Contains(s.Warnings, strings.ReplaceAll(warning, surveys[0].Facts.Snapshot.Account, s.Facts.Snapshot.Account))
		}) {
			a.notef("Warning: %s", warning)
		}
	}
}

// shows reports whether a matching cluster is alive or has left something.
func (s survey) shows(glob string) bool {
	return slices.ContainsFunc(s.Findings, func(f finding.Finding) bool { return settings.Match(glob, f.Cluster) }) ||
		slices.ContainsFunc(s.Clusters, func(c *verdict.Cluster) bool { return c.State == verdict.Alive && settings.Match(glob, c.ID) })
}

// reportOf joins what was found in each account.
func reportOf(surveys []survey) report.Report {
	joined := report.Report{Clusters: []*verdict.Cluster{}}
	for _, s := range surveys {
		read := s.Facts.Snapshot
		joined.Findings = append(joined.Findings, s.Findings...)
		joined.Gaps = append(joined.Gaps, read.Gaps...)
		joined.Clusters = append(joined.Clusters, s.Clusters...)
		joined.Accounts = append(joined.Accounts, report.Account{ID: read.Account, Read: read.Taken, Quotas: report.List(read.Quotas)})
	}
	return joined
}
