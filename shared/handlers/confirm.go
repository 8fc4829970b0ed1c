package handlers

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail/types"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/verdict"
	"github.com/clustersweep/clustersweep/shared/work"
)

// LookupEvents trails the bus by minutes. A call that it does not show after this long was not made.
const lookupLag = 30 * time.Minute

// confirmClaims records the newest claim that CloudTrail confirms as a destroy report.
// It returns the newer ones, as far as they may yet be confirmed.
func (d *Deps) confirmClaims(ctx context.Context, job work.Job) (pending []work.Claim, err error) {
	for _, claim := range job.Claims {
		call, confirmed, err := d.lookUp(ctx, job, claim)
		if confirmed {
			report := verdict.Report{At: call.Time, Source: "CloudTrail's record of " + call.Name + " (event " + call.ID + ")"}
			return pending, d.Access.Ledger.RecordReport(ctx, job.Account, job.Subject, report)
		}
		if err != nil { // The check goes on without a report, and so with the whole grace period.
			d.Log.WarnContext(ctx, "could not confirm a destroy", "account", job.Account, "cluster", job.Subject, "error", err)
		}
		if d.Clock.Now().Sub(claim.At) < lookupLag {
			pending = append(pending, claim)
		}
	}
	return pending, nil
}

// lookUp judges CloudTrail's own record. Of the event that made the claim, nothing but the id is used.
func (d *Deps) lookUp(ctx context.Context, job work.Job, claim work.Claim) (call events.Event, confirmed bool, err error) {
	pages := cloudtrail.NewLookupEventsPaginator(cloud.Client(d.Access.Reader(job.Account), claim.Region, cloudtrail.NewFromConfig),
		&cloudtrail.LookupEventsInput{LookupAttributes: []types.LookupAttribute{
			{AttributeKey: types.LookupAttributeKeyEventId, AttributeValue: &claim.EventID},
		}})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return call, false, err
		}
		if len(page.Events) == 0 {
			continue
		}
		if call, err = events.Decode([]byte(aws.ToString(page.Events[0].CloudTrailEvent))); err != nil {
			return call, false, err
		}
		seen, err := d.readTeardown(ctx, job.Account, call)
		// An account's history also holds the calls that its principals made in other accounts.
		return call, err == nil && seen.destroys == job.Subject && call.Account == job.Account && !call.Time.IsZero(), err
	}
	return call, false, nil
}
