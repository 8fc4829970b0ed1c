package owner

import (
	"regexp"
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/sorted"
)

// The installer cuts a cluster's name to 21 characters and adds five from an alphabet without vowels.
const infraID = `[a-z0-9](?:[a-z0-9-]{0,19}[a-z0-9])?-[bcdfghjklmnpqrstvwxz2456789]{5}`

var (
	wholeInfraID     = regexp.MustCompile(`^` + infraID + `$`)
	installerProfile = regexp.MustCompile(`^(` + infraID + `)-(?:master|worker|bootstrap|edge)-profile$`)
)

// IsInfraID reports whether the id has the OpenShift installer's form, and so is never used twice.
func IsInfraID(id string) bool { return wholeInfraID.MatchString(id) }

// ByName is the cluster that owns a profile of this name and path even without tags, or empty.
func ByName(name, path string) string {
	if parts := strings.Split(path, "/"); len(parts) > 4 && parts[1] == "karpenter" {
		return parts[3]
	}
	if name = strings.ToLower(name); strings.HasSuffix(name, "-profile") {
		if match := installerProfile.FindStringSubmatch(name); match != nil {
			return match[1]
		}
	}
	return ""
}

// Of lists a resource's owners. Where a profile's name and tags disagree, both count, so both must be dead.
func Of(r *snapshot.Resource) []string {
	owners := ByTags(r.Tags)
	if r.Kind != snapshot.KindProfile {
		return owners
	}
	named := ByName(r.Name, r.Path)
	if named == "" || slices.ContainsFunc(owners, func(id string) bool { return strings.EqualFold(id, named) }) {
		return owners
	}
	return sorted.Set(append(owners, named))
}

// naming is how one installer builds an IAM name around a cluster's id.
type naming struct{ prefix, suffix string }

var (
	profileNamings = []naming{
		{"", "-master-profile"}, {"", "-worker-profile"}, {"", "-bootstrap-profile"}, {"", "-edge-profile"}, // OpenShift
		{"", "-worker"},                                                          // HyperShift
		{"masters.", ""}, {"nodes.", ""}, {"bastions.", ""}, {"apiservers.", ""}, // kOps
	}
	roleNamings = []naming{
		{"", "-master-role"}, {"", "-worker-role"}, {"", "-bootstrap-role"}, {"", "-edge-role"},
		{"masters.", ""}, {"nodes.", ""}, {"bastions.", ""}, {"apiservers.", ""},
	}
	karpenterProfile = regexp.MustCompile(`^(.+)_[0-9]+$`)
)

// ProfileNames are the names that installers would give a cluster's profiles.
func ProfileNames(cluster string) []string { return namesFor(cluster, profileNamings) }

// RoleNames are the names that installers would give a cluster's roles.
func RoleNames(cluster string) []string { return namesFor(cluster, roleNamings) }

func namesFor(cluster string, namings []naming) []string {
	names := make([]string, len(namings))
	for i, n := range namings {
		names[i] = n.prefix + cluster + n.suffix
	}
	return names
}

// Suggested is the cluster that an IAM name or path hints at, or empty. A hint is a reason to look, never to change.
func Suggested(name, path string) string {
	if id := ByName(name, path); id != "" {
		return id
	}
	lower := strings.ToLower(name)
	for _, namings := range [][]naming{profileNamings, roleNamings} {
		for _, n := range namings {
			if len(name) > len(n.prefix)+len(n.suffix) && strings.HasPrefix(lower, n.prefix) && strings.HasSuffix(lower, n.suffix) {
				return lower[len(n.prefix) : len(lower)-len(n.suffix)]
			}
		}
	}
	if match := karpenterProfile.FindStringSubmatch(name); match != nil {
		return match[1]
	}
	for end := range lower {
		if lower[end] == '-' && IsInfraID(lower[:end]) {
			return lower[:end]
		}
	}
	return ""
}

// HostedBy lists the clusters that a resource marks as hosted.
func HostedBy(r *snapshot.Resource) (ids []string) {
	for key := range r.Tags {
		if strings.HasPrefix(key, hypershiftPrefix) {
			ids = Mentioned(r.Tags)
			break
		}
	}
	suffixes := map[snapshot.Kind]string{snapshot.KindProfile: "-worker", snapshot.KindGroup: "-default-sg"}
	if suffix, marks := suffixes[r.Kind]; marks {
		for _, name := range []string{r.Name, r.Tags["Name"]} {
			if id, named := strings.CutSuffix(strings.ToLower(name), suffix); named {
				ids = append(ids, id)
			}
		}
	}
	return ids
}
