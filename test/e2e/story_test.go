//go:build e2e

package e2e

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/ledger"
)

const (
	liveCluster = "prod-b4m9z"
	kubeletPort = 10250
	sshPort     = 22
)

// story is what happens in one account. Each chapter has its own cluster, and only its own trigger can clean it.
type story struct {
	*world
	*account
}

func (s story) run(t *testing.T) {
	s.addBystanders()
	liveProfile, liveGroup := s.profile(liveCluster+"-worker-profile", s.ownRole(liveCluster)), s.group(liveCluster, "node")
	s.instance(liveCluster, liveGroup)
	s.allow(liveGroup, port(443, s.office()))

	t.Run("a profile is created, and its install fails", s.testLeakedProfile)
	t.Run("a destroy is inferred", s.testInferredDestroy)
	t.Run("a destroy is reported", s.testReportedDestroy)
	t.Run("a control port is opened", func(t *testing.T) { s.testOpenedPort(t, liveGroup) })
	t.Run("a scheduled rule and the sweep", s.testSchedules)
	t.Run("a launch misses what was removed", s.testSelfRepair)
	t.Run("launches fail", s.testLaunchFailures)
	t.Run("the bus refuses an alert", s.testLateAlert)
	t.Run("an operator is denied a read", func(t *testing.T) {
		assert.Contains(t, s.alertsOf(func() { s.emit(t, deniedRead().event(s.ID)) }), "ec2:DescribeVolumes")
	})

	assert.NotNil(t, s.findProfile(liveProfile))
	assert.NotNil(t, s.findRole(liveCluster+"-worker-role"))
	assert.NotEmpty(t, s.findGroups("group-id", liveGroup))
}

func (s story) testLeakedProfile(t *testing.T) {
	role := s.role("customers-own")
	profile := s.profile("poc1221-9q8l5-bootstrap-profile", role)
	s.emit(t, profileCreated(profile).event(s.ID))
	require.NotNil(t, s.findProfile(profile), "the event only schedules a check")

	alerts := s.alertsOf(func() { s.fire(t, "dispatch") })
	assert.Nil(t, s.findProfile(profile))
	assert.NotNil(t, s.findRole(role))
	s.assertJournalled(t, profile)
	assert.Contains(t, alerts, profile)
}

func (s story) testInferredDestroy(t *testing.T) {
	const cluster = "gone-7xk2p"
	role, group, template := s.ownRole(cluster), s.group(cluster, "node"), s.template(cluster)
	profile, instance := s.profile(cluster+"-worker-profile", role), s.instance(cluster, group)
	must(s.ec2.TerminateInstances(s.ctx, &ec2.TerminateInstancesInput{InstanceIds: []string{instance}}))
	s.emit(t, terminated(instance).event(s.ID))
	s.emit(t, apiCall{service: "ec2", name: "DeleteSecurityGroup", request: `{"groupId": "sg-0123456789abcdef0"}`}.event(s.ID))
	s.fire(t, "dispatch")
	require.NotNil(t, s.findProfile(profile), "the teardown has not gone quiet yet")

	updateAll(t, s.ledger(t).Checks(), func(check *ledger.Check) { check.Due = time.Now() })
	alerts := s.alertsOf(func() { s.fire(t, "dispatch") })
	assert.Nil(t, s.findProfile(profile))
	assert.Nil(t, s.findRole(role))
	assert.Empty(t, s.findGroups("group-id", group))
	assert.NotContains(t, s.templateIDs(), template)
	s.assertJournalled(t, profile, role, group, template)
	assert.Contains(t, alerts, cluster)
	assert.Contains(t, must(s.ledger(t).Reports(s.ID).Get(s.ctx, cluster)).Value.Source, "CloudTrail")
}

func (s story) testReportedDestroy(t *testing.T) {
	const cluster = "told-2hw6d"
	profile := s.profile(cluster+"-master-profile", s.role("told"))
	alerts := s.alertsOf(func() {
		s.clustersweep(t, "destroyed", cluster, "--publish", "--accounts", s.ID)
		s.drain(t)
	})
	assert.Nil(t, s.findProfile(profile))
	s.assertJournalled(t, profile)
	assert.Contains(t, alerts, cluster)
}

func (s story) testOpenedPort(t *testing.T, group string) {
	s.allow(group, port(kubeletPort, anywhere()))
	alerts := s.alertsOf(func() { s.emit(t, portOpened(group).event(s.ID)) })
	assert.NotContains(t, s.sources(group), "0.0.0.0/0")
	assert.Contains(t, s.sources(group), "10.0.0.0/8")
	s.assertJournalled(t, group)
	assert.Contains(t, alerts, "assumed-role/hasty")

	s.allow(group, port(sshPort, anywhere()))
	assert.Contains(t, s.alertsOf(func() { s.emit(t, portOpened(group).event(s.ID)) }), "group/open-admin-port")
	assert.Contains(t, s.sources(group), "0.0.0.0/0", "SSH is only reported")

	installing, bootstrapSSH := s.group("fresh-2fw7k", "controlplane"), anywhere()
	bootstrapSSH.IpRanges[0].Description = new("Bootstrap SSH Access")
	s.allow(installing, port(sshPort, bootstrapSSH))
	s.emit(t, portOpened(installing).event(s.ID))
	assert.Contains(t, s.sources(installing), "0.0.0.0/0", "an install in progress keeps its rule")
}

func (s story) testSchedules(t *testing.T) {
	ruled, swept := s.profile("nightly-5tq8w-worker-profile", s.role("nightly")), s.profile("lost-8rn4c-worker-profile", s.role("lost"))
	assert.Contains(t, s.alertsOf(func() { s.fire(t, "nightly") }), ruled)
	assert.Nil(t, s.findProfile(ruled))
	require.NotNil(t, s.findProfile(swept), "the rule selects its own clusters only")

	assert.Contains(t, s.alertsOf(func() { s.fire(t, "sweep") }), swept)
	assert.Nil(t, s.findProfile(swept))
	s.assertJournalled(t, ruled, swept)
	assert.Contains(t, s.alertsOf(func() { s.fire(t, "digest") }), "lost-8rn4c")
}

func (s story) testSelfRepair(t *testing.T) {
	const cluster = "back-4jd7s"
	profile, nodes, masters := s.profile(cluster+"-worker-profile", s.role("back")), s.group(cluster, "node"), s.group(cluster, "master")
	s.allow(nodes, port(kubeletPort, peer(masters)))
	s.allow(masters, port(6443, peer(nodes)))
	for from, to := range map[string]string{nodes: masters, masters: nodes} {
		must(s.ec2.AuthorizeSecurityGroupEgress(s.ctx, &ec2.AuthorizeSecurityGroupEgressInput{GroupId: &from, IpPermissions: port(443, peer(to))}))
	}
	s.fire(t, "sweep")
	require.Nil(t, s.findProfile(profile))
	require.Empty(t, s.findGroups("group-id", nodes))

	alerts := s.alertsOf(func() {
		s.emit(t, s.launchFailed(cluster, "Client.InvalidParameterValue",
			"Value ("+profile+") for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name"))
		s.emit(t, s.launchFailed(cluster, "Client.InvalidGroup.NotFound", "The security group '"+nodes+"' does not exist in VPC '"+s.vpc+"'"))
	})
	require.NotNil(t, s.findProfile(profile))
	assert.Len(t, s.findProfile(profile).Roles, 1)
	restored := s.findGroups("tag:clustersweep:restored-from", nodes)
	require.Len(t, restored, 1)
	assert.Len(t, restored[0].IpPermissions, 1)
	assert.Contains(t, alerts, *restored[0].GroupId)

	s.fire(t, "sweep")
	assert.NotNil(t, s.findProfile(profile), "a restore protects its cluster")
}

func (s story) testLaunchFailures(t *testing.T) {
	for code, event := range map[string]envelope{
		"launch/empty-group-id": s.launchFailed(liveCluster, "Client.InvalidParameterValue", "Value () for parameter groupId is invalid. The value cannot be empty"),
		"launch/type-not-in-zone": s.launchFailed(liveCluster, "Client.Unsupported",
			"Your requested instance type (r5.xlarge) is not supported in your requested Availability Zone (us-west-2d)."),
		"launch/kms": scalingFailed(s.ID),
	} {
		assert.Contains(t, s.alertsOf(func() { s.emit(t, event) }), code)
	}
	assert.Empty(t, s.alertsOf(func() { s.emit(t, instanceState(s.ID, "shutting-down")) }), "an ordinary termination")
}

func (s story) testLateAlert(t *testing.T) {
	s.gateway.busDown.Store(true)
	s.emit(t, s.launchFailed(liveCluster, "Server.InsufficientInstanceCapacity", "Insufficient capacity."))
	s.gateway.busDown.Store(false)

	outbox := s.ledger(t).Outbox()
	updateAll(t, outbox, func(letter *ledger.Letter) { letter.Due = time.Now() })
	s.fire(t, "dispatch")
	assert.Empty(t, must(outbox.All(s.ctx)))
}

func (s story) testOnlyReports(t *testing.T) {
	profile := s.profile("poc1221-9q8l5-bootstrap-profile", s.role("customers-own"))
	alerts := s.alertsOf(func() {
		s.emit(t, profileCreated(profile).event(s.ID))
		s.fire(t, "dispatch")
	})
	assert.NotNil(t, s.findProfile(profile))
	assert.Contains(t, alerts, profile)
	assert.Empty(t, s.journal(t))
	assert.Contains(t, toJSON(must(s.ledger(t).WouldHistory(s.ctx, s.ID, time.Time{}))), profile)

	changeRole := func(a *account) string { return "arn:aws:iam::" + a.ID + ":role/platform/clustersweep-change" }
	assert.Contains(t, s.roles.byARN, changeRole(s.enforcing))
	assert.NotContains(t, s.roles.byARN, changeRole(s.reporting))
}
