package inventory

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/prose"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

// hints tells which clusters a profile may belong to before its tags are read.
type hints struct {
	// known holds the clusters that other resources' tags, or the ledger, name.
	known map[string]bool
	roles map[string]*snapshot.Role
}

func newHints(s *snapshot.Snapshot, suspects []string) hints {
	h := hints{known: map[string]bool{}, roles: make(map[string]*snapshot.Role, len(s.Roles))}
	for _, id := range slices.Concat(suspects, s.Named()) {
		h.known[verdict.Key(id)] = true
	}
	for resource := range s.Ownable() {
		for _, id := range owner.Of(resource) {
			h.known[verdict.Key(id)] = true
		}
	}
	for i := range s.Roles {
		h.roles[s.Roles[i].Name] = &s.Roles[i]
	}
	return h
}

func (h hints) of(profile *snapshot.Profile) []string {
	clusters := slices.Concat(owner.Of(&profile.Resource), h.within(profile.Name), h.within(profile.Path))
	clusters = append(clusters, owner.Suggested(profile.Name, profile.Path))
	for _, name := range profile.Roles {
		if role := h.roles[name]; role != nil {
			clusters = append(clusters, owner.Mentioned(role.Tags)...)
		}
		clusters = append(clusters, owner.Suggested(name, ""))
	}
	return slices.DeleteFunc(clusters, func(id string) bool { return id == "" })
}

// within finds the known ids that stand in a name between separators.
func (h hints) within(name string) (found []string) {
	name = "/" + verdict.Key(name) + "/"
	var separators []int
	for i := range len(name) {
		if !strings.ContainsRune("-._/", rune(name[i])) {
			continue
		}
		for _, start := range separators {
			if id := name[start+1 : i]; h.known[id] {
				found = append(found, id)
			}
		}
		separators = append(separators, i)
	}
	return found
}

// wantingTags picks the profiles that suggest a cluster which is not known to be alive.
func (r *reading) wantingTags(life verdict.Life) (wanted []*snapshot.Profile) {
	hints := newHints(r.snapshot, r.Suspects)
	// An interrupted cleanup may have taken out the role that was a profile's only hint.
	remembered := map[string]bool{}
	for cluster, names := range r.Known.ProfileNames {
		for _, name := range names {
			remembered[name] = remembered[name] || r.doubted(life, cluster)
		}
	}
	for _, profile := range pointers(r.snapshot.Profiles) {
		if r.Deep || remembered[profile.Name] || strings.EqualFold(profile.Name, r.Explain) || profile.ID == r.Explain ||
			slices.ContainsFunc(hints.of(profile), func(id string) bool { return r.doubted(life, id) }) {
			wanted = append(wanted, profile)
		}
	}
	return wanted
}

// readProfilesInUse reads the tags of profiles that instances use, since any of them could show a suspect alive.
// A profile whose name is a live cluster's is taken to be that cluster's.
func (r *reading) readProfilesInUse(ctx context.Context, life verdict.Life) {
	inUse := map[string]string{}
	for _, region := range r.snapshot.Regions {
		for _, instance := range region.Instances {
			for _, name := range instance.Uses.Profiles {
				if instance.State != snapshot.Terminated && !life.Alive(owner.Suggested(name, "")) {
					inUse[strings.ToLower(name)] = name
				}
			}
		}
	}
	var listed []*snapshot.Profile
	for _, profile := range pointers(r.snapshot.Profiles) {
		if name := strings.ToLower(profile.Name); inUse[name] != "" {
			listed = append(listed, profile)
			delete(inUse, name)
		}
	}
	r.readTags(ctx, listed)
	if r.Scope.Cluster == "" {
		return
	}
	for _, known := range r.Known.Tagged {
		if name := strings.ToLower(known.Name); inUse[name] != "" && len(owner.Of(&known.Resource)) == 0 {
			delete(inUse, name)
		}
	}
	r.gap("", snapshot.Profiles, "", r.getProfiles(ctx, slices.Collect(maps.Values(inUse))))
}

// recallTags goes by unique id, so a namesake inherits nothing.
func (r *reading) recallTags() {
	known := make(map[string]snapshot.Profile, len(r.Known.Tagged))
	for _, profile := range r.Known.Tagged {
		known[profile.ID] = profile
	}
	for _, profile := range pointers(r.snapshot.Profiles) {
		if earlier, found := known[profile.ID]; found && profile.TagsRead.IsZero() {
			profile.Tags, profile.TagsRead = earlier.Tags, earlier.TagsRead
		}
	}
}

func (r *reading) readTags(ctx context.Context, profiles []*snapshot.Profile) {
	unread := slices.DeleteFunc(profiles, func(p *snapshot.Profile) bool { return !p.TagsRead.IsZero() })
	if len(unread) > 0 {
		r.Progress("Reading the tags of " + prose.Count(len(unread), "instance profile"))
	}
	forEach(unread, regionalReads, func(profile *snapshot.Profile) {
		var tags []types.Tag
		pages := iam.NewListInstanceProfileTagsPaginator(r.iam(), &iam.ListInstanceProfileTagsInput{InstanceProfileName: &profile.Name})
		err := eachPage(ctx, pages, func(page *iam.ListInstanceProfileTagsOutput) { tags = append(tags, page.Tags...) })
		if err == nil {
			profile.Tags, profile.TagsRead = iamTags(tags), r.snapshot.Taken
		}
		r.gap("", snapshot.ProfileTags, profile.Name, unlessNotFound(err))
	})
}
