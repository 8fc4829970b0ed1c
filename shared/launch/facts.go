package launch

import "time"

// Need is a set of things to read from the account.
type Need uint

// The needs.
const (
	NeedCluster Need = 1 << iota
	NeedSubnet
	NeedGroups
	NeedClusterGroups
	NeedZones
	NeedOfferings
	NeedProfile
)

// PropagationTime is how long EC2 may take to learn of a new profile before that is a problem. AWS states no bound.
const PropagationTime = 2 * time.Minute

// Facts are what the account says about a case. The zero value knows nothing.
type Facts struct {
	// Read holds the needs that were met. Only for those does an empty field mean that nothing exists.
	Read Need
	// Cluster is the one that the scaling group's tags name.
	Cluster string
	Subnet  Subnet
	// Groups are those that the launch asked for, or that were restored in their place.
	Groups []Group
	// ClusterGroups are the cluster's groups in the subnet's VPC or, if that is unknown, in any.
	ClusterGroups []Group
	// ZoneTypes gives EC2's type of each zone, such as local-zone.
	ZoneTypes map[string]string
	// Offerings are the zones that offer the instance type.
	Offerings []string
	Profile   Profile
	// Removal is set if the journal says that we removed what the launch missed.
	Removal Removal
}

// Removal is a change of ours, with the command that undoes it.
type Removal struct {
	At   time.Time
	Undo string
}

// Subnet is the subnet of a launch.
type Subnet struct {
	VPC, Zone, CIDR string
	FreeAddresses   int
}

// Group is a security group.
type Group struct {
	ID, Name, VPC string
	// RestoredFrom is the id of the group that undo recreated it from.
	RestoredFrom string
}

// Profile is what IAM has under a profile's name.
type Profile struct {
	ARN     string
	Created time.Time
	HasRole bool
	// IsRole is set if there is no such profile, but a role of that name.
	IsRole bool
}

// Passing reports whether a profile's creation, if its time is known, came too late for this launch to see it.
func (f *Failure) Passing(created time.Time) bool {
	return !f.Time.IsZero() && f.Time.Before(created.Add(PropagationTime))
}
