package inventory

import (
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// tagsOf gathers tags, for which every service has a type of its own.
func tagsOf[Tag any](tags []Tag, pair func(Tag) (key, value *string)) snapshot.Tags {
	if len(tags) == 0 {
		return nil
	}
	all := make(snapshot.Tags, len(tags))
	for _, tag := range tags {
		key, value := pair(tag)
		all[aws.ToString(key)] = aws.ToString(value)
	}
	return all
}

func ec2Tags(tags []ec2types.Tag) snapshot.Tags {
	return tagsOf(tags, func(t ec2types.Tag) (*string, *string) { return t.Key, t.Value })
}

func iamTags(tags []iamtypes.Tag) snapshot.Tags {
	return tagsOf(tags, func(t iamtypes.Tag) (*string, *string) { return t.Key, t.Value })
}

func ec2Resource(kind snapshot.Kind, region string, id *string, tags []ec2types.Tag, created *time.Time) snapshot.Resource {
	all := ec2Tags(tags)
	return snapshot.Resource{Kind: kind, ID: aws.ToString(id), Name: all["Name"], Region: region, Tags: all, Created: aws.ToTime(created)}
}

func iamResource(kind snapshot.Kind, id, name, path *string, tags []iamtypes.Tag, created *time.Time) snapshot.Resource {
	return snapshot.Resource{
		Kind: kind, ID: aws.ToString(id), Name: aws.ToString(name), Path: aws.ToString(path), Tags: iamTags(tags), Created: aws.ToTime(created),
	}
}

// names drops what is absent, and cuts an ARN down to the name at its end.
func names(references ...*string) (all []string) {
	for _, reference := range references {
		text := aws.ToString(reference)
		if strings.HasPrefix(text, "arn:") {
			text = text[strings.LastIndex(text, "/")+1:]
		}
		if text != "" {
			all = append(all, text)
		}
	}
	return all
}

func filter(name string, values ...string) ec2types.Filter {
	return ec2types.Filter{Name: &name, Values: values}
}

func managed(operator *ec2types.OperatorResponse) bool {
	return operator != nil && aws.ToBool(operator.Managed)
}
