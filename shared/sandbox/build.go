package sandbox

import (
	"cmp"
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// Add builds a resource of any kind; most have a builder of their own. Builders make no call and check nothing.
// For a kind that EC2 does not name, such as a volume, the name only serves Find and Dump.
func (a *Account) Add(kind snapshot.Kind, name string, options ...Option) *Resource {
	a.org.Lock()
	defer a.org.Unlock()
	r := a.draft(kind, name, options)
	v := a.view(r.Region)
	switch kind {
	case snapshot.KindGroup:
		return v.insertGroup(r)
	case snapshot.KindTemplate:
		return v.insert(a.intoTemplate(r))
	case snapshot.KindVPC:
		v.insert(r)
		v.insertGroup(a.draft(snapshot.KindGroup, defaultName, []Option{Using(r), Described("default VPC security group")}))
		return r
	default:
		return v.insert(r)
	}
}

func (a *Account) draft(kind snapshot.Kind, name string, options []Option) *Resource {
	r := &Resource{Kind: kind, Name: name, Created: a.Now().Add(-Old)}
	if isIAM(kind) {
		r.Path = "/"
	}
	if kind == snapshot.KindRole {
		r.Role = RoleDetails{Trust: TrustEC2, MaxSessionSeconds: usualSessionSeconds}
	}
	for _, option := range options {
		option.apply(r, a.Now())
	}
	for _, used := range r.Uses {
		r.Region = cmp.Or(r.Region, used.Region)
	}
	r.Region = cmp.Or(r.Region, a.regions[0])
	inVPC := kind == snapshot.KindGroup || kind == snapshot.KindInstance || kind == snapshot.KindInterface
	if inVPC && r.VPC() == "" {
		vpc := a.view(r.Region).defaultVPC()
		if group := r.first(snapshot.KindGroup); group != nil {
			vpc = group.first(snapshot.KindVPC)
		}
		r.Uses = append(r.Uses, vpc)
	}
	return r
}

func with(options []Option, more ...Option) []Option { return slices.Concat(more, options) }

// Profile builds an instance profile. Using gives it a role.
func (a *Account) Profile(name string, options ...Option) *Resource {
	return a.Add(snapshot.KindProfile, name, options...)
}

// Role builds a role, which trusts EC2 unless Trusting says otherwise.
func (a *Account) Role(name string, options ...Option) *Resource {
	return a.Add(snapshot.KindRole, name, options...)
}

// Provider builds an OIDC provider.
func (a *Account) Provider(url string, options ...Option) *Resource {
	return a.Add(snapshot.KindProvider, strings.TrimPrefix(url, "https://"), options...)
}

// VPC builds a VPC with its default group. ranges are separated by spaces.
func (a *Account) VPC(name, ranges string, options ...Option) *Resource {
	return a.Add(snapshot.KindVPC, name, with(options, inRanges(ranges))...)
}

// PrefixList builds a managed prefix list that is just large enough for its ranges, separated by spaces.
func (a *Account) PrefixList(name, ranges string, options ...Option) *Resource {
	return a.Add(KindPrefixList, name, with(options, inRanges(ranges))...)
}

func inRanges(ranges string) Option {
	return Edit(func(r *Resource) { r.Ranges = strings.Fields(ranges) })
}

// Group builds a security group with EC2's default egress rule, in the default VPC unless it is Using another.
func (a *Account) Group(name string, options ...Option) *Resource {
	return a.Add(snapshot.KindGroup, name, with(options, Described(name))...)
}

// PeerReference makes a group of another account's peered VPC refer to the group.
func (a *Account) PeerReference(group *Resource) *Resource {
	return a.Add(snapshot.KindPeer, "", Using(group))
}

// Associate shares the group with another VPC.
func (a *Account) Associate(group, vpc *Resource) *Resource {
	return a.Add(KindAssociation, "", Using(group, vpc))
}

// Instance builds a running instance. Unless it is terminated, it has one interface with its groups.
func (a *Account) Instance(options ...Option) *Resource {
	return a.Add(snapshot.KindInstance, "", options...)
}

// Interface builds a network interface. It is available unless it is Using an instance or has the State in-use.
func (a *Account) Interface(options ...Option) *Resource {
	return a.Add(snapshot.KindInterface, "", options...)
}

// Template builds a launch template. Using and UserData fill its first version.
func (a *Account) Template(name string, options ...Option) *Resource {
	return a.Add(snapshot.KindTemplate, name, options...)
}

// ScalingGroup builds an Auto Scaling group of size zero, Using a template or a launch configuration.
func (a *Account) ScalingGroup(name string, options ...Option) *Resource {
	return a.Add(snapshot.KindScalingGroup, name, options...)
}

// EKSCluster builds an EKS control plane, Using roles and groups.
func (a *Account) EKSCluster(name string, options ...Option) *Resource {
	return a.Add(snapshot.KindControlPlane, name, options...)
}

// NodeGroup builds an EKS node group, Using a role, a template and groups.
func (a *Account) NodeGroup(cluster *Resource, name string, options ...Option) *Resource {
	return a.Add(snapshot.KindNodeGroup, name, with(options, Using(cluster))...)
}

// Stack builds a CloudFormation stack, whose members are what it is Using.
func (a *Account) Stack(name string, options ...Option) *Resource {
	return a.Add(KindStack, name, options...)
}

// Change edits a resource, as somebody else would. It returns the new state, or nil if the resource is gone.
func (a *Account) Change(r *Resource, options ...Option) *Resource {
	a.org.Lock()
	defer a.org.Unlock()
	return a.view(r.Region).update(r, func(edited *Resource) {
		for _, option := range options {
			option.apply(edited, a.Now())
		}
	})
}

// Remove deletes resources without asking what depends on them.
func (a *Account) Remove(resources ...*Resource) {
	a.org.Lock()
	defer a.org.Unlock()
	for _, r := range resources {
		a.view(r.Region).remove(r)
	}
}
