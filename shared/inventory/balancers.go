package inventory

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// DescribeTags takes this many resources.
const balancerTagBatch = 20

func (r *regional) elbv2() *elbv2.Client {
	return cloud.Client(r.account, r.region.Name, elbv2.NewFromConfig)
}

func (r *regional) loadBalancers(ctx context.Context) error {
	var classicErr, modernErr error
	together(func() { classicErr = r.classicBalancers(ctx) }, func() { modernErr = r.modernBalancers(ctx) })
	r.region.LoadBalancersRead = classicErr == nil && modernErr == nil
	return cmp.Or(classicErr, modernErr)
}

func (r *regional) balancerPart(kind snapshot.Kind, id, name *string) snapshot.Leftover {
	return snapshot.Leftover{Resource: snapshot.Resource{Kind: kind, ID: aws.ToString(id), Name: aws.ToString(name), Region: r.region.Name}}
}

func (r *regional) classicBalancers(ctx context.Context) error {
	client := cloud.Client(r.account, r.region.Name, elb.NewFromConfig)
	var all []snapshot.Leftover
	err := eachPage(ctx, elb.NewDescribeLoadBalancersPaginator(client, &elb.DescribeLoadBalancersInput{}), func(page *elb.DescribeLoadBalancersOutput) {
		for _, found := range page.LoadBalancerDescriptions {
			// A classic load balancer has no id, and its name repeats across regions.
			balancer := r.balancerPart(snapshot.KindLoadBalancer, cmp.Or(found.DNSName, found.LoadBalancerName), found.LoadBalancerName)
			balancer.Created, balancer.Groups = aws.ToTime(found.CreatedTime), found.SecurityGroups
			all = append(all, balancer)
		}
	})
	return cmp.Or(err, r.addWithTags(ctx, all, func(l *snapshot.Leftover) string { return l.Name },
		func(ctx context.Context, names []string) (map[string]snapshot.Tags, error) {
			got, err := client.DescribeTags(ctx, &elb.DescribeTagsInput{LoadBalancerNames: names})
			if err != nil {
				return nil, err
			}
			tags := map[string]snapshot.Tags{}
			for _, found := range got.TagDescriptions {
				tags[aws.ToString(found.LoadBalancerName)] = tagsOf(found.Tags, func(t elbtypes.Tag) (*string, *string) { return t.Key, t.Value })
			}
			return tags, nil
		}))
}

func (r *regional) modernBalancers(ctx context.Context) error {
	var all []snapshot.Leftover
	err := eachPage(ctx, elbv2.NewDescribeLoadBalancersPaginator(r.elbv2(), &elbv2.DescribeLoadBalancersInput{}), func(page *elbv2.DescribeLoadBalancersOutput) {
		for _, found := range page.LoadBalancers {
			balancer := r.balancerPart(snapshot.KindLoadBalancer, found.LoadBalancerArn, found.LoadBalancerName)
			balancer.Created, balancer.Groups = aws.ToTime(found.CreatedTime), found.SecurityGroups
			all = append(all, balancer)
		}
	})
	return cmp.Or(err, r.addWithTags(ctx, all, leftoverID, r.modernTags))
}

func (r *regional) targetGroups(ctx context.Context) error {
	var all []snapshot.Leftover
	err := eachPage(ctx, elbv2.NewDescribeTargetGroupsPaginator(r.elbv2(), &elbv2.DescribeTargetGroupsInput{}), func(page *elbv2.DescribeTargetGroupsOutput) {
		for _, found := range page.TargetGroups {
			group := r.balancerPart(snapshot.KindTargetGroup, found.TargetGroupArn, found.TargetGroupName)
			group.AttachedTo = cmp.Or(found.LoadBalancerArns...)
			all = append(all, group)
		}
	})
	return cmp.Or(err, r.addWithTags(ctx, all, leftoverID, r.modernTags))
}

func leftoverID(l *snapshot.Leftover) string { return l.ID }

func (r *regional) modernTags(ctx context.Context, arns []string) (map[string]snapshot.Tags, error) {
	got, err := r.elbv2().DescribeTags(ctx, &elbv2.DescribeTagsInput{ResourceArns: arns})
	if err != nil {
		return nil, err
	}
	tags := map[string]snapshot.Tags{}
	for _, found := range got.TagDescriptions {
		tags[aws.ToString(found.ResourceArn)] = tagsOf(found.Tags, func(t elbv2types.Tag) (*string, *string) { return t.Key, t.Value })
	}
	return tags, nil
}

// tagReader gets the tags of several resources in one call, by the keys that it was given.
type tagReader func(ctx context.Context, keys []string) (map[string]snapshot.Tags, error)

func (r *regional) addWithTags(ctx context.Context, all []snapshot.Leftover, key func(*snapshot.Leftover) string, read tagReader) error {
	err := tryChunks(ctx, pointers(all), balancerTagBatch, func(ctx context.Context, chunk []*snapshot.Leftover) error {
		tags, err := read(ctx, convert(chunk, key))
		for _, leftover := range chunk {
			leftover.Tags = tags[key(leftover)]
		}
		// One that went since the listing fails its batch, whose others the next scan reports.
		return unlessNotFound(err)
	})
	add(r.reading, &r.region.Leftovers, all...)
	return err
}
