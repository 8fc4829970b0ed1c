//go:build e2e

package e2e

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"quamina.net/go/quamina"
)

const eventBridge = "events.amazonaws.com"

// envelope is an event on a bus.
type envelope struct {
	ID         string          `json:"id"`
	Source     string          `json:"source"`
	DetailType string          `json:"detail-type"`
	Account    string          `json:"account"`
	Region     string          `json:"region"`
	Time       time.Time       `json:"time"`
	Detail     json.RawMessage `json:"detail"`
}

func newEnvelope(account, region, source, detailType, detail string) envelope {
	return envelope{rand.Text(), source, detailType, account, region, time.Now().UTC().Truncate(time.Second), json.RawMessage(detail)}
}

func (e envelope) defaultBus() string {
	return regionalARN("events", e.Region, e.Account, "event-bus/default")
}

type rule struct {
	Name, State, EventBusName string
	EventPattern              json.RawMessage
	Targets                   []target

	arn, bus string
	matcher  *quamina.Quamina
}

type target struct{ Arn, RoleArn, Input string }

func readRules(t testing.TB, stacks []*stack) (rules []rule) {
	for _, s := range stacks {
		for id, r := range resources[rule](t, s, "AWS::Events::Rule") {
			r.arn, r.bus = s.arn(id), regionalARN("events", s.region, s.account, "event-bus/"+cmp.Or(r.EventBusName, "default"))
			var err error
			r.matcher, err = quamina.New()
			require.NoError(t, err)
			require.NoError(t, r.matcher.AddPattern(r.Name, string(r.EventPattern)), r.Name)
			rules = append(rules, r)
		}
	}
	return rules
}

func (r rule) matches(t testing.TB, event envelope) bool {
	var call struct{ ReadOnly bool }
	assert.NoError(t, json.Unmarshal(event.Detail, &call))
	if r.State == "DISABLED" || call.ReadOnly && r.State != "ENABLED_WITH_ALL_CLOUDTRAIL_MANAGEMENT_EVENTS" {
		return false
	}
	matches, err := r.matcher.Copy().MatchesForEvent([]byte(toJSON(event)))
	assert.NoError(t, err)
	return len(matches) > 0
}

// route stands in for EventBridge, since moto's matcher cannot look inside arrays. It gives the queues that
// an event reaches, by the rules, roles and resource policies of the templates.
func (w *world) route(bus string, event envelope, forwarded bool) (queues []string) {
	for _, r := range w.rules {
		if r.bus != bus || !r.matches(w.t, event) {
			continue
		}
		for _, to := range r.Targets {
			if strings.Contains(to.Arn, ":event-bus/") {
				if assert.False(w.t, forwarded, "%s is a second hop between buses", r.Name) && w.mayForward(to) {
					queues = append(queues, w.route(to.Arn, event, true)...)
				}
			} else if assert.True(w.t, w.queueAdmits(to.Arn, r.arn), "%s may not send to %s", r.Name, to.Arn) {
				queues = append(queues, to.Arn)
			}
		}
	}
	return queues
}

func (w *world) mayForward(to target) bool {
	put := access{action: "events:PutEvents", resource: to.Arn, context: map[string]string{"aws:PrincipalOrgID": w.organization}}
	if !w.roles.assume(eventBridge, to.RoleArn) || !w.roles.authorize(to.RoleArn, put) {
		return false
	}
	admitted := accountOf(to.RoleArn) == accountOf(to.Arn)
	for _, bus := range resources[struct{ Statement statement }](w.t, w.home, "AWS::Events::EventBusPolicy") {
		admitted = admitted || policy{[]statement{bus.Statement}}.admits(to.RoleArn, put)
	}
	return assert.True(w.t, admitted, "%s does not admit %s", to.Arn, to.RoleArn)
}

func (w *world) queueAdmits(queue, ruleARN string) bool {
	type queuePolicy struct {
		Queues         []string
		PolicyDocument policy
	}
	send := access{action: "sqs:SendMessage", resource: queue, context: map[string]string{"aws:SourceArn": ruleARN}}
	for _, p := range resources[queuePolicy](w.t, w.home, "AWS::SQS::QueuePolicy") {
		if slices.Contains(p.Queues, queueURL(queue)) && p.PolicyDocument.admits(eventBridge, send) {
			return true
		}
	}
	return false
}

func (w *world) put(bus string, event envelope) {
	for _, queue := range w.route(bus, event, false) {
		w.send(queue, toJSON(event))
	}
}

// emit plays an AWS event, which reaches only its own account's default bus, and runs the functions until they rest.
func (w *world) emit(t testing.TB, event envelope) {
	t.Helper()
	w.gateway.logEvent(event)
	w.put(event.defaultBus(), event)
	w.drain(t)
}

// fire plays the one schedule whose input holds the text, and runs the functions until they rest.
func (w *world) fire(t testing.TB, input string) {
	t.Helper()
	var targets []target
	for _, schedule := range resources[struct{ Target target }](t, w.home, "AWS::Scheduler::Schedule") {
		if strings.Contains(schedule.Target.Input, input) {
			targets = append(targets, schedule.Target)
		}
	}
	require.Len(t, targets, 1)
	to := targets[0]
	require.True(t, w.roles.assume("scheduler.amazonaws.com", to.RoleArn))
	require.True(t, w.roles.authorize(to.RoleArn, access{action: "sqs:SendMessage", resource: to.Arn}))
	w.send(to.Arn, to.Input)
	w.drain(t)
}

func toJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}
