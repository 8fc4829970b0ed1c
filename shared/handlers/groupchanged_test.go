package handlers_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/sandbox"
)

func (w *world) groupOpened(group *sandbox.Resource) events.Event {
	return w.call("ec2:AuthorizeSecurityGroupIngress", "aws-cli/2", `{"groupId":%q,"ipPermissions":{"items":[]}}`, group.ID)
}

// exposeKubelet opens the kubelet's port on a running cluster.
func (w *world) exposeKubelet() *sandbox.Resource {
	node := w.aws.Install(sandbox.OpenShift, infraID).Part(infraID + "-node")
	w.aws.Ingress(node, "tcp/10250", sandbox.World)
	return node
}

func (w *world) exposed(group *sandbox.Resource) bool {
	return slices.ContainsFunc(w.aws.Current(group).Rules, func(r sandbox.Rule) bool { return !r.Egress && r.Peer == sandbox.World })
}

func TestAnOpenedPortIsRepairedHoweverTheEventNamesItsGroup(t *testing.T) {
	for name, record := range map[string]func(*world, *sandbox.Resource) events.Event{
		"by id": (*world).groupOpened,
		"by name alone": func(w *world, g *sandbox.Resource) events.Event {
			return w.call("ec2:AuthorizeSecurityGroupIngress", "boto", `{"groupName":%q,"ipPermissions":{},"cidrIp":"0.0.0.0/0"}`, g.Name)
		},
		"in a modification": func(w *world, g *sandbox.Resource) events.Event {
			return w.call("ec2:ModifySecurityGroupRules", "console", `{"ModifySecurityGroupRulesRequest":{"GroupId":%q}}`, g.ID)
		},
		"in the response": func(w *world, g *sandbox.Resource) events.Event {
			event := w.call("ec2:CreateSecurityGroup", "console", `{"groupName":"a-namesake"}`)
			event.Response = json.RawMessage(`{"groupId":"` + g.ID + `"}`)
			return event
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, enforce)
			node := w.exposeKubelet()
			w.deliver(record(w, node), record(w, node))
			assert.False(t, w.exposed(node))
			assert.Len(t, w.runs, 1)
			assert.Zero(t, w.calls("IAM"), "the account is not read")
			emails := w.emails()
			require.Len(t, emails, 1)
			assert.Contains(t, emails[0], somebody)
			assert.Contains(t, emails[0], "clustersweep undo")
			assert.Contains(t, emails[0], "10.0.0.0/8", "it names what took the rule's place")
		})
	}
}

func TestAFindingWithoutAStepIsAlertedOnceAndQueuesNothing(t *testing.T) {
	w := newWorld(t, enforce)
	group := w.aws.Group("jump-host")
	w.aws.Ingress(group, "tcp/22", sandbox.World)
	w.deliver(w.groupOpened(group), w.groupOpened(group))
	assert.Empty(t, w.runs)
	emails := w.emails()
	require.Len(t, emails, 1)
	assert.Contains(t, emails[0], somebody)
}

func TestReportModeAlertsAndLeavesThePortOpen(t *testing.T) {
	w := newWorld(t, "")
	w.deliver(w.groupOpened(w.exposeKubelet()))
	assert.Empty(t, w.aws.Writes())
	assert.Len(t, w.emails(), 1)
}

func TestOurOwnChangesAndIgnoredRegionsAreNotRead(t *testing.T) {
	w := newWorld(t, enforce+"ignore_regions: [eu-west-1]")
	node := w.exposeKubelet()
	ours, ignored := w.groupOpened(node), w.groupOpened(node)
	ours.UserAgent, ignored.Region = "aws-sdk-go-v2/1.49.0 ua/2.1 api/ec2#1.350.0 app/clustersweep m/E", sandbox.Europe
	w.deliver(ours, ignored)
	assert.Empty(t, w.aws.Calls())
}

func TestAGroupThatIsGoneIsNoFailure(t *testing.T) {
	w := newWorld(t, enforce)
	group := w.aws.Group("brief")
	w.aws.Remove(group)
	w.deliver(w.groupOpened(group))
	assert.Zero(t, w.Waiting())
	assert.Empty(t, w.checks())
}

func TestAGroupThatCouldNotBeReadIsCheckedAgain(t *testing.T) {
	w := newWorld(t, enforce)
	node := w.exposeKubelet()
	recovers := w.aws.Before(sandbox.Throttle)
	w.deliver(w.groupOpened(node))
	recovers()
	require.True(t, w.exposed(node))
	w.wait(7 * time.Minute)
	assert.False(t, w.exposed(node))
}

func TestWeDoNotFightAController(t *testing.T) {
	w := newWorld(t, enforce)
	node := w.exposeKubelet()
	for range 18 { // It reconciles every ten minutes, across several sweeps.
		if !w.exposed(node) {
			w.aws.Ingress(node, "tcp/10250", sandbox.World)
		}
		w.deliver(w.groupOpened(node))
		w.wait(10 * time.Minute)
	}
	assert.Equal(t, 2, w.calls("RevokeSecurityGroupIngress"))
	emails := w.emails()
	require.Len(t, emails, 3, strings.Join(emails, "\n"))
	assert.Contains(t, emails[2], somebody)
}
