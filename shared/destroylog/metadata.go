package destroylog

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/clustersweep/clustersweep/shared/owner"
)

var otherPlatforms = []string{
	"alibabacloud", "azure", "baremetal", "gcp", "ibmcloud", "libvirt", "nutanix", "openstack", "ovirt", "powervc", "powervs", "vsphere",
}

func parseMetadata(data []byte) (Cluster, error) {
	var sections map[string]json.RawMessage
	var metadata struct {
		InfraID string
		AWS     *struct{ Identifier []map[string]string }
	}
	for _, view := range []any{&sections, &metadata} {
		if err := json.Unmarshal(data, view); err != nil {
			return Cluster{}, unreadable(err)
		}
	}
	if metadata.AWS == nil {
		for _, platform := range otherPlatforms {
			if section, has := sections[platform]; has && string(section) != "null" {
				return Cluster{}, fmt.Errorf("this is the metadata of a cluster on %s, not on AWS", platform)
			}
		}
		return Cluster{}, errors.New(`this is not the metadata.json of a cluster on AWS: it has no "aws" section`)
	}
	var named names
	named.add(strings.TrimSpace(metadata.InfraID))
	for _, filter := range metadata.AWS.Identifier {
		named.add(owner.ByTags(filter)...)
	}
	switch {
	case len(named) == 0:
		return Cluster{}, errors.New(`the metadata names no cluster: it has no "infraID"`)
	case len(named) > 1:
		return Cluster{}, several("the metadata", named)
	case !isClusterID(named[0]):
		return Cluster{}, fmt.Errorf("the metadata's infra id %.80q is not a cluster id", named[0])
	}
	return Cluster{ID: named[0]}, nil
}

func unreadable(err error) error {
	if mismatch, found := errors.AsType[*json.UnmarshalTypeError](err); found {
		return fmt.Errorf("not a valid metadata.json: unexpected %s for %q", mismatch.Value, mismatch.Field)
	}
	return fmt.Errorf("not a valid metadata.json: %w", err)
}
