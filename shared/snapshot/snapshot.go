// Package snapshot is what was read from one account: plain, serialisable and free of secrets.
package snapshot

import (
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/settings"
)

// Scope narrows a reading. The zero value is the whole account.
type Scope struct {
	// Cluster reads one cluster's IAM resources by name instead of listing the account's.
	Cluster string `json:"cluster,omitempty"`
	// Profiles are names to read besides those that can be derived from Cluster or are remembered.
	Profiles []string `json:"profiles,omitempty"`
	// Group, an id or a name in Region, reads one security group and what its rules depend on.
	Group  string `json:"group,omitempty"`
	Region string `json:"region,omitempty"`
}

// WholeAccount reports whether nothing narrows the reading.
func (s Scope) WholeAccount() bool { return s.Cluster == "" && s.Group == "" }

// Source names one thing that is read, so that a gap can hold back just what depends on it.
type Source string

// The sources.
const (
	Regions         Source = "regions"
	Profiles        Source = "instance profiles"
	ProfileTags     Source = "instance profile tags"
	Roles           Source = "roles"
	Providers       Source = "OIDC providers"
	ProviderTags    Source = "OIDC provider tags"
	Quotas          Source = "IAM quotas"
	Instances       Source = "instances"
	ScalingGroups   Source = "scaling groups"
	Fleets          Source = "fleets"
	SpotFleets      Source = "Spot fleets"
	SpotRequests    Source = "Spot requests"
	ControlPlanes   Source = "EKS clusters"
	LaunchConfigs   Source = "launch configurations"
	Templates       Source = "launch templates"
	Stacks          Source = "CloudFormation stacks"
	Groups          Source = "security groups"
	Rules           Source = "security group rules"
	GroupReferences Source = "security group references"
	StaleRules      Source = "stale rules"
	PrefixLists     Source = "prefix lists"
	Interfaces      Source = "network interfaces"
	VPCs            Source = "VPC ranges"
	OwnedVPCs       Source = "VPCs"
	Volumes         Source = "volumes"
	VolumeSnapshots Source = "snapshots"
	Addresses       Source = "Elastic IPs"
	NATGateways     Source = "NAT gateways"
	LoadBalancers   Source = "load balancers"
	TargetGroups    Source = "target groups"
	HostedZones     Source = "hosted zones"
	Buckets         Source = "buckets"
)

// Snapshot is one reading of one account.
type Snapshot struct {
	Account   string `json:"account"`
	Partition string `json:"partition"`
	// Taken is when the reading began, so that nothing in it is older.
	Taken time.Time `json:"taken"`
	Scope Scope     `json:"scope"`
	// Focus holds the cluster globs that the reading was made for; empty means all.
	Focus []string `json:"focus,omitempty"`

	Profiles []Profile `json:"profiles,omitempty"`
	Roles    []Role    `json:"roles,omitempty"`
	// Leftovers are the global resources that are only ever reported.
	Leftovers []Leftover    `json:"leftovers,omitempty"`
	Quotas    []Quota       `json:"quotas,omitempty"`
	Regions   []*Region     `json:"regions,omitempty"`
	Gaps      []finding.Gap `json:"gaps,omitempty"`
	// IgnoredRegions are enabled, but were left unread by a setting.
	IgnoredRegions []string `json:"ignoredRegions,omitempty"`
}

// Ownable yields every resource of a kind that a cluster can leave behind.
func (s *Snapshot) Ownable() iter.Seq[*Resource] {
	return func(yield func(*Resource) bool) {
		more := yieldAll(s.Profiles, yield) && yieldAll(s.Roles, yield) && yieldAll(s.Leftovers, yield)
		for _, r := range s.Regions {
			more = more && yieldAll(r.Templates, yield) && yieldAll(r.Groups, yield) &&
				yieldAll(r.Interfaces, yield) && yieldAll(r.Leftovers, yield)
		}
	}
}

func yieldAll[T any, P interface {
	*T
	common() *Resource
}](items []T, yield func(*Resource) bool) bool {
	for i := range items {
		if !yield(P(&items[i]).common()) {
			return false
		}
	}
	return true
}

// Unfocused reports whether the reading was made for every cluster of the account.
func (s *Snapshot) Unfocused() bool { return s.Scope.WholeAccount() && len(s.Focus) == 0 }

// Examines reports whether the reading looked for all that a verdict on the cluster needs.
func (s *Snapshot) Examines(cluster string) bool {
	return s.Scope.Group == "" && (s.Scope.Cluster == "" || strings.EqualFold(s.Scope.Cluster, cluster)) &&
		settings.Selects(s.Focus, cluster)
}

// Named lists the clusters that the reading was asked about by their exact id.
func (s *Snapshot) Named() (ids []string) {
	for _, id := range append([]string{s.Scope.Cluster}, s.Focus...) {
		if id != "" && !strings.ContainsAny(id, `*?[\`) {
			ids = append(ids, id)
		}
	}
	return ids
}

// AnyRegion asks GapIn about every region, and about the global services.
const AnyRegion = "*"

// GapIn finds a gap that covers one of the sources in the region.
func (s *Snapshot) GapIn(region string, sources ...Source) (finding.Gap, bool) {
	for _, gap := range s.Gaps {
		if (region == AnyRegion || gap.Region == region) && slices.Contains(sources, Source(gap.Source)) {
			return gap, true
		}
	}
	return finding.Gap{}, false
}

// Quota is the use of one IAM limit.
type Quota struct {
	Kind  Kind `json:"kind"`
	Used  int  `json:"used"`
	Limit int  `json:"limit"`
}

// Near reports whether four fifths of the quota are used.
func (q Quota) Near() bool { return q.Limit > 0 && q.Used*5 >= q.Limit*4 }
