package sandbox

import (
	"slices"

	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// Cluster is what one installer made, and can be taken through a cluster's life. It is not safe for concurrent use.
type Cluster struct {
	ID string
	// Parts are its resources as they were built, in that order.
	Parts []*Resource

	account *Account
	options []Option
	launch  func()
}

// Installer builds what comes before a cluster's machines, and returns the step that starts them.
type Installer func(*Cluster) (launch func())

// Begin starts an install: the cluster has its IAM resources and groups, and no sign of life.
// The options, such as Age, In or Tags, apply to every part.
func (a *Account) Begin(installer Installer, id string, options ...Option) *Cluster {
	c := &Cluster{ID: id, account: a, options: options}
	c.launch = installer(c)
	return c
}

// Install builds a running cluster.
func (a *Account) Install(installer Installer, id string, options ...Option) *Cluster {
	c := a.Begin(installer, id, options...)
	c.launch()
	return c
}

// Launch finishes an install that was begun, now.
func (c *Cluster) Launch() {
	c.options = append(slices.Clip(c.options), Age(0))
	c.launch()
}

// Add builds one more part.
func (c *Cluster) Add(kind snapshot.Kind, name string, options ...Option) *Resource {
	part := c.account.Add(kind, name, with(options, c.options...)...)
	c.Parts = append(c.Parts, part)
	return part
}

// Part is the part of that name, or nil.
func (c *Cluster) Part(name string) *Resource {
	if i := slices.IndexFunc(c.Parts, func(r *Resource) bool { return r.Name == name }); i >= 0 {
		return c.Parts[i]
	}
	return nil
}

// Remaining lists the current state of the parts that still exist: those of the given kinds, or else all.
func (c *Cluster) Remaining(kinds ...snapshot.Kind) []*Resource {
	return where(convert(c.Parts, c.account.Current), func(r *Resource) bool {
		return r != nil && (len(kinds) == 0 || slices.Contains(kinds, r.Kind))
	})
}

// Hibernate stops the cluster's instances.
func (c *Cluster) Hibernate() { c.setInstances("stopped") }

// Resume starts them again.
func (c *Cluster) Resume() { c.setInstances("") }

// ScaleToZero terminates the instances. Scaling groups and an EKS control plane stay.
func (c *Cluster) ScaleToZero() { c.setInstances(terminated) }

func (c *Cluster) setInstances(state string) {
	for _, instance := range c.Remaining(snapshot.KindInstance) {
		if instance.State != terminated {
			c.account.Change(instance, State(state))
		}
	}
}

// Terminate ends every sign of life and leaks all the rest.
func (c *Cluster) Terminate() {
	c.ScaleToZero()
	c.account.Remove(c.Remaining(snapshot.KindScalingGroup, snapshot.KindControlPlane, snapshot.KindNodeGroup,
		snapshot.KindFleet, snapshot.KindSpotRequest, KindSpotFleet)...)
}

// Destroy removes the cluster but for the leaked parts, which lose their references to what went.
func (c *Cluster) Destroy(leaked ...*Resource) {
	c.Terminate()
	kept := Resource{Uses: leaked}
	gone := Resource{Uses: where(c.Remaining(), func(r *Resource) bool { return r.Kind != snapshot.KindInstance && !kept.uses(r) })}
	c.account.Remove(gone.Uses...)
	namesGone := func(rule Rule) bool { return gone.uses(&Resource{ID: rule.Peer}) }
	for _, r := range c.account.All(snapshot.KindProfile, snapshot.KindGroup) {
		if slices.ContainsFunc(r.Uses, gone.uses) || slices.ContainsFunc(r.Rules, namesGone) {
			c.account.Change(r, Without(gone.Used(snapshot.KindRole)...), WithoutRules(namesGone))
		}
	}
}
