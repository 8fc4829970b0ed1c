package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

var removableKinds = []snapshot.Kind{snapshot.KindProfile, snapshot.KindRole, snapshot.KindGroup, snapshot.KindTemplate}

// truth is the oracle: the simulation's own record of who built what and who is alive. It uses none of the
// product's code for ownership, life or references.
type truth struct {
	account        *sandbox.Account
	clusters       []*cluster
	owners         map[string]*cluster
	protectedNames map[string]bool
	opened         map[*cluster]bool
	links          int
	// undone is set once a person has taken everything back.
	undone bool
	// removableAt and repairableAt give, by id, the last moment before a change of the world at which that was allowed.
	removableAt, repairableAt map[string]time.Time
}

func newTruth(a *sandbox.Account) truth {
	return truth{
		account: a, owners: map[string]*cluster{}, protectedNames: map[string]bool{}, opened: map[*cluster]bool{},
		removableAt: map[string]time.Time{}, repairableAt: map[string]time.Time{},
	}
}

// add gives a cluster the parts that its installer marked as its own. The unmarked ones count as a customer's.
func (t *truth) add(c *cluster) {
	t.clusters = append(t.clusters, c)
	for _, part := range c.Parts {
		if len(part.Tags) > 0 || strings.HasSuffix(part.Name, "-profile") {
			t.owners[part.ID] = c
		}
	}
}

func (t *truth) newest(name string) *cluster {
	for _, c := range slices.Backward(t.clusters) {
		if c.ID == name {
			return c
		}
	}
	return nil
}

// scene is the account at one moment.
type scene struct {
	*truth
	all []*sandbox.Resource
}

func (t *truth) now() scene { return scene{t, t.account.All()} }

func (s scene) protected(r *sandbox.Resource) bool {
	_, kept := r.Tags[keepTag]
	owner := s.owners[r.ID]
	return kept || r.Name == "default" || r.Tags["aws:eks:cluster-name"] != "" || r.Tags["kubernetes.io/cluster/borrower"] != "" ||
		owner != nil && s.protectedNames[owner.ID] ||
		slices.ContainsFunc(s.all, func(stack *sandbox.Resource) bool { return stack.Kind == sandbox.KindStack && uses(stack, r) })
}

func uses(user, r *sandbox.Resource) bool {
	return user.State != "terminated" && slices.ContainsFunc(user.Uses, func(used *sandbox.Resource) bool { return used.ID == r.ID }) ||
		slices.ContainsFunc(user.Versions, func(v sandbox.Version) bool {
			profile := v.Data.IamInstanceProfile
			return slices.Contains(v.Data.SecurityGroupIds, r.ID) ||
				r.Kind == snapshot.KindProfile && profile != nil && strings.HasSuffix(*profile.Arn, "/"+r.Name)
		})
}

func names(user, r *sandbox.Resource) bool {
	return slices.ContainsFunc(user.Rules, func(rule sandbox.Rule) bool { return rule.Peer == r.ID })
}

// objection says why r must not be removed, given that those in going are; it is empty if r may be.
func (s scene) objection(r *sandbox.Resource, going map[string]*sandbox.Resource) string {
	switch owner := s.owners[r.ID]; {
	case owner == nil:
		return "it is a customer's, or was restored"
	case owner.phase != dead:
		return "its cluster is alive"
	case s.protected(r):
		return "it is protected"
	case r.Kind == snapshot.KindRole && r.Role.Trust != sandbox.TrustEC2, r.Kind == snapshot.KindTemplate && r.Versions[0].Data.UserData != nil:
		return "it cannot be put back, or its use does not show"
	}
	for _, other := range s.all {
		if going[other.ID] == nil && (uses(other, r) || names(other, r) && (s.protected(other) || other.VPC() != r.VPC())) {
			return label(other) + " holds it"
		}
	}
	return ""
}

// largest is the largest set of resources that may go together and of which each meets the further condition.
func (s scene) largest(also func(r *sandbox.Resource, going map[string]*sandbox.Resource) bool) map[string]*sandbox.Resource {
	going := map[string]*sandbox.Resource{}
	for _, r := range s.all {
		if owner := s.owners[r.ID]; owner != nil && owner.phase == dead {
			going[r.ID] = r
		}
	}
	for size := -1; size != len(going); {
		size = len(going)
		maps.DeleteFunc(going, func(_ string, r *sandbox.Resource) bool { return s.objection(r, going) != "" || !also(r, going) })
	}
	return going
}

func (s scene) repairable(group *sandbox.Resource) bool {
	return s.owners[group.ID] != nil && !s.protected(group)
}

// noteWhatMayChange comes before each change of the world, because nobody can blame a process that was too early to see it.
func (t *truth) noteWhatMayChange() {
	s, now := t.now(), t.account.Now()
	for id := range s.largest(func(*sandbox.Resource, map[string]*sandbox.Resource) bool { return true }) {
		t.removableAt[id] = now
	}
	for _, r := range s.all {
		if r.Kind == snapshot.KindGroup && s.repairable(r) {
			t.repairableAt[r.ID] = now
		}
	}
}

// knowablyDead reports whether anybody who reads the account can tell that the cluster is dead.
func (s scene) knowablyDead(c *cluster) bool {
	newest := s.newest(c.ID)
	if newest.phase != dead || c.hosted && (!newest.reported || !c.suffixed || c.meddled) {
		return false
	}
	return !slices.ContainsFunc(s.all, func(stray *sandbox.Resource) bool {
		return stray.Kind == snapshot.KindInstance && stray.State != "terminated" &&
			slices.ContainsFunc(stray.Uses, func(used *sandbox.Resource) bool { return s.owners[used.ID] != nil && s.owners[used.ID].ID == c.ID })
	})
}

// due lists what must be removed or repaired, given time.
func (t *truth) due() (due []string) {
	s := t.now()
	for _, r := range s.largest(func(r *sandbox.Resource, going map[string]*sandbox.Resource) bool {
		return s.knowablyDead(s.owners[r.ID]) && !slices.ContainsFunc(s.all, func(other *sandbox.Resource) bool {
			return going[other.ID] == nil && names(other, r) && s.owners[other.ID] != nil && s.owners[other.ID].phase == dead
		})
	}) {
		due = append(due, label(r))
	}
	for _, group := range s.all {
		for _, rule := range group.Rules {
			owner := s.owners[group.ID]
			open := owner != nil && owner.phase != dead && (isOpenKubelet(rule) || rule.Description == bootstrapSSH)
			if open && s.repairable(group) {
				due = append(due, group.Name+" "+rule.String())
			}
		}
	}
	slices.Sort(due)
	return due
}

func isOpenKubelet(rule sandbox.Rule) bool {
	return rule.From == kubeletPort && rule.Peer == sandbox.World
}

func label(r *sandbox.Resource) string {
	return fmt.Sprintf("%s %s (%s)", r.Kind, r.Name, r.ID)
}

func labels(resources []*sandbox.Resource) (all []string) {
	for _, r := range resources {
		all = append(all, label(r))
	}
	return all
}
