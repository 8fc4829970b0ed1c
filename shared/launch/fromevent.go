package launch

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

const (
	runInstances      = "RunInstances"
	createFleet       = "CreateFleet"
	scalingFailed     = "EC2 Instance Launch Unsuccessful"
	instanceChanged   = "EC2 Instance State-change Notification"
	ec2Calls, ec2Self = "ec2.amazonaws.com", "aws.ec2"
)

// Calls are the EC2 calls that launch instances.
func Calls() []string { return []string{runInstances, createFleet} }

// Concerns reports whether events of this source and call or detail type can tell of a failed launch.
// An export of chosen columns may lack the source.
func Concerns(source, name string) bool {
	from := func(service string) bool { return source == service || source == "" }
	switch name {
	case runInstances, createFleet:
		return from(ec2Calls)
	case scalingFailed:
		return from("aws.autoscaling")
	}
	return source == ec2Self && name == instanceChanged
}

// FromEvent gives the failures that an event tells of: none for a success, a dry run or an unrelated event.
// If a part of the event is malformed, it returns the error together with what the rest tells.
func FromEvent(e events.Event) ([]Failure, error) {
	if !Concerns(e.Source, cmp.Or(e.Name, e.DetailType)) || e.Name == runInstances && !e.Failed() {
		return nil, nil
	}
	f := Failure{
		ID: e.ID, Account: e.Account, Region: e.Region, Time: e.Time, ErrorCode: e.ErrorCode, Message: e.ErrorMessage,
		Controller: controllerIn(e.UserAgent + " " + e.Principal.InvokedBy), Principal: cmp.Or(e.Principal.RoleARN, e.Principal.ARN),
	}
	switch cmp.Or(e.Name, e.DetailType) {
	case runInstances:
		return fromRun(e, f)
	case createFleet:
		return fromFleet(e, f)
	case scalingFailed:
		return fromScaling(e, f)
	}
	return nil, nil
}

// Dying is the instance that an event shows being terminated, or empty. Only EC2 can say whether it died at launch.
func Dying(e events.Event) (string, error) {
	if e.Source != ec2Self || e.DetailType != instanceChanged {
		return "", nil
	}
	var detail struct {
		State    string
		Instance string `json:"instance-id"`
	}
	if err := e.DecodeDetail(&detail); err != nil || detail.State != "shutting-down" && detail.State != "terminated" {
		return "", err
	}
	return detail.Instance, nil
}

// FromDeath takes a terminated instance with its state reason, and gives a failure if a KMS key is the likely cause.
func FromDeath(instance Failure) []Failure {
	if causeOf(events.BareErrorCode(instance.ErrorCode), strings.ToLower(instance.Message)) != &kmsCause {
		return nil
	}
	instance.Message = strings.TrimPrefix(instance.Message, instance.ErrorCode+": ")
	return instance.classified()
}

type groupRefs = events.List[struct{ GroupID, GroupName string }]

type runRequest struct {
	DryRun                                   events.Flag
	InstanceType, AvailabilityZone, SubnetID string
	GroupSet                                 groupRefs
	NetworkInterfaceSet                      events.List[struct {
		SubnetID string
		GroupSet groupRefs
	}]
	IAMInstanceProfile struct{ Name, ARN string }
	BlockDeviceMapping events.List[struct {
		EBS struct{ VolumeType, KMSKeyID string }
	}]
	TagSpecificationSet events.List[struct{ Tags events.Tags }]
}

func fromRun(e events.Event, f Failure) ([]Failure, error) {
	var request runRequest
	err := e.DecodeRequest(&request)
	if request.DryRun {
		return nil, err
	}
	f.InstanceType, f.Zone, f.Subnet = request.InstanceType, request.AvailabilityZone, request.SubnetID
	f.Profile = cmp.Or(request.IAMInstanceProfile.Name, request.IAMInstanceProfile.ARN)
	groups := request.GroupSet
	for _, nic := range request.NetworkInterfaceSet {
		f.Subnet, groups = cmp.Or(f.Subnet, nic.SubnetID), append(groups, nic.GroupSet...)
	}
	for _, group := range groups {
		if ref := cmp.Or(group.GroupID, group.GroupName); ref != "" {
			f.Groups = append(f.Groups, ref)
		}
	}
	for _, device := range request.BlockDeviceMapping {
		f.VolumeType, f.KMSKey = cmp.Or(f.VolumeType, device.EBS.VolumeType), cmp.Or(f.KMSKey, device.EBS.KMSKeyID)
	}
	for _, specification := range request.TagSpecificationSet {
		f.Cluster = cmp.Or(f.Cluster, ClusterOf(snapshot.Tags(specification.Tags)))
	}
	return f.classified(), err
}

type fleetRequest struct {
	DryRun                      events.Flag
	TargetCapacitySpecification struct{ TotalTargetCapacity events.Number }
	TagSpecification            events.List[struct {
		Tags events.Tags `json:"Tag"`
		// CloudTrail numbers list elements in a member that differs from Tag only by case.
		Index events.Number `json:"tag"`
	}]
}

type fleetResponse struct {
	FleetInstanceSet events.List[struct{ InstanceIDs events.List[events.Text] }]
	ErrorSet         events.List[struct {
		ErrorCode, ErrorMessage    string
		LaunchTemplateAndOverrides struct {
			Overrides struct{ InstanceType, SubnetID, AvailabilityZone string }
		}
	}]
}

// filled reports whether the fleet got its instances, in which case its errors are only choices that it passed over.
func (r fleetResponse) filled(target events.Number) bool {
	launched := 0
	for _, set := range r.FleetInstanceSet {
		launched += max(len(set.InstanceIDs), 1)
	}
	return launched > 0 && events.Number(launched) >= target
}

func fromFleet(e events.Event, f Failure) (failures []Failure, err error) {
	var request struct{ CreateFleetRequest fleetRequest }
	var response struct{ CreateFleetResponse fleetResponse }
	err = cmp.Or(e.DecodeRequest(&request), e.DecodeResponse(&response))
	asked, got := request.CreateFleetRequest, response.CreateFleetResponse
	if bool(asked.DryRun) || got.filled(asked.TargetCapacitySpecification.TotalTargetCapacity) {
		return nil, err
	}
	for _, specification := range asked.TagSpecification {
		f.Cluster = cmp.Or(f.Cluster, ClusterOf(snapshot.Tags(specification.Tags)))
	}
	if e.Failed() {
		return f.classified(), err
	}
	for _, failed := range got.ErrorSet {
		choice := failed.LaunchTemplateAndOverrides.Overrides
		f.ErrorCode, f.Message = failed.ErrorCode, failed.ErrorMessage
		f.InstanceType, f.Subnet, f.Zone = choice.InstanceType, choice.SubnetID, choice.AvailabilityZone
		failures = append(failures, f.classified()...)
	}
	return failures, err
}

// Auto Scaling gives prose, in which a code is at most quoted.
var quotedCode = regexp.MustCompile(`(?:Termination Reason: |Instances\. )([A-Z][A-Za-z.]+)(?::| -) `)

func fromScaling(e events.Event, f Failure) ([]Failure, error) {
	var detail struct {
		AutoScalingGroupName, EC2InstanceID, StatusMessage, Description string
		Details                                                         struct {
			Zone   string `json:"Availability Zone"`
			Subnet string `json:"Subnet ID"`
		}
	}
	if err := e.DecodeDetail(&detail); err != nil {
		return nil, err
	}
	f.Controller, f.ScalingGroup, f.Instance = autoScaling, detail.AutoScalingGroupName, detail.EC2InstanceID
	f.Zone, f.Subnet = detail.Details.Zone, detail.Details.Subnet
	f.Message = strings.TrimSuffix(cmp.Or(detail.StatusMessage, detail.Description), " Launching EC2 instance failed.")
	if match := quotedCode.FindStringSubmatch(f.Message); match != nil {
		f.ErrorCode = match[1]
	}
	return f.classified(), nil
}
