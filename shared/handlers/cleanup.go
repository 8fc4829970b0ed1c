package handlers

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/clustersweep/clustersweep/shared/assess"
	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/verdict"
	"github.com/clustersweep/clustersweep/shared/work"
)

// A destroyed cluster may go on showing life for this long: EKS takes a quarter of an hour to delete one.
const longestTeardown = 45 * time.Minute

// Run is one job that remediate carried out.
type Run struct {
	Job        work.Job
	Assessment *assess.Assessment
	Outcome    *engine.Outcome
}

func (d *Deps) cleanUp(ctx context.Context, account settings.Account, next *followUp) error {
	working, stop := beforeDeadline(ctx)
	defer stop()
	e := d.Access.Engine(account)
	assessment, err := d.scan(working, e, next)
	if working.Err() != nil { // What was read by then is mostly gaps.
		d.Log.WarnContext(ctx, "ran out of time while reading", "account", account.ID, "kind", next.job.Kind)
		next.retry()
		return ctx.Err()
	}
	if err != nil || assessment == nil {
		return err
	}
	next.afterScan(assessment)

	outcome, err := d.apply(working, e, assessment)
	if outcome == nil {
		return err
	}
	next.afterApply(outcome)
	run := Run{next.job, assessment, outcome}
	d.record(ctx, run)
	if err == nil && run.Job.Kind == work.Sweep && !outcome.Interrupted {
		err = d.sweepFinished(ctx, run)
	}
	return errors.Join(err, d.alertRun(ctx, run))
}

// scan returns no assessment for a rule that the settings no longer have.
func (d *Deps) scan(ctx context.Context, e *engine.Engine, next *followUp) (*assess.Assessment, error) {
	request := engine.Request{Policy: d.policy(), Recall: true}
	switch job := next.job; job.Kind {
	case work.ClusterCheck:
		return d.scanCluster(ctx, e, next)
	case work.GroupCheck:
		request = d.groupRequest(job)
	case work.RuleRun:
		if request.Policy.Rule = d.Settings.RuleNamed(job.Subject); request.Policy.Rule == nil {
			return nil, nil //nolint:nilnil // See above.
		}
	}
	return e.Scan(ctx, request)
}

func (d *Deps) groupRequest(job work.Job) engine.Request {
	return engine.Request{Scope: snapshot.Scope{Group: job.Subject, Region: job.Region}, Policy: d.policy(), OpenedBy: job.OpenedBy}
}

func (d *Deps) scanCluster(ctx context.Context, e *engine.Engine, next *followUp) (_ *assess.Assessment, err error) {
	job := &next.job
	if job.Claims, err = d.confirmClaims(ctx, *job); err != nil {
		return nil, err
	}
	report, err := e.Ledger.Reports(job.Account).Get(ctx, verdict.Key(job.Subject))
	if err != nil {
		return nil, err
	}
	justDestroyed := next.now.Sub(report.Value.At) < longestTeardown
	request := engine.Request{Scope: snapshot.Scope{Cluster: job.Subject, Profiles: job.Profiles}, Policy: d.policy()}
	if justDestroyed && report.Value.ByPerson { // As the destroyed command reads, to find what goes by no usual name.
		request.Scope, request.Policy.Clusters = snapshot.Scope{}, []string{job.Subject}
	}
	assessment, err := e.Scan(ctx, request)
	if err != nil {
		return nil, err
	}
	if cluster := assessment.Verdicts()[verdict.Key(job.Subject)]; cluster != nil {
		lingers := justDestroyed && cluster.State == verdict.Alive
		mayBeReported := len(job.Claims) > 0 && cluster.State != verdict.Dead
		if lingers || mayBeReported {
			next.at(next.now.Add(ledger.SettleTime))
		}
	}
	return assessment, nil
}

func (d *Deps) apply(ctx context.Context, e *engine.Engine, assessment *assess.Assessment) (*engine.Outcome, error) {
	if d.DryRun {
		return &engine.Outcome{
			Would: slices.Concat(assessment.Steps, assessment.Would), Findings: assessment.Findings, Gaps: assessment.Facts.Snapshot.Gaps,
		}, nil
	}
	return e.Apply(ctx, assessment)
}
