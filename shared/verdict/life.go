package verdict

import (
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// lifeSources must all be read before any cluster can be dead: they show life, or date a cluster's quiet.
var lifeSources = []snapshot.Source{
	snapshot.Regions, snapshot.Instances, snapshot.ScalingGroups, snapshot.Fleets, snapshot.SpotFleets,
	snapshot.SpotRequests, snapshot.ControlPlanes, snapshot.Templates, snapshot.Profiles, snapshot.Roles, snapshot.Groups,
}

// LifeGap finds a gap, in any region, that keeps every cluster from being judged dead.
func LifeGap(s *snapshot.Snapshot) (finding.Gap, bool) {
	return s.GapIn(snapshot.AnyRegion, lifeSources...)
}

// Sign is one sign of a cluster's life.
type Sign struct {
	// Cluster is the id as the sign spells it.
	Cluster  string
	Resource *snapshot.Resource
	// Instance is set when the sign is one.
	Instance *snapshot.Instance
	// Tagged is set when the resource names the cluster itself, rather than using something of it.
	Tagged bool
	// Ending is set when the resource is on its way out.
	Ending bool

	how string
}

func (s Sign) String() string {
	if s.Instance != nil {
		return s.Instance.State + " " + s.Resource.Describe() + " " + s.how
	}
	return s.Resource.Describe() + " " + s.how
}

// Life holds every sign of life in a snapshot, by the cluster's Key.
type Life map[string][]Sign

// Alive reports whether the cluster shows life.
func (l Life) Alive(id string) bool { return len(l[Key(id)]) > 0 }

// add keeps one sign per resource and cluster.
func (l Life) add(sign Sign, how string, clusters []string) {
	for _, id := range clusters {
		signs := l[Key(id)]
		if len(signs) == 0 || signs[len(signs)-1].Resource != sign.Resource {
			sign.Cluster, sign.how = id, how
			l[Key(id)] = append(signs, sign)
		}
	}
}

// FindLife collects the signs of life.
func FindLife(s *snapshot.Snapshot) Life {
	life := Life{}
	profiles := make(map[string]*snapshot.Resource, len(s.Profiles))
	for i := range s.Profiles {
		profiles[strings.ToLower(s.Profiles[i].Name)] = &s.Profiles[i].Resource
	}
	for _, region := range s.Regions {
		life.addInstances(region, profiles)
		life.addLaunchers(region)
	}
	return life
}

func (l Life) addInstances(region *snapshot.Region, profiles map[string]*snapshot.Resource) {
	groups := make(map[string]*snapshot.Group, len(region.Groups))
	for i := range region.Groups {
		groups[region.Groups[i].ID] = &region.Groups[i]
	}
	for i := range region.Instances {
		instance := &region.Instances[i]
		if instance.State == snapshot.Terminated {
			continue
		}
		sign := Sign{Resource: &instance.Resource, Instance: instance, Ending: instance.State == snapshot.ShuttingDown}
		tagged := sign
		tagged.Tagged = true
		l.add(tagged, "carries its tag", owner.Mentioned(instance.Tags))
		for _, name := range instance.Uses.Profiles {
			profile := profiles[strings.ToLower(name)]
			if profile == nil { // Deleted or unread, but its name still tells.
				profile = &snapshot.Resource{Kind: snapshot.KindProfile, Name: name}
			}
			l.add(sign, "uses its profile "+name, owner.Of(profile))
		}
		for _, id := range instance.Uses.Groups {
			if group := groups[id]; group != nil {
				l.add(sign, "uses its group "+group.Name, owner.ByTags(group.Tags))
			}
		}
	}
}

func (l Life) addLaunchers(region *snapshot.Region) {
	for i := range region.Launchers {
		launcher := &region.Launchers[i]
		if launcher.Kind == snapshot.KindLaunchConfig {
			continue
		}
		sign := Sign{Resource: &launcher.Resource, Tagged: true, Ending: launcher.Ending}
		if launcher.Kind == snapshot.KindControlPlane {
			l.add(sign, "has its name", []string{launcher.Name})
		}
		l.add(sign, "carries its tag", owner.Mentioned(launcher.Tags))
		for j := range region.Templates {
			template := &region.Templates[j]
			if slices.Contains(launcher.Uses.Templates, template.ID) || slices.Contains(launcher.Uses.Templates, template.Name) {
				l.add(sign, "launches instances with its tag", owner.Mentioned(template.InstanceTags))
			}
		}
	}
}
