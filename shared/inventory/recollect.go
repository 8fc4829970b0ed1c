package inventory

import (
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

// Recollect is what a snapshot lets later readings skip.
func Recollect(s *snapshot.Snapshot) snapshot.Recollection {
	known := snapshot.Recollection{ProfileNames: map[string][]string{}, RoleNames: map[string][]string{}, GroupOwners: map[string][]string{}}
	file := func(byCluster map[string][]string, name string, clusters []string) {
		for _, id := range clusters {
			if names := byCluster[verdict.Key(id)]; len(names) == 0 || names[len(names)-1] != name {
				byCluster[verdict.Key(id)] = append(names, name)
			}
		}
	}
	hints := newHints(s, nil)
	for _, profile := range pointers(s.Profiles) {
		file(known.ProfileNames, profile.Name, hints.of(profile))
		if !profile.TagsRead.IsZero() {
			known.Tagged = append(known.Tagged, *profile)
		}
	}
	for _, role := range s.Roles {
		file(known.RoleNames, role.Name, owner.ByTags(role.Tags))
	}
	for _, region := range s.Regions {
		for _, group := range region.Groups {
			if clusters := owner.ByTags(group.Tags); len(clusters) > 0 {
				known.GroupOwners[group.ID] = clusters
			}
		}
	}
	for _, leftover := range s.Leftovers {
		if leftover.Kind == snapshot.KindProvider && !leftover.Created.IsZero() {
			known.Providers = append(known.Providers, leftover)
		}
	}
	return known
}
