package snapshot

import (
	"net/netip"
	"strings"
	"time"
)

// Region is what was read in one region.
type Region struct {
	Name       string      `json:"name"`
	Instances  []Instance  `json:"instances,omitempty"`
	Launchers  []Launcher  `json:"launchers,omitempty"`
	Templates  []Template  `json:"templates,omitempty"`
	Groups     []Group     `json:"groups,omitempty"`
	Interfaces []Interface `json:"interfaces,omitempty"`
	Leftovers  []Leftover  `json:"leftovers,omitempty"`
	// Peers are other VPCs that refer to a group here, or are associated with it.
	Peers []Peer `json:"peers,omitempty"`
	// StackMembers maps a MemberKey to its CloudFormation stack.
	StackMembers map[string]string         `json:"stackMembers,omitempty"`
	VPCRanges    map[string][]netip.Prefix `json:"vpcRanges,omitempty"`
	PrefixLists  map[string]PrefixList     `json:"prefixLists,omitempty"`
	// LoadBalancersRead is set when Leftovers holds every load balancer.
	LoadBalancersRead bool `json:"loadBalancersRead,omitempty"`
}

// MemberKey files a stack's member. The kind is given for roles and profiles, which often share a name, and is empty otherwise.
func MemberKey(kind Kind, physicalID string) string {
	return string(kind) + "/" + strings.ToLower(physicalID)
}

// The instance states that matter to a verdict.
const (
	Running      = "running"
	ShuttingDown = "shutting-down"
	Terminated   = "terminated"
)

// Instance is an EC2 instance. Created is its launch time.
type Instance struct {
	Resource
	State string `json:"state"`
	Uses  Uses   `json:"uses"`
	// ProfileID tells the profile that it was given from a later namesake.
	ProfileID string `json:"profileId,omitempty"`
	// GroupsByInterface lists the group ids on each of its interfaces.
	GroupsByInterface [][]string `json:"groupsByInterface,omitempty"`
}

// Launcher can start machines: a scaling group, fleet, Spot request, launch configuration,
// EKS control plane or node group.
type Launcher struct {
	Resource
	Uses Uses `json:"uses"`
	// Ending is set while it is being deleted.
	Ending bool `json:"ending,omitempty"`
	// TemplateVersions gives the version that a scaling group or node group launches, by template.
	TemplateVersions map[string]string `json:"templateVersions,omitempty"`
	// CA is an EKS control plane's certificate authority, as PEM.
	CA string `json:"ca,omitempty"`
}

// Template is a launch template, with the references of all its versions. Created is its newest version's.
type Template struct {
	Resource
	Uses           Uses              `json:"uses"`
	DefaultVersion int64             `json:"defaultVersion"`
	Versions       []TemplateVersion `json:"versions,omitempty"`
	// InstanceTags are the tags that any version gives its instances.
	InstanceTags Tags `json:"instanceTags,omitempty"`
}

// TemplateVersion says what one version's user data holds, without holding it.
type TemplateVersion struct {
	Number      int64     `json:"number"`
	Created     time.Time `json:"created,omitzero"`
	HasUserData bool      `json:"hasUserData,omitempty"`
	// CAs are the public certificate bundles found in the user data.
	CAs []EmbeddedCA `json:"cas,omitempty"`
}

// EmbeddedCA is a certificate bundle that new nodes are told to trust.
type EmbeddedCA struct {
	// Signs tells the API server's CA from Ignition's, which must never be compared with it.
	Signs string `json:"signs"`
	PEM   string `json:"pem"`
}

// Interface is a network interface.
type Interface struct {
	Resource
	Description string   `json:"description,omitempty"`
	Instance    string   `json:"instance,omitempty"`
	Loose       bool     `json:"loose,omitempty"`
	Groups      []string `json:"groups,omitempty"`
}

// Peer is another VPC that depends on a group.
type Peer struct {
	Group string `json:"group"`
	VPC   string `json:"vpc"`
}

// PrefixList is a managed prefix list.
type PrefixList struct {
	Ranges []netip.Prefix `json:"ranges,omitempty"`
	// Weight is what the list counts for against a group's rule quota.
	Weight int  `json:"weight"`
	IPv6   bool `json:"ipv6,omitempty"`
}
