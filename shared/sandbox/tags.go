package sandbox

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"
)

const mostTags = 50

// Tags are a resource's tags. As an Option they are added to those it has.
type Tags map[string]string

func (t Tags) apply(r *Resource, _ time.Time) {
	if r.Tags == nil {
		r.Tags = Tags{}
	}
	maps.Copy(r.Tags, t)
}

// Owned is the Kubernetes tag of a cluster's own resource.
func Owned(cluster string) Tags { return Tags{"kubernetes.io/cluster/" + cluster: "owned"} }

// Shared is the Kubernetes tag of a resource that a cluster borrows.
func Shared(cluster string) Tags { return Tags{"kubernetes.io/cluster/" + cluster: "shared"} }

// CAPAOwned is Cluster API's tag of a cluster's own resource.
func CAPAOwned(cluster string) Tags {
	return Tags{"sigs.k8s.io/cluster-api-provider-aws/cluster/" + cluster: "owned"}
}

func (t Tags) keys() []string {
	if len(t) == 0 {
		return nil
	}
	return slices.Sorted(maps.Keys(t))
}

// tagList gives tags in the shape of one service.
func tagList[Tag any](t Tags, tag func(key, value *string) Tag) []Tag {
	return convert(t.keys(), func(key string) Tag { return tag(&key, new(t[key])) })
}

func (t Tags) ec2() []ec2types.Tag {
	return tagList(t, func(key, value *string) ec2types.Tag { return ec2types.Tag{Key: key, Value: value} })
}

func (t Tags) iam() []iamtypes.Tag {
	return tagList(t, func(key, value *string) iamtypes.Tag { return iamtypes.Tag{Key: key, Value: value} })
}

// accept adds a tag that a caller sent. code is the service's error for a bad one.
func (t Tags) accept(key, value *string, code string) error {
	name := aws.ToString(key)
	if strings.HasPrefix(strings.ToLower(name), "aws:") {
		return Error(code, "Tag keys starting with 'aws:' are reserved for internal use")
	}
	if _, twice := t[name]; twice || name == "" || len(t) == mostTags {
		return Error(code, "The tag key %q is empty, repeated or one too many", name)
	}
	t[name] = aws.ToString(value)
	return nil
}

func acceptIAMTags(sent []iamtypes.Tag) (Tags, error) {
	tags := Tags{}
	for _, tag := range sent {
		if err := tags.accept(tag.Key, tag.Value, "InvalidInput"); err != nil {
			return nil, err
		}
	}
	return tags, nil
}

func acceptEC2Tags(sent []ec2types.TagSpecification, resource ec2types.ResourceType) (Tags, error) {
	tags := Tags{}
	for _, specification := range sent {
		if specification.ResourceType != resource {
			return nil, Error("InvalidParameterValue", "'%s' is not a valid taggable resource type for this operation.", specification.ResourceType)
		}
		if len(specification.Tags) == 0 {
			return nil, Error("InvalidParameterValue", "Tag specification must have at least one tag")
		}
		for _, tag := range specification.Tags {
			if err := tags.accept(tag.Key, tag.Value, "InvalidParameterValue"); err != nil {
				return nil, err
			}
		}
	}
	return tags, nil
}
