package demo

import (
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

const (
	localZone   = "us-east-1-nyc-1a"
	edgeSubnet  = "subnet-0aa11bb22cc33dd44"
	emptyGroup  = "Value () for parameter groupId is invalid. The value cannot be empty"
	launchTries = 40
)

func failedLaunches(s *stage) error {
	cluster := s.Install(sandbox.OpenShift, "edge-2rj6p")
	addEdgeSubnet(s, cluster.Part("edge-2rj6p-node").Used(snapshot.KindVPC)[0])
	s.say("A Cluster API machine in a Local Zone stays Pending. Its controller tries %d times, and is told only: %q", launchTries, emptyGroup)
	for range launchTries {
		if err := s.record(failedLaunch(cluster.ID, emptyGroup)); err != nil {
			return err
		}
		s.Advance(15 * time.Second)
	}
	s.showEmails()
	return selfRepair(s)
}

func selfRepair(s *stage) error {
	const cluster = "burst-6kd4z"
	profile := s.Profile(cluster+"-worker-profile", sandbox.Using(s.Role("acme-node-role")))
	s.say("The controller of %s runs elsewhere, and has had no machine here for days. From this account it looks dead.", cluster)
	if err := s.wait(time.Hour); err != nil {
		return err
	}
	if err := s.showJournal(); err != nil {
		return err
	}
	s.deployment.Inbox.Take()

	s.say("Then it launches a machine, which fails for want of that profile.")
	err := s.record(failedLaunch(cluster, "Value ("+profile.Name+") for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name"))
	s.showEmails()
	s.showFates(profile)
	return err
}

func failedLaunch(cluster, message string) events.Event {
	return events.Event{
		Source: "ec2.amazonaws.com", Name: "RunInstances", ErrorCode: "Client.InvalidParameterValue", ErrorMessage: message,
		UserAgent: "aws-sdk-go/1.51.17 aws.cluster.x-k8s.io/v2.5.2",
		Request: fmt.Appendf(nil, `{"iamInstanceProfile": {"name": "%[1]s-worker-profile"},
			"networkInterfaceSet": {"items": [{"subnetId": %[2]q, "associatePublicIpAddress": true, "groupSet": {}}]},
			"tagSpecificationSet": {"items": [{"tags": [{"key": "kubernetes.io/cluster/%[1]s", "value": "owned"}]}]}}`, cluster, edgeSubnet),
	}
}

func addEdgeSubnet(s *stage, vpc *sandbox.Resource) {
	sandbox.Handle(s.Account, func(*sandbox.Call, *ec2.DescribeSubnetsInput) (*ec2.DescribeSubnetsOutput, error) {
		return &ec2.DescribeSubnetsOutput{Subnets: []types.Subnet{{SubnetId: new(edgeSubnet), VpcId: &vpc.ID, AvailabilityZone: new(localZone)}}}, nil
	})
}
