// Package owner knows how each installer names and tags its resources.
package owner

import (
	"strings"

	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/sorted"
)

const (
	// KeepTag protects a resource, whatever its value.
	KeepTag = "clustersweep:keep"
	// RestoredTag holds the id of the resource that undo recreated this one from.
	RestoredTag = "clustersweep:restored-from"
	// KubernetesPrefix begins the tag key that the cloud provider looks for.
	KubernetesPrefix = "kubernetes.io/cluster/"

	// TagKeyPattern, as an EC2 tag-key filter, finds whatever an installer owns or marks there.
	TagKeyPattern = "*luster*"

	hypershiftPrefix = "hypershift.openshift.io/"
)

// clusterTag is one way in which a tag names a cluster.
type clusterTag struct {
	// key is followed by the cluster's id if it ends in a slash; otherwise the id is the value.
	key string
	// owns is false for a tag that can show life but never gives ownership.
	owns bool
}

var clusterTags = []clusterTag{
	{key: KubernetesPrefix, owns: true},
	{key: "sigs.k8s.io/cluster-api-provider-aws/cluster/", owns: true},
	{key: "KubernetesCluster", owns: true},
	{key: "elbv2.k8s.aws/cluster", owns: true},
	{key: hypershiftPrefix + "infra-id", owns: true},
	{key: "aws:eks:cluster-name"},
	{key: "eks:cluster-name"},
	{key: "eks:eks-cluster-name"},
	{key: "alpha.eksctl.io/cluster-name"},
}

// claim is what one tag says of one cluster.
type claim struct {
	cluster       string
	owned, shared bool
}

func claims(tags snapshot.Tags) (found []claim) {
	for key, value := range tags {
		for _, tag := range clusterTags {
			if !strings.HasSuffix(tag.key, "/") {
				if strings.EqualFold(key, tag.key) && value != "" {
					found = append(found, claim{cluster: value, owned: tag.owns})
				}
			} else if len(key) > len(tag.key) && strings.EqualFold(key[:len(tag.key)], tag.key) {
				shared := strings.EqualFold(strings.TrimSpace(value), "shared")
				found = append(found, claim{key[len(tag.key):], tag.owns && value == "owned", shared})
			}
		}
	}
	return found
}

func clustersWhere(tags snapshot.Tags, wanted func(claim) bool) (ids []string) {
	for _, c := range claims(tags) {
		if wanted(c) {
			ids = append(ids, c.cluster)
		}
	}
	return sorted.Set(ids)
}

// ByTags lists the clusters that own a resource with these tags.
func ByTags(tags snapshot.Tags) []string {
	return clustersWhere(tags, func(c claim) bool { return c.owned })
}

// Mentioned lists every cluster that the tags name, as owner or not.
func Mentioned(tags snapshot.Tags) []string {
	return clustersWhere(tags, func(claim) bool { return true })
}

// TagKeys are the keys under which instances carry the ids of these clusters.
func TagKeys(clusters []string) (keys []string) {
	for _, tag := range clusterTags {
		for _, id := range clusters {
			if strings.HasSuffix(tag.key, "/") {
				keys = append(keys, tag.key+id)
			}
		}
	}
	return keys
}
