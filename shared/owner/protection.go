package owner

import (
	"maps"
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// guard is a reason, visible on the resource itself, never to change it.
type guard struct {
	reason  string
	applies func(r *snapshot.Resource) bool
}

var guards = []guard{
	{"it is tagged " + KeepTag, Kept},
	{"it is tagged shared", func(r *snapshot.Resource) bool {
		return slices.ContainsFunc(claims(r.Tags), func(c claim) bool { return c.shared })
	}},
	{"it belongs to a CloudFormation stack", taggedUnder("aws:cloudformation:")},
	{"it is its VPC's default group", func(r *snapshot.Resource) bool {
		return r.Kind == snapshot.KindGroup && r.Name == "default"
	}},
	{"AWS manages it", func(r *snapshot.Resource) bool {
		return r.Managed || strings.HasPrefix(r.Path, "/aws-service-role/") || strings.HasPrefix(r.Path, "/aws-reserved/") ||
			r.Kind == snapshot.KindProfile && strings.HasPrefix(strings.ToLower(r.Name), "eks")
	}},
	// Only AWS can write such tags, so undo could not put them back.
	{"AWS manages it", taggedUnder("aws:")},
	{"ROSA manages it", func(r *snapshot.Resource) bool {
		name := strings.ToLower(r.Name)
		return tagged("red-hat-managed")(r) || tagged("rosa_role_type")(r) ||
			strings.HasPrefix(name, "rosa-service-managed-") || strings.Contains(name, "-hcp-rosa-") ||
			r.Kind == snapshot.KindRole && strings.HasPrefix(name, "managedopenshift-")
	}},
	{"clusterawsadm manages it", func(r *snapshot.Resource) bool {
		return strings.Contains(strings.ToLower(r.Name), ".cluster-api-provider-aws.sigs.k8s.io")
	}},
}

// Guarded says why a resource must never be changed, whoever owns it, or is empty.
func Guarded(r *snapshot.Resource) string {
	for _, g := range guards {
		if g.applies(r) {
			return g.reason
		}
	}
	return ""
}

// Kept reports whether a person tagged the resource to be left alone.
func Kept(r *snapshot.Resource) bool { return tagged(KeepTag)(r) }

func tagged(key string) func(*snapshot.Resource) bool {
	return withKey(func(k string) bool { return strings.EqualFold(strings.TrimSpace(k), key) })
}

func taggedUnder(prefix string) func(*snapshot.Resource) bool {
	return withKey(func(k string) bool { return strings.HasPrefix(k, prefix) })
}

func withKey(matches func(key string) bool) func(*snapshot.Resource) bool {
	return func(r *snapshot.Resource) bool {
		for key := range r.Tags {
			if matches(key) {
				return true
			}
		}
		return false
	}
}

const ccoctlPrefix = "openshift.io/cloud-credential-operator/"

// Mark is a trace of a cluster that is too weak to give ownership, and so only ever reports.
type Mark struct {
	// Tag is the tag's key, and Name what it calls the cluster.
	Tag, Name string
}

// Ccoctl reports whether ccoctl left the mark.
func (m Mark) Ccoctl() bool { return strings.HasPrefix(m.Tag, ccoctlPrefix) }

// MarkOf finds a resource's mark.
func MarkOf(tags snapshot.Tags) (Mark, bool) {
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		if name, found := strings.CutPrefix(key, ccoctlPrefix); found {
			return Mark{key, name}, true
		}
		if key == "openshiftClusterID" || key == "rosa_cluster_id" {
			return Mark{key, tags[key]}, true
		}
	}
	return Mark{}, false
}
