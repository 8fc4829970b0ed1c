package sandbox

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// The kinds that snapshots have no name for, or do not tell apart.
const (
	KindStack           snapshot.Kind = "stack"
	KindPrefixList      snapshot.Kind = "prefix-list"
	KindSpotFleet       snapshot.Kind = "spot-fleet"
	KindClassicBalancer snapshot.Kind = "classic-load-balancer"
	KindAssociation     snapshot.Kind = "vpc-association"
)

const (
	defaultName = "default"
	terminated  = "terminated"
)

// Resource is one resource at one moment. It must not be edited: Account.Change stores an edited copy,
// and Account.Current finds the newest.
type Resource struct {
	Kind     snapshot.Kind
	ID, Name string
	// Region is empty for a global resource.
	Region      string
	Path        string
	Description string
	// State is in the service's own words; empty means the kind's working state, such as running or ACTIVE.
	State   string
	Tags    Tags
	Created time.Time
	// Managed resources are listed only when IncludeManagedResources is set.
	Managed bool
	// Uses are the resources that this one refers to, as they were then: a profile's role, a stack's members, a VPC.
	Uses []*Resource

	// Rules are a security group's, and MaxRules its own limit, if it has one.
	Rules    []Rule
	MaxRules *int32
	// Ranges are a VPC's or a prefix list's.
	Ranges []string
	// Role is set for a role.
	Role RoleDetails
	// Versions are a launch template's, numbered from 1.
	Versions       []Version
	DefaultVersion int64
	// UserData is a launch configuration's, and CA an EKS cluster's. Neither is encoded.
	UserData, CA string

	serial int
}

// RoleDetails are what only a role has.
type RoleDetails struct {
	Trust             string
	Inline            map[string]string
	Attached          []string
	Boundary          string
	MaxSessionSeconds int32
	LastUsed          time.Time
}

// Used lists the resources of one kind that r refers to.
func (r *Resource) Used(kind snapshot.Kind) (used []*Resource) {
	for _, u := range r.Uses {
		if u.Kind == kind {
			used = append(used, u)
		}
	}
	return used
}

// VPC is the id of the resource's VPC, or empty.
func (r *Resource) VPC() string {
	if vpc := r.first(snapshot.KindVPC); vpc != nil {
		return vpc.ID
	}
	return ""
}

func (r *Resource) first(kind snapshot.Kind) *Resource {
	for _, u := range r.Uses {
		if u.Kind == kind {
			return u
		}
	}
	return nil
}

func (r *Resource) groupIDs() []string {
	return convert(r.Used(snapshot.KindGroup), func(u *Resource) string { return u.ID })
}

func (r *Resource) uses(other *Resource) bool {
	return slices.ContainsFunc(r.Uses, func(u *Resource) bool { return u.ID == other.ID })
}

func (r *Resource) position() int { return r.serial }

func (r *Resource) clone() *Resource {
	c := *r
	c.Tags, c.Uses, c.Rules, c.Versions = maps.Clone(r.Tags), slices.Clone(r.Uses), slices.Clone(r.Rules), slices.Clone(r.Versions)
	c.Role.Inline, c.Role.Attached = maps.Clone(r.Role.Inline), slices.Clone(r.Role.Attached)
	return &c
}

func isGlobal(kind snapshot.Kind) bool {
	return isIAM(kind) || kind == snapshot.KindHostedZone || kind == snapshot.KindBucket
}

func isIAM(kind snapshot.Kind) bool {
	return kind == snapshot.KindProfile || kind == snapshot.KindRole || kind == snapshot.KindUser || kind == snapshot.KindProvider
}

var idPrefixes = map[snapshot.Kind]string{
	snapshot.KindProfile: "AIPA", snapshot.KindRole: "AROA", snapshot.KindUser: "AIDA", snapshot.KindHostedZone: "Z",
	snapshot.KindGroup: "sg-", snapshot.KindTemplate: "lt-", snapshot.KindInstance: "i-", snapshot.KindInterface: "eni-",
	snapshot.KindVPC: "vpc-", snapshot.KindVolume: "vol-", snapshot.KindSnapshot: "snap-", snapshot.KindElasticIP: "eipalloc-",
	snapshot.KindNATGateway: "nat-", snapshot.KindFleet: "fleet-", snapshot.KindSpotRequest: "sir-", snapshot.KindPeer: "vpc-",
	KindSpotFleet: "sfr-", KindPrefixList: "pl-",
}

// newID scatters serial numbers, so that the order of ids says nothing about the order of creation.
func newID(prefix string, serial int) string {
	const scatter = 0x9E3779B97F4A7C15
	digits := fmt.Sprintf("%017x", uint64(serial)*scatter) //nolint:gosec // Serial numbers are positive.
	if prefix != strings.ToLower(prefix) {
		digits = strings.ToUpper(digits)
	}
	return prefix + digits
}

func convert[From, To any](items []From, one func(From) To) []To {
	if len(items) == 0 {
		return nil
	}
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = one(item)
	}
	return converted
}

func where[T any](items []T, wanted func(T) bool) (kept []T) {
	for _, item := range items {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// optional is nil for the zero value, as an omitted field is in the SDK.
func optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
