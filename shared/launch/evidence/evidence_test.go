package evidence_test

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/launch"
	"github.com/clustersweep/clustersweep/shared/launch/evidence"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/sandbox"
)

const (
	cluster   = "shop-7xk2p"
	subnet    = "subnet-0aa11bb2"
	localZone = "us-east-1-bos-1a"
)

// account has one subnet, in a Local Zone.
type account struct {
	*sandbox.Account
	t          *testing.T
	vpc, other *sandbox.Resource
}

func newAccount(t *testing.T) account {
	t.Helper()
	a := account{Account: sandbox.New(), t: t}
	a.vpc, a.other = a.VPC("main", "10.0.0.0/16"), a.VPC("other", "10.1.0.0/16")
	sandbox.Handle(a.Account, func(_ *sandbox.Call, in *ec2.DescribeSubnetsInput) (*ec2.DescribeSubnetsOutput, error) {
		if in.Filters[0].Values[0] != subnet {
			return &ec2.DescribeSubnetsOutput{}, nil
		}
		return &ec2.DescribeSubnetsOutput{Subnets: []types.Subnet{{
			VpcId: &a.vpc.ID, AvailabilityZone: new(localZone), CidrBlock: new("10.0.8.0/28"), AvailableIpAddressCount: new(int32(1)),
		}}}, nil
	})
	return a
}

func (a account) explainEvent(event events.Event) (finding.Finding, []finding.Gap) {
	a.t.Helper()
	event.Account, event.Region, event.Time = a.ID, sandbox.Home, a.Now()
	failures, err := launch.FromEvent(event)
	require.NoError(a.t, err)
	var tally launch.Tally
	tally.Add(failures...)
	require.Len(a.t, tally.Cases(), 1)
	c := tally.Cases()[0]
	facts, gaps := (&evidence.Reader{Account: a.Cloud()}).Facts(a.t.Context(), &c.Failure)
	assert.Empty(a.t, a.Writes())
	return c.Finding(facts), gaps
}

func failedRun(message, groups string) events.Event {
	return events.Event{
		Source: "ec2.amazonaws.com", Name: "RunInstances", UserAgent: "aws.cluster.x-k8s.io/v2.5.2", ErrorCode: "Invalid", ErrorMessage: message,
		Request: []byte(`{"subnetId":"` + subnet + `","groupSet":[` + groups + `],"iamInstanceProfile":{"name":"` + cluster + `-worker-profile"}}`),
	}
}

func (a account) explain(message, groups string) finding.Finding {
	a.t.Helper()
	found, gaps := a.explainEvent(failedRun(message, groups))
	require.Empty(a.t, gaps)
	return found
}

func TestAnEmptyGroupGetsTheClustersGroupsInThatVPC(t *testing.T) {
	a := newAccount(t)
	node := a.Group(cluster+"-node", sandbox.CAPAOwned(cluster), sandbox.Using(a.vpc))
	lb := a.Group(cluster+"-lb", sandbox.Owned(cluster), sandbox.Using(a.vpc))
	control := a.Group(cluster+"-controlplane", sandbox.CAPAOwned(cluster), sandbox.Using(a.vpc))
	a.Group(cluster+"-worker-sg", sandbox.Owned(cluster), sandbox.Using(a.other))
	a.Group("lab-9zq4w-node", sandbox.Owned("lab-9zq4w"), sandbox.Using(a.vpc))

	found := a.explain("Value () for parameter groupId is invalid. The value cannot be empty", "")
	assert.Contains(t, found.Evidence, "groups of "+cluster+" in "+a.vpc.ID+": "+
		control.ID+" (shop-7xk2p-controlplane), "+lb.ID+" (shop-7xk2p-lb), "+node.ID+" (shop-7xk2p-node)")
	assert.Contains(t, found.Fix, "additionalSecurityGroups: [{id: "+lb.ID+"}, {id: "+node.ID+"}]")
}

func TestBothVPCsAreNamed(t *testing.T) {
	a := newAccount(t)
	group := a.Group("web", sandbox.Using(a.other))
	found := a.explain("Security group "+group.ID+" and subnet "+subnet+" belong to different networks.", "")
	assert.Contains(t, found.Evidence, group.ID+" (web) is in "+a.other.ID)
	assert.Contains(t, found.Evidence, subnet+" is in "+a.vpc.ID+", zone "+localZone)
}

func TestAGroupsNameGetsItsID(t *testing.T) {
	a := newAccount(t)
	a.Group("web", sandbox.Using(a.other))
	group := a.Group("web", sandbox.Using(a.vpc))
	found := a.explain("The parameter groupName cannot be used with the parameter subnet", `{"groupName":"web"}`)
	assert.Contains(t, found.Fix, "[{id: "+group.ID+"}]")
}

func TestARestoredGroupGetsItsNewID(t *testing.T) {
	a := newAccount(t)
	const message, groups = "The security group 'sg-0dead' does not exist", `{"groupId":"sg-0dead"},{"groupId":"sg-0beef"}`
	assert.Contains(t, a.explain(message, groups).Evidence, "sg-0dead exists in no VPC of this region")

	restored := a.Group("web", sandbox.Tags{owner.RestoredTag: "sg-0dead"}, sandbox.Using(a.vpc))
	assert.Contains(t, a.explain(message, groups).Fix, "[{id: "+restored.ID+"}, {id: sg-0beef}]")
}

func TestAFullSubnetGetsItsFreeAddresses(t *testing.T) {
	found := newAccount(t).explain("There are not enough free addresses in subnet '"+subnet+"'", "")
	assert.Contains(t, found.Evidence, "free addresses in "+subnet+" (10.0.8.0/28, "+localZone+") now: 1")
}

func TestZonesThatOfferTheTypeIncludeLocalAndWavelengthZones(t *testing.T) {
	a := newAccount(t)
	sandbox.Handle(a.Account, func(_ *sandbox.Call, in *ec2.DescribeAvailabilityZonesInput) (*ec2.DescribeAvailabilityZonesOutput, error) {
		assert.True(t, *in.AllAvailabilityZones)
		return &ec2.DescribeAvailabilityZonesOutput{AvailabilityZones: []types.AvailabilityZone{
			{ZoneName: new(localZone), ZoneType: new("local-zone")}, {ZoneName: new("us-east-1-wl1-bos-wlz-1"), ZoneType: new("wavelength-zone")},
		}}, nil
	})
	sandbox.Handle(a.Account, func(_ *sandbox.Call, in *ec2.DescribeInstanceTypeOfferingsInput) (*ec2.DescribeInstanceTypeOfferingsOutput, error) {
		assert.Equal(t, []string{"r5.large"}, in.Filters[0].Values)
		if in.NextToken == nil {
			return &ec2.DescribeInstanceTypeOfferingsOutput{NextToken: new("more")}, nil
		}
		return &ec2.DescribeInstanceTypeOfferingsOutput{InstanceTypeOfferings: []types.InstanceTypeOffering{
			{Location: new("us-east-1a")}, {Location: new("us-east-1-wl1-bos-wlz-1")},
		}}, nil
	})
	found := a.explain("Your requested instance type (r5.large) is not supported in your requested Availability Zone ("+localZone+").", "")
	assert.Equal(t, "The instance type is not offered in "+localZone+" (Local Zone)", found.Summary)
	assert.Contains(t, found.Evidence, "zones that offer r5.large: us-east-1-wl1-bos-wlz-1 (Wavelength Zone), us-east-1a")
}

const noProfile = "Value (nodes) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name"

func TestEachReasonForAnUnknownProfile(t *testing.T) {
	for want, build := range map[string]func(account){
		"does not exist":  func(account) {},
		"name of a role":  func(a account) { a.Role("nodes") },
		"seconds old":     func(a account) { a.Profile("nodes", sandbox.Age(5*time.Second)) },
		"created since":   func(a account) { a.Profile("nodes", sandbox.Age(-time.Minute)) },
		"holds no role":   func(a account) { a.Profile("nodes") },
		"yet EC2 refused": func(a account) { a.Profile("nodes", sandbox.Using(a.Role("r"))) },
	} {
		a := newAccount(t)
		build(a)
		found := a.explain(noProfile, "")
		assert.Contains(t, found.Summary, want)
		assert.Equal(t, strings.HasPrefix(found.Fix, "none"), found.Severity == finding.Info, want)
	}
}

func TestAFailedReadIsAGapAndNoConclusion(t *testing.T) {
	a := newAccount(t)
	a.Before(sandbox.On("GetRole", sandbox.Deny))
	found, gaps := a.explainEvent(failedRun(noProfile, ""))
	require.Len(t, gaps, 1)
	assert.Equal(t, "iam:GetRole is denied", gaps[0].Reason)
	assert.Contains(t, found.Summary, "EC2 does not know the instance profile")
}

func TestAScalingGroupsTagsNameItsCluster(t *testing.T) {
	a := newAccount(t)
	a.ScalingGroup("nodes", sandbox.Owned("lab.example.com"))
	found, gaps := a.explainEvent(events.Event{
		Source: "aws.autoscaling", DetailType: "EC2 Instance Launch Unsuccessful",
		Detail: []byte(`{"AutoScalingGroupName":"nodes","StatusMessage":"Something new."}`),
	})
	assert.Empty(t, gaps)
	assert.Equal(t, "lab.example.com", found.Cluster)
}
