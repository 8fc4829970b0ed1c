package handlers

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/alert"
	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/work"
)

// GroupChanged reads the one group that an event names. It leaves a repair, and its alert, to remediate.
func (d *Deps) GroupChanged(ctx context.Context, body []byte) error {
	return d.HandleEvent(ctx, body, d.groupChanged)
}

func (d *Deps) groupChanged(ctx context.Context, account settings.Account, event events.Event) error {
	if event.Failed() || byUs(event) || slices.Contains(d.Settings.IgnoredRegionsFor(account), event.Region) {
		return nil
	}
	group, err := changedGroup(event)
	if err != nil {
		return Undecodable(err)
	}
	if group == "" { // CloudTrail leaves out the parameters of a very large call. The sweep will find its rules.
		return nil
	}
	job := work.Job{
		Kind: work.GroupCheck, Account: account.ID, Subject: group, Region: event.Region,
		OpenedBy: cmp.Or(event.Principal.ARN, event.Principal.InvokedBy),
	}
	assessment, err := d.Access.Engine(account).Scan(ctx, d.groupRequest(job))
	if err != nil {
		return err
	}
	if steps := slices.Concat(assessment.Steps, assessment.Would); len(steps) > 0 {
		message := work.Message{Job: job}
		for _, step := range steps { // Several events about one bad rule make one message.
			message.Attempt += step.Key() + ";"
		}
		return d.Queue.Send(ctx, message)
	}
	d.Metrics.Add(deployment.MetricFindings, len(assessment.Findings))
	next := followUp{job: job, now: d.Clock.Now()}
	next.afterScan(assessment)
	report := alert.Report{Account: account.ID, Trigger: trigger(job), Findings: assessment.Findings}
	return errors.Join(d.Alerts.Notify(ctx, report, d.Clock.Now()), d.request(ctx, next))
}

// changedGroup is the group's id or, where the caller gave only that, its name.
func changedGroup(event events.Event) (string, error) {
	type group struct{ GroupID, GroupName events.Text }
	var response group
	var request struct {
		group
		ModifySecurityGroupRulesRequest group
	}
	_, badRegion := settings.ParseRegion(event.Region)
	if err := cmp.Or(badRegion, event.DecodeRequest(&request), event.DecodeResponse(&response)); err != nil {
		return "", err
	}
	return string(cmp.Or(request.GroupID, request.ModifySecurityGroupRulesRequest.GroupID, response.GroupID, request.GroupName)), nil
}

// byUs can be fooled, but only into leaving a change to the next sweep.
func byUs(event events.Event) bool {
	return slices.Contains(strings.Fields(event.UserAgent), "app/"+cloud.AppID)
}
