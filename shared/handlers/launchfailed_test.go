package handlers_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/alert"
	"github.com/clustersweep/clustersweep/shared/handlers/local"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/ledger/memstore"
	"github.com/clustersweep/clustersweep/shared/org"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/settings"
)

const (
	launchCluster   = "shop-7xk2p"
	launchProfile   = launchCluster + "-worker-profile"
	launchNoProfile = "Value (" + launchProfile + ") for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name"
)

// launchPad is a deployment in whose account launches fail.
type launchPad struct {
	*local.Deployment
	t       *testing.T
	account *sandbox.Account
	sent    int
}

func newLaunchPad(t *testing.T, mode settings.Mode) *launchPad {
	t.Helper()
	book, err := ledger.Open(t.Context(), memstore.New())
	require.NoError(t, err)
	account, s := sandbox.New(), settings.Default()
	s.Mode = mode
	return &launchPad{Deployment: local.New(s, &org.Access{Home: account.Cloud(), Ledger: book, Clock: account}), t: t, account: account}
}

func (p *launchPad) deliver(event events.Event) {
	p.sent++
	event.ID, event.Account, event.Region, event.Time = strconv.Itoa(p.sent), p.account.ID, sandbox.Home, p.account.Now()
	_, err := p.PutEvent(event)
	require.NoError(p.t, err)
	p.Drain(p.t.Context())
	require.Empty(p.t, p.Dead())
}

func (p *launchPad) fail(message string) {
	p.deliver(events.Event{
		Source: "ec2.amazonaws.com", Name: "RunInstances", ErrorCode: "InvalidParameterValue", ErrorMessage: message,
		Request: []byte(`{"iamInstanceProfile":{"name":"` + launchProfile + `"}}`),
	})
}

func (p *launchPad) emails() (bodies []string) {
	for _, message := range p.Inbox.Take() {
		if message.Channel == alert.Text {
			bodies = append(bodies, message.Body)
		}
	}
	return bodies
}

func TestTenThousandEqualLaunchFailuresAreOneAlertAnHourAndFewReads(t *testing.T) {
	p := newLaunchPad(t, settings.Report)
	for range 10_000 {
		p.fail(launchNoProfile)
		p.account.Advance(time.Second / 2)
	}
	emails := p.emails()
	require.Len(t, emails, 2)
	assert.Contains(t, emails[0], "The instance profile does not exist")
	assert.Regexp(t, "7,?201 times", emails[1])
	assert.LessOrEqual(t, len(p.account.Calls()), 20)
}

func TestANewProfileDrawsAnAlertOnlyIfLaunchesGoOnFailing(t *testing.T) {
	p := newLaunchPad(t, settings.Report)
	p.account.Profile(launchProfile, sandbox.Age(3*time.Second))
	p.fail(launchNoProfile)
	p.account.Advance(30 * time.Second)
	p.fail(launchNoProfile)
	require.Empty(t, p.emails())

	p.account.Advance(3 * time.Minute)
	p.fail(launchNoProfile)
	assert.Len(t, p.emails(), 1)
}

func TestALaunchAlertGoesOutWhenEvidenceIsDenied(t *testing.T) {
	p := newLaunchPad(t, settings.Report)
	p.account.Before(sandbox.Deny)
	p.fail(launchNoProfile)
	emails := p.emails()
	require.Len(t, emails, 1)
	assert.Contains(t, emails[0], "iam:GetInstanceProfile is denied")
}

func TestInstancesThatDieAtLaunchAreCountedFromFewListings(t *testing.T) {
	p := newLaunchPad(t, settings.Report)
	var ended []types.Instance
	sandbox.Handle(p.account, func(*sandbox.Call, *ec2.DescribeInstancesInput) (*ec2.DescribeInstancesOutput, error) {
		return &ec2.DescribeInstancesOutput{Reservations: []types.Reservation{{Instances: ended}}}, nil
	})
	end := func(reason string) {
		id := fmt.Sprintf("i-%08x", len(ended))
		ended = append(ended, types.Instance{InstanceId: &id, StateReason: &types.StateReason{Code: &reason, Message: &reason}})
		p.deliver(events.Event{
			Source: "aws.ec2", DetailType: "EC2 Instance State-change Notification", Detail: []byte(`{"instance-id":"` + id + `","state":"shutting-down"}`),
		})
	}
	end("Client.UserInitiatedShutdown")
	require.Empty(t, p.emails())

	for range 361 {
		end("Client.InvalidKMSKey.InvalidState")
		p.account.Advance(10 * time.Second)
	}
	emails := p.emails()
	require.Len(t, emails, 2)
	assert.Contains(t, emails[0], "launch/kms")
	assert.Contains(t, emails[1], "361 times")
	assert.LessOrEqual(t, len(p.account.Calls()), 20)
}

// removeCluster lets the deployment clean up after a cluster whose instances are gone.
func (p *launchPad) removeCluster() (profile, group *sandbox.Resource) {
	profile = p.account.Profile(launchProfile, sandbox.Owned(launchCluster), sandbox.Using(p.account.Role("own")))
	group = p.account.Group(launchCluster+"-node", sandbox.Owned(launchCluster))
	require.NoError(p.t, p.Advance(p.t.Context(), 5*time.Hour))
	require.False(p.t, p.account.Exists(profile) || p.account.Exists(group))
	p.emails()
	return profile, group
}

func TestALaunchThatMissesAProfileThatWeRemovedRestoresIt(t *testing.T) {
	p := newLaunchPad(t, settings.Enforce)
	profile, group := p.removeCluster()
	p.fail(strings.ReplaceAll(launchNoProfile, "worker", "edge"))
	require.Nil(t, p.account.Find(profile.Kind, profile.Name))
	p.emails()

	p.fail(launchNoProfile)
	assert.Contains(t, strings.Join(p.emails(), ""), "clustersweep removed it at")
	require.NoError(t, p.Advance(t.Context(), 5*time.Hour))
	assert.NotNil(t, p.account.Find(profile.Kind, profile.Name), "restored, and protected from later sweeps")
	assert.Nil(t, p.account.Find(group.Kind, group.Name))
}

func TestALaunchThatMissesAGroupThatWeRemovedIsToldItsNewID(t *testing.T) {
	p := newLaunchPad(t, settings.Enforce)
	_, group := p.removeCluster()
	p.fail("The security group '" + group.ID + "' does not exist")
	restored := p.account.Find(group.Kind, group.Name)
	require.NotNil(t, restored)
	assert.Contains(t, strings.Join(p.emails(), ""), restored.ID)
}

func TestInReportModeALaunchAlertOffersTheUndo(t *testing.T) {
	p := newLaunchPad(t, settings.Enforce)
	profile, _ := p.removeCluster()
	p.Settings.Mode = settings.Report
	p.fail(launchNoProfile)
	assert.Nil(t, p.account.Find(profile.Kind, profile.Name))
	assert.Contains(t, strings.Join(p.emails(), ""), "clustersweep undo ")
}
