package remedy

import (
	"fmt"
	"maps"
	"slices"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

const maxTags = 50

// restoredTags adds the tag by which an interrupted undo knows its own work from somebody's namesake.
func restoredTags(old snapshot.Resource) snapshot.Tags {
	tags := snapshot.Tags{}
	maps.Copy(tags, old.Tags)
	if _, replaces := tags[owner.RestoredTag]; replaces || len(tags) < maxTags {
		tags[owner.RestoredTag] = old.ID
	}
	return tags
}

// adopt accepts the resource that has old's name only if it is old itself, or undo's copy of it.
func (restored *Restored) adopt(old, existing snapshot.Resource) error {
	if existing.ID != old.ID && existing.Tags[owner.RestoredTag] != old.ID {
		return fmt.Errorf("somebody has since created another %s (%s), which was left as it is", old.Describe(), existing.ID)
	}
	if existing.ID != old.ID {
		restored.NewIDs[old.ID] = existing.ID
	}
	return nil
}

// adoptNamed is adopt for an IAM resource whose name is taken, though a read may not show it yet.
func (r *Remedy) adoptNamed(old snapshot.Resource, restored *Restored, read func() (snapshot.Resource, error)) error {
	return r.settling(cloud.IsNotFound, func() error {
		existing, err := read()
		if err != nil {
			return err
		}
		return restored.adopt(old, existing)
	})
}

func iamTags(tags snapshot.Tags) (list []iamtypes.Tag) {
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		list = append(list, iamtypes.Tag{Key: &key, Value: new(tags[key])})
	}
	return list
}

func ec2Tags(kind ec2types.ResourceType, tags snapshot.Tags) []ec2types.TagSpecification {
	if len(tags) == 0 {
		return nil
	}
	specification := ec2types.TagSpecification{ResourceType: kind}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		specification.Tags = append(specification.Tags, ec2types.Tag{Key: &key, Value: new(tags[key])})
	}
	return []ec2types.TagSpecification{specification}
}

// optional leaves a parameter out where it had no value.
func optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
