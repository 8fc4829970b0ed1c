package handlers_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

func (w *world) roleDeleted(agent string) events.Event {
	return w.call("iam:DeleteRole", agent, `{"roleName":"%s-master-role"}`, infraID)
}

// deletionsOf gives the records of deleting the parts.
func (w *world) deletionsOf(agent string, parts ...*sandbox.Resource) (all []events.Event) {
	for _, part := range parts {
		switch part.Kind {
		case snapshot.KindInstance:
			all = append(all, w.call("ec2:TerminateInstances", agent, `{"instancesSet":{"items":[{"instanceId":%q}]}}`, part.ID))
		case snapshot.KindProfile:
			all = append(all, w.call("iam:DeleteInstanceProfile", agent, `{"instanceProfileName":%q}`, part.Name))
		case snapshot.KindRole:
			all = append(all, w.call("iam:DeleteRole", agent, `{"roleName":%q}`, part.Name))
		case snapshot.KindGroup:
			all = append(all, w.call("ec2:DeleteSecurityGroup", agent, `{"groupId":%q}`, part.ID))
		default:
		}
	}
	return all
}

func TestAConfirmedDestroyIsOneCheckAndWaivesTheGracePeriod(t *testing.T) {
	for _, agent := range []string{destroyer, destroyer2} {
		w := newWorld(t, enforce)
		leak := w.leak()
		var last events.Event
		for range 100 {
			w.wait(3 * time.Second)
			last = w.roleDeleted(agent)
			w.deliver(last)
		}
		assert.Empty(t, w.runs, "the events have not gone quiet")

		w.wait(6 * time.Minute)
		assert.False(t, w.aws.Exists(leak))
		assert.Len(t, w.runs, 1)
		assert.Equal(t, 1, w.calls("LookupEvents"))
		assert.Equal(t, last.Time, w.reports()[infraID].At, "the report dates from the call")
		assert.False(t, w.reports()[infraID].ByPerson)
	}
}

func TestAForgedEventNeverBecomesAReport(t *testing.T) {
	for name, change := range map[string]func(recorded *events.Event){
		"there is no such call":       func(e *events.Event) { e.Region = sandbox.Europe },
		"another program made it":     func(e *events.Event) { e.UserAgent = "aws-cli/2" },
		"it failed":                   func(e *events.Event) { e.ErrorCode = "AccessDenied" },
		"it was another call":         func(e *events.Event) { e.Name = "GetRole" },
		"it was in another account":   func(e *events.Event) { e.Account = "999999999999" },
		"it was of another cluster":   func(e *events.Event) { e.Request = json.RawMessage(`{"roleName":"other-b2c4d-master-role"}`) },
		"it came before this install": func(e *events.Event) { e.Time = e.Time.Add(-24 * time.Hour) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, enforce).withoutSweeps()
			leak := w.leak()
			w.wait(time.Minute)
			forged := w.roleDeleted(destroyer)
			recorded := forged
			change(&recorded)
			w.trail[forged.ID] = recorded

			w.deliver(forged)
			w.wait(110 * time.Minute)
			assert.True(t, w.aws.Exists(leak))
			assert.True(t, w.reports()[infraID].At.Before(leak.Created))
			assert.LessOrEqual(t, w.calls("LookupEvents"), 7, "the claim is given up")
		})
	}
}

func TestAConfirmationThatComesLateStillCounts(t *testing.T) {
	w := newWorld(t, enforce)
	leak := w.leak()
	w.wait(time.Minute)
	event := w.roleDeleted(destroyer)
	delete(w.trail, event.ID)
	w.deliver(event)
	w.wait(12 * time.Minute)
	require.True(t, w.aws.Exists(leak))

	w.trail[event.ID] = event
	w.wait(5 * time.Minute)
	assert.False(t, w.aws.Exists(leak))
}

func TestADeniedLookupLeavesTheGracePeriod(t *testing.T) {
	w := newWorld(t, enforce).withoutSweeps()
	leak := w.leak()
	w.aws.Before(sandbox.On("LookupEvents", sandbox.Deny))
	w.deliver(w.roleDeleted(destroyer))
	w.wait(119 * time.Minute)
	assert.True(t, w.aws.Exists(leak))
	w.wait(2 * time.Minute)
	assert.False(t, w.aws.Exists(leak))
}

func TestTheToldEventCountsOnlyWithTheLedgersReport(t *testing.T) {
	w := newWorld(t, enforce)
	leak, odd := w.leak(), w.aws.Role(infraID+"-storage-role", sandbox.Owned(infraID))
	other := w.aws.Profile("other-b2c4d-master-profile")
	w.wait(time.Minute)
	w.deliver(w.reportedDestroyed(w.aws.ID, infraID))
	require.Len(t, w.runs, 1)
	require.Empty(t, w.aws.Writes())

	require.NoError(t, w.Ledger.RecordReport(t.Context(), w.aws.ID, infraID, verdict.Report{At: w.aws.Now(), ByPerson: true}))
	w.deliver(w.reportedDestroyed(w.aws.ID, infraID))
	assert.False(t, w.aws.Exists(leak))
	assert.False(t, w.aws.Exists(odd))
	assert.True(t, w.aws.Exists(other), "it is not this cluster's")
}

func TestOtherDeletionsOnlyPromptACheck(t *testing.T) {
	w := newWorld(t, enforce)
	cluster := w.aws.Install(sandbox.CAPA, "dev")
	w.tick(deployment.Sweep)
	const capa = "aws.cluster.x-k8s.io/v2.7.0"
	for _, event := range slices.Concat(w.deletionsOf(capa, cluster.Parts...), w.deletionsOf(destroyer, cluster.Parts...), []events.Event{
		w.call("iam:DeleteInstanceProfile", "kops", `{"instanceProfileName":"nodes.dev"}`),
		w.call("cloudformation:DeleteStack", "eksctl", `{"stackName":"eksctl-dev-cluster"}`),
		w.call("cloudformation:DeleteStack", "eksctl", `{"stackName":"arn:aws:cloudformation:us-east-1:1:stack/eksctl-dev-cluster/1"}`),
		w.call("tagging:UntagResources", destroyer, `{"tagKeys":["kubernetes.io/cluster/dev"]}`),
	}) {
		w.runs = nil
		w.deliver(event)
		w.wait(6 * time.Minute)
		require.NotEmpty(t, w.runs, "%s %s", event.Name, event.Request)
		assert.Equal(t, "dev", w.runs[0].Job.Subject)
	}
	assert.Empty(t, w.reports())
	assert.Empty(t, w.aws.Writes())
}

func TestDestroyBootstrapChangesNothing(t *testing.T) {
	for _, agent := range []string{installer, destroyer} {
		w := newWorld(t, enforce)
		cluster := w.aws.Install(sandbox.Terraform, infraID, sandbox.Age(20*time.Minute))
		profile, role := cluster.Part(infraID+"-bootstrap-profile"), cluster.Part(infraID+"-bootstrap-role")
		machine := w.aws.Instance(sandbox.Owned(infraID), sandbox.State("terminated"))
		w.aws.Remove(profile, role)
		w.deliver(w.deletionsOf(agent, machine, profile, role)...)
		w.wait(5 * time.Hour)
		assert.Equal(t, infraID, w.runs[0].Job.Subject)
		assert.Empty(t, w.aws.Writes())
		assert.Empty(t, w.checks())
	}
}

func TestAnEKSClusterIsCleanedUpOnceItsDeletionEnds(t *testing.T) {
	w := newWorld(t, enforce)
	cluster := w.aws.Install(sandbox.EKS, "dev")
	w.tick(deployment.Sweep)
	w.wait(time.Minute)
	cluster.ScaleToZero()
	w.aws.Change(cluster.Part("dev"), sandbox.State("DELETING"))
	w.deliver(w.call("eks:DeleteCluster", "eksctl", `{"name":"dev"}`))
	w.wait(12 * time.Minute)
	require.Empty(t, w.aws.Writes())

	cluster.Destroy(cluster.Part("k8s-traffic-dev"), cluster.Remaining(snapshot.KindProfile)[0])
	w.wait(6 * time.Minute)
	assert.Empty(t, cluster.Remaining(snapshot.KindProfile, snapshot.KindGroup))
}

func TestADeletedGroupHasTheClusterCheckedThatOwnedItAtTheLastSweep(t *testing.T) {
	w := newWorld(t, enforce)
	node, stranger := w.aws.Install(sandbox.OpenShift, infraID).Part(infraID+"-node"), w.aws.Group("jump-host")
	w.tick(deployment.Sweep)
	w.wait(time.Minute)
	w.deliver(w.deletionsOf(destroyer, stranger)...)
	require.Empty(t, w.checks())
	w.deliver(w.deletionsOf(destroyer, node)...)
	require.Len(t, w.checks(), 1)
	for _, check := range w.checks() {
		assert.Equal(t, infraID, check.Job.Subject)
		assert.Empty(t, check.Job.Claims)
	}
}

func TestADeletedGroupHasItsClusterCheckedThoughTheLastSweepMissedIt(t *testing.T) {
	w := newWorld(t, enforce)
	node := w.aws.Install(sandbox.OpenShift, infraID).Part(infraID + "-node")
	w.tick(deployment.Sweep)
	w.wait(time.Minute)
	recovers := w.aws.Before(sandbox.On("DescribeSecurityGroups", sandbox.Deny))
	w.wait(65 * time.Minute)
	recovers()
	require.Empty(t, w.checks())
	w.deliver(w.deletionsOf(destroyer, node)...)
	assert.Len(t, w.checks(), 1)
}

func TestAClusterThatIsDeletedAndAtOnceRecreatedIsLeftAlone(t *testing.T) {
	for name, rebuild := range map[string]func(*sandbox.Account) *sandbox.Cluster{
		"with a new profile": func(a *sandbox.Account) *sandbox.Cluster { return a.Begin(sandbox.EKS, "dev", sandbox.Age(0)) },
		"with groups alone":  func(a *sandbox.Account) *sandbox.Cluster { return a.Begin(sandbox.CAPA, "dev", sandbox.Age(0)) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, enforce)
			first := w.aws.Install(sandbox.EKS, "dev")
			w.tick(deployment.Sweep)
			w.wait(time.Minute)
			first.Destroy()
			w.deliver(w.call("eks:DeleteCluster", "eksctl", `{"name":"dev"}`))
			w.wait(time.Minute)

			second := rebuild(w.aws)
			w.wait(40 * time.Minute)
			require.Contains(t, w.reports(), "dev")
			second.Launch()
			w.wait(5 * time.Hour)
			assert.Empty(t, w.aws.Writes())
		})
	}
}

// unreliably delivers events in any order, a fifth of them twice and a tenth not at all.
func (w *world) unreliably(random *rand.Rand, all []events.Event) {
	all = slices.Clone(all)
	random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	all = all[max(len(all)/10, 1):]
	all = append(all, all[:len(all)/5]...)
	random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	for _, event := range all {
		w.deliver(event)
		w.wait(time.Duration(random.IntN(20)) * time.Second)
	}
}

func TestAnInstallAndDestroyWithShuffledRepeatedAndLostEvents(t *testing.T) {
	for seed := range uint64(20) {
		w, random := newWorld(t, enforce), rand.New(rand.NewPCG(seed, 0))
		w.aws.Install(sandbox.OpenShift, "live-x7k2p")
		customer := w.aws.Role("customer-role")
		before := w.aws.Dump()

		cluster := w.aws.Begin(sandbox.OpenShift, infraID, sandbox.Age(0))
		leak := cluster.Add(snapshot.KindProfile, infraID+"-bootstrap-profile", sandbox.Using(customer))
		var install []events.Event
		for _, profile := range cluster.Remaining(snapshot.KindProfile) {
			install = append(install, w.profileCreated(profile.Name))
		}
		for _, group := range cluster.Remaining(snapshot.KindGroup) {
			install = append(install, w.groupOpened(group), w.call("ec2:CreateSecurityGroup", installer, `{"groupName":%q}`, group.Name))
		}
		w.unreliably(random, install)
		cluster.Launch()
		w.wait(20 * time.Minute)
		require.Empty(t, w.aws.Writes(), "seed %d", seed)

		leaked := []*sandbox.Resource{leak, cluster.Part(infraID + "-node")}
		deleted := slices.DeleteFunc(slices.Clone(cluster.Parts), func(r *sandbox.Resource) bool { return slices.Contains(leaked, r) })
		cluster.Destroy(leaked...)
		w.unreliably(random, slices.Concat(install, w.deletionsOf(destroyer, deleted...)))
		w.wait(10 * time.Minute)

		assert.False(t, w.aws.Exists(leak), "seed %d: within minutes", seed)
		w.aws.Remove(cluster.Remaining(snapshot.KindInstance)...)
		assert.Equal(t, before, w.aws.Dump(), "seed %d", seed)
		assert.Empty(t, w.Dead(), "seed %d", seed)
	}
}

func TestAnIDThatNoClusterCanHaveIsRefusedAtOnce(t *testing.T) {
	w := newWorld(t, enforce)
	endless := strings.Repeat("x", 2000)
	w.deliver(w.reportedDestroyed(w.aws.ID, endless), w.call("eks:DeleteCluster", "eksctl", `{"name":%q}`, endless))
	assert.Empty(t, w.checks())
	assert.Empty(t, w.runs)
	require.Len(t, w.Dead(), 2)
	assert.Contains(t, w.Dead()[0].Reason, "512 bytes")
}
