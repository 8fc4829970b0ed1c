package assess

import (
	"fmt"
	"maps"
	"slices"

	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// warnings point out settings that match nothing, since a misspelt exclusion protects nothing.
func (j *judge) warnings() (warnings []string) {
	if !j.snapshot.Unfocused() || len(j.snapshot.Gaps) > 0 {
		return nil
	}
	check := func(setting string, patterns []string, matches func(pattern string) bool) {
		for _, pattern := range patterns {
			if !matches(pattern) {
				warnings = append(warnings, fmt.Sprintf("%s: %q matches nothing in account %s", setting, pattern, j.snapshot.Account))
			}
		}
	}
	check("exclude.clusters", j.settings.Exclude.Clusters, func(glob string) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(j.clusters)), func(id string) bool { return settings.Match(glob, id) })
	})
	check("exclude.resources", j.settings.Exclude.Resources, j.matchesSomeResource(namedBy))
	check("exclude.tags", j.settings.Exclude.Tags, j.matchesSomeResource(taggedBy))
	check("regions", j.settings.Regions, func(glob string) bool {
		return slices.ContainsFunc(j.snapshot.Regions, func(r *snapshot.Region) bool { return settings.Match(glob, r.Name) })
	})
	return warnings
}

func (j *judge) matchesSomeResource(matches func(string, *snapshot.Resource) bool) func(string) bool {
	return func(pattern string) bool {
		for r := range j.snapshot.Ownable() {
			if matches(pattern, r) {
				return true
			}
		}
		return false
	}
}
