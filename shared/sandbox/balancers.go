package sandbox

import (
	"slices"

	classic "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	classictypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/clustersweep/clustersweep/shared/snapshot"
)

const mostBalancersPerCall = 20

var balancerLimits = limits{1, 400, 400, "ValidationError"}

// balancersAsked finds the subjects of DescribeTags, which fails wholly if one is missing.
func balancersAsked(all []*Resource, asked []string, key func(*Resource) string) ([]*Resource, error) {
	if len(asked) == 0 || len(asked) > mostBalancersPerCall {
		return nil, Error("ValidationError", "DescribeTags takes 1 to %d resources", mostBalancersPerCall)
	}
	found := where(all, func(r *Resource) bool { return slices.Contains(asked, key(r)) })
	if len(found) < len(asked) {
		return nil, Error("LoadBalancerNotFound", "One or more load balancers not found")
	}
	return found, nil
}

func describeClassicBalancers(v view, in *classic.DescribeLoadBalancersInput) (*classic.DescribeLoadBalancersOutput, error) {
	found, next, err := page(v, v.all(KindClassicBalancer), in.Marker, in.PageSize, balancerLimits)
	balancers := convert(found, func(r *Resource) classictypes.LoadBalancerDescription {
		return classictypes.LoadBalancerDescription{LoadBalancerName: new(r.Name), CreatedTime: new(r.Created), SecurityGroups: r.groupIDs()}
	})
	return &classic.DescribeLoadBalancersOutput{NextMarker: next, LoadBalancerDescriptions: balancers}, err
}

func describeClassicTags(v view, in *classic.DescribeTagsInput) (*classic.DescribeTagsOutput, error) {
	found, err := balancersAsked(v.all(KindClassicBalancer), in.LoadBalancerNames, label)
	return &classic.DescribeTagsOutput{TagDescriptions: convert(found, func(r *Resource) classictypes.TagDescription {
		return classictypes.TagDescription{
			LoadBalancerName: new(r.Name),
			Tags:             tagList(r.Tags, func(key, value *string) classictypes.Tag { return classictypes.Tag{Key: key, Value: value} }),
		}
	})}, err
}

func describeBalancers(v view, in *elb.DescribeLoadBalancersInput) (*elb.DescribeLoadBalancersOutput, error) {
	found, next, err := page(v, v.all(snapshot.KindLoadBalancer), in.Marker, in.PageSize, balancerLimits)
	return &elb.DescribeLoadBalancersOutput{NextMarker: next, LoadBalancers: convert(found, func(r *Resource) types.LoadBalancer {
		return types.LoadBalancer{
			LoadBalancerName: new(r.Name), LoadBalancerArn: v.a.arnOf(r), CreatedTime: new(r.Created),
			Type: types.LoadBalancerTypeEnumNetwork, SecurityGroups: r.groupIDs(),
		}
	})}, err
}

func describeTargetGroups(v view, in *elb.DescribeTargetGroupsInput) (*elb.DescribeTargetGroupsOutput, error) {
	found, next, err := page(v, v.all(snapshot.KindTargetGroup), in.Marker, in.PageSize, balancerLimits)
	return &elb.DescribeTargetGroupsOutput{NextMarker: next, TargetGroups: convert(found, func(r *Resource) types.TargetGroup {
		return types.TargetGroup{
			TargetGroupName: new(r.Name), TargetGroupArn: v.a.arnOf(r), LoadBalancerArns: convert(r.Used(snapshot.KindLoadBalancer), v.a.ARN),
		}
	})}, err
}

func describeBalancerTags(v view, in *elb.DescribeTagsInput) (*elb.DescribeTagsOutput, error) {
	found, err := balancersAsked(slices.Concat(v.all(snapshot.KindLoadBalancer), v.all(snapshot.KindTargetGroup)), in.ResourceArns, v.a.ARN)
	return &elb.DescribeTagsOutput{TagDescriptions: convert(found, func(r *Resource) types.TagDescription {
		return types.TagDescription{
			ResourceArn: v.a.arnOf(r),
			Tags:        tagList(r.Tags, func(key, value *string) types.Tag { return types.Tag{Key: key, Value: value} }),
		}
	})}, err
}
