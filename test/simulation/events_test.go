package simulation

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail/types"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/handlers/local"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

const (
	destroyerAgent = "OpenShift-4.x-Destroyer/v4.19.0"
	// CloudTrail's history trails the bus by this much.
	trailLag = 8 * time.Minute
)

func call(service, name, region, request string, args ...any) events.Event {
	return events.Event{Source: service + ".amazonaws.com", Name: name, Region: region, Request: fmt.Appendf(nil, request, args...)}
}

func groupEvent(name string, group *sandbox.Resource) events.Event {
	return call("ec2", name, group.Region, `{"groupId":%q}`, group.ID)
}

func destroyedEvent(cluster string) events.Event {
	detail := fmt.Appendf(nil, `{"account":%q,"cluster":%q}`, sandbox.AccountID, cluster)
	return events.Event{Source: deployment.EventSource, DetailType: deployment.DestroyedType, Region: sandbox.Home, Detail: detail}
}

func (h *history) announceCreations(c *cluster) {
	for _, profile := range c.Remaining(snapshot.KindProfile) {
		tags := make([]string, 0, len(profile.Tags))
		for key, value := range profile.Tags {
			tags = append(tags, fmt.Sprintf(`{"key":%q,"value":%q}`, key, value))
		}
		h.announce(call("iam", "CreateInstanceProfile", sandbox.Home,
			`{"instanceProfileName":%q,"path":%q,"tags":[%s]}`, profile.Name, profile.Path, strings.Join(tags, ",")))
	}
	h.announce(groupEvent("CreateSecurityGroup", c.Remaining(snapshot.KindGroup)[0]))
}

// deletionOf is the event of a part's deletion, if one reaches the deployment.
func deletionOf(c *cluster, r *sandbox.Resource) (event events.Event, exists bool) {
	event, exists = map[snapshot.Kind]events.Event{
		snapshot.KindInstance:     call("ec2", "TerminateInstances", r.Region, `{"instancesSet":{"items":[{"instanceId":%q}]}}`, r.ID),
		snapshot.KindGroup:        groupEvent("DeleteSecurityGroup", r),
		snapshot.KindProfile:      call("iam", "DeleteInstanceProfile", sandbox.Home, `{"instanceProfileName":%q}`, r.Name),
		snapshot.KindRole:         call("iam", "DeleteRole", sandbox.Home, `{"roleName":%q}`, r.Name),
		snapshot.KindControlPlane: call("eks", "DeleteCluster", r.Region, `{"name":%q}`, r.Name),
	}[r.Kind]
	if c.suffixed && !c.hosted {
		event.UserAgent = destroyerAgent
	}
	return event, exists
}

func (h *history) announceDeletions(c *cluster, before []*sandbox.Resource) {
	for _, r := range before {
		if r.Kind != snapshot.KindInstance && h.account.Exists(r) {
			continue
		}
		if event, exists := deletionOf(c, r); exists {
			h.announce(event)
		}
	}
}

func (h *history) stamp(event events.Event) events.Event {
	event.ID, event.Account, event.Time = fmt.Sprintf("event-%x", h.Uint64()), h.account.ID, h.account.Now()
	return event
}

// announce records a call that was really made. Its event may be lost, late, and so out of order, or repeated.
func (h *history) announce(event events.Event) {
	event = h.stamp(event)
	h.trail.Store(event.ID, event)
	for range pick(h.dice, 0, 1, 1, 1, 1, 1, 1, 2) {
		h.after(h.upTo(pick(h.dice, 5*time.Second, 5*time.Second, 5*time.Second, 30*time.Minute)), func(context.Context) { h.deliver(event) })
	}
}

func (h *history) deliver(event events.Event) {
	function, err := h.deployment.PutEvent(event)
	if h.must(err); function == "" {
		h.fail("no rule matches the event %s%s", event.Name, event.DetailType)
	}
}

// forge claims the end of a cluster that shows no life but has it: under a new id, or that of a real call.
func (h *history) forge(context.Context) {
	c := h.anyCluster(installing, idle)
	if c == nil {
		c = pick(h.dice, h.truth.clusters...)
	}
	forged, exists := deletionOf(c, pick(h.dice, c.Parts...))
	if !exists || h.oneIn(3) {
		forged = pick(h.dice, destroyedEvent(c.ID), call("eks", "DeleteCluster", c.region, `{"name":%q}`, c.ID))
	}
	forged.UserAgent = destroyerAgent
	forged = h.stamp(forged)
	if h.oneIn(2) {
		h.trail.Store(forged.ID, events.Event{
			ID: forged.ID, Account: forged.Account, Region: forged.Region, Time: forged.Time, UserAgent: destroyerAgent,
			Source: "iam.amazonaws.com", Name: "DeleteRole", Request: []byte(`{"roleName":"elsewhere-5tq8w-master-role"}`),
		})
	}
	h.tell("somebody forges %s%s for %s", forged.Name, forged.DetailType, c.ID)
	h.deliver(forged)
}

func (h *history) lookUpEvents(c *sandbox.Call, in *cloudtrail.LookupEventsInput) (*cloudtrail.LookupEventsOutput, error) {
	stored, _ := h.trail.Load(*in.LookupAttributes[0].AttributeValue)
	event, made := stored.(events.Event)
	if !made || event.Region != c.Region || c.Time.Sub(event.Time) < trailLag {
		return &cloudtrail.LookupEventsOutput{}, nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.count("CloudTrail lookup")
	record, err := json.Marshal(map[string]any{
		"eventID": event.ID, "eventTime": event.Time, "eventSource": event.Source, "eventName": event.Name, "awsRegion": event.Region,
		"recipientAccountId": event.Account, "userAgent": event.UserAgent, "requestParameters": event.Request,
	})
	return &cloudtrail.LookupEventsOutput{Events: []types.Event{{CloudTrailEvent: new(string(record))}}}, err
}

func (h *history) fate(string, []byte) local.Fate {
	if !h.weather.FlakyQueues || !h.oneIn(8) {
		return local.Handled
	}
	return pick(h.dice, local.Lost, local.Failed, local.Repeated)
}
