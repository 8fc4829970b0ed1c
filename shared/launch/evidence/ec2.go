package evidence

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/launch"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

const pageSize = 1000

func (r *Reader) ec2(region string) *ec2.Client {
	return cloud.Client(r.Account, region, ec2.NewFromConfig)
}

// filter is used in place of ids throughout, since one unknown id fails a whole call.
func filter(name string, values ...string) []types.Filter {
	return []types.Filter{{Name: &name, Values: values}}
}

func tagsOf(tags []types.Tag) snapshot.Tags {
	byKey := make(snapshot.Tags, len(tags))
	for _, tag := range tags {
		byKey[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return byKey
}

func (q *inquiry) scalingGroup(ctx context.Context) (err error) {
	name := q.failure.ScalingGroup
	q.facts.Cluster, err = remember(q.Reader, func() (string, error) {
		out, err := cloud.Client(q.Account, q.region, autoscaling.NewFromConfig).DescribeAutoScalingGroups(ctx,
			&autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{name}})
		if err != nil || len(out.AutoScalingGroups) == 0 {
			return "", err
		}
		tags := snapshot.Tags{}
		for _, tag := range out.AutoScalingGroups[0].Tags {
			tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
		return launch.ClusterOf(tags), nil
	}, "scaling group", q.region, name)
	return err
}

func (q *inquiry) subnet(ctx context.Context) (err error) {
	id := q.failure.Subnet
	if id == "" {
		return errNoSubject
	}
	q.facts.Subnet, err = remember(q.Reader, func() (found launch.Subnet, err error) {
		pages := ec2.NewDescribeSubnetsPaginator(q.ec2(q.region), &ec2.DescribeSubnetsInput{Filters: filter("subnet-id", id)})
		err = eachPage(ctx, pages, func(page *ec2.DescribeSubnetsOutput) {
			for _, s := range page.Subnets {
				found = launch.Subnet{
					VPC: aws.ToString(s.VpcId), Zone: aws.ToString(s.AvailabilityZone), CIDR: aws.ToString(s.CidrBlock),
					FreeAddresses: int(aws.ToInt32(s.AvailableIpAddressCount)),
				}
			}
		})
		return found, err
	}, "subnet", q.region, id)
	return err
}

// group is a security group with the clusters that its tags name.
type group struct {
	launch.Group
	clusters []string
}

// groups lists those that pass a filter or, if it has no value, all.
func (q *inquiry) groups(ctx context.Context, filterName, value string) ([]group, error) {
	return remember(q.Reader, func() (found []group, err error) {
		input := &ec2.DescribeSecurityGroupsInput{MaxResults: aws.Int32(pageSize)}
		if value != "" {
			input.Filters = filter(filterName, value)
		}
		pages := ec2.NewDescribeSecurityGroupsPaginator(q.ec2(q.region), input)
		err = eachPage(ctx, pages, func(page *ec2.DescribeSecurityGroupsOutput) {
			for _, g := range page.SecurityGroups {
				tags, name := tagsOf(g.Tags), aws.ToString(g.GroupName)
				if strings.HasPrefix(name, "terraform-") { // Older installers put the name in a tag only.
					name = cmp.Or(tags["Name"], name)
				}
				found = append(found, group{
					launch.Group{ID: aws.ToString(g.GroupId), Name: name, VPC: aws.ToString(g.VpcId), RestoredFrom: tags[owner.RestoredTag]},
					owner.Mentioned(tags),
				})
			}
		})
		slices.SortFunc(found, func(a, b group) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
		return found, err
	}, "groups", q.region, filterName, value)
}

// nearbyGroups are those of the subnet's VPC or, if that is unknown, all of the region.
func (q *inquiry) nearbyGroups(ctx context.Context) ([]group, error) {
	return q.groups(ctx, "vpc-id", q.facts.Subnet.VPC)
}

func (q *inquiry) clusterGroups(ctx context.Context) error {
	cluster := cmp.Or(q.failure.Cluster, q.facts.Cluster)
	if cluster == "" {
		return errNoSubject
	}
	nearby, err := q.nearbyGroups(ctx)
	for _, g := range nearby {
		if slices.Contains(g.clusters, cluster) {
			q.facts.ClusterGroups = append(q.facts.ClusterGroups, g.Group)
		}
	}
	// A log names no region, so finding nothing in the usual one says nothing.
	if err == nil && q.failure.Region == "" && len(q.facts.ClusterGroups) == 0 {
		return errNoSubject
	}
	return err
}

func (q *inquiry) requestedGroups(ctx context.Context) error {
	culprit := q.failure.Group
	refs := slices.DeleteFunc(append([]string{culprit}, q.failure.Groups...), func(ref string) bool { return ref == "" })
	if len(refs) == 0 {
		return errNoSubject
	}
	found, err := q.nearbyGroups(ctx)
	isCulprit := func(g group) bool { return g.ID == culprit || g.Name == culprit }
	if err == nil && culprit != "" && !slices.ContainsFunc(found, isCulprit) {
		by := "group-name"
		if launch.IsGroupID(culprit) {
			by = "group-id"
		}
		var elsewhere []group
		elsewhere, err = q.groups(ctx, by, culprit)
		found = slices.Concat(found, elsewhere)
	}
	for _, g := range found {
		if slices.Contains(refs, g.ID) || slices.Contains(refs, g.Name) || slices.Contains(refs, g.RestoredFrom) {
			q.facts.Groups = append(q.facts.Groups, g.Group)
		}
	}
	return err
}

func (q *inquiry) zones(ctx context.Context) (err error) {
	q.facts.ZoneTypes, err = remember(q.Reader, func() (map[string]string, error) {
		out, err := q.ec2(q.region).DescribeAvailabilityZones(ctx, &ec2.DescribeAvailabilityZonesInput{AllAvailabilityZones: aws.Bool(true)})
		if err != nil {
			return nil, err
		}
		zoneTypes := map[string]string{}
		for _, zone := range out.AvailabilityZones {
			zoneTypes[aws.ToString(zone.ZoneName)] = aws.ToString(zone.ZoneType)
		}
		return zoneTypes, nil
	}, "zones", q.region)
	return err
}

func (q *inquiry) offerings(ctx context.Context) (err error) {
	instanceType := q.failure.InstanceType
	if instanceType == "" {
		return errNoSubject
	}
	q.facts.Offerings, err = remember(q.Reader, func() (zones []string, err error) {
		pages := ec2.NewDescribeInstanceTypeOfferingsPaginator(q.ec2(q.region), &ec2.DescribeInstanceTypeOfferingsInput{
			LocationType: types.LocationTypeAvailabilityZone, Filters: filter("instance-type", instanceType),
		})
		err = eachPage(ctx, pages, func(page *ec2.DescribeInstanceTypeOfferingsOutput) {
			for _, offering := range page.InstanceTypeOfferings {
				zones = append(zones, aws.ToString(offering.Location))
			}
		})
		return zones, err
	}, "offerings", q.region, instanceType)
	return err
}

// Deaths lists the region's instances that ended at launch on a KMS key. EC2 shows them for about an hour.
func (r *Reader) Deaths(ctx context.Context, region string) ([]launch.Failure, error) {
	return remember(r, func() (failures []launch.Failure, err error) {
		pages := ec2.NewDescribeInstancesPaginator(r.ec2(region), &ec2.DescribeInstancesInput{
			Filters: filter("instance-state-name", "shutting-down", "terminated"), IncludeManagedResources: aws.Bool(true), MaxResults: aws.Int32(pageSize),
		})
		err = eachPage(ctx, pages, func(page *ec2.DescribeInstancesOutput) {
			for _, reservation := range page.Reservations {
				for i := range reservation.Instances {
					failures = append(failures, r.death(region, &reservation.Instances[i])...)
				}
			}
		})
		return failures, err
	}, "deaths", region)
}

func (r *Reader) death(region string, instance *types.Instance) []launch.Failure {
	if instance.StateReason == nil {
		return nil
	}
	id, tags := aws.ToString(instance.InstanceId), tagsOf(instance.Tags)
	return launch.FromDeath(launch.Failure{
		ID: id, Instance: id, Account: r.Account.ID, Region: region, Time: aws.ToTime(instance.LaunchTime),
		ErrorCode: aws.ToString(instance.StateReason.Code), Message: aws.ToString(instance.StateReason.Message),
		Cluster: launch.ClusterOf(tags), ScalingGroup: tags["aws:autoscaling:groupName"], InstanceType: string(instance.InstanceType),
	})
}

// Regions lists the account's enabled regions.
func (r *Reader) Regions(ctx context.Context) (names []string, err error) {
	out, err := r.ec2("").DescribeRegions(ctx, &ec2.DescribeRegionsInput{})
	if err != nil {
		return nil, err
	}
	for _, region := range out.Regions {
		names = append(names, aws.ToString(region.RegionName))
	}
	return names, nil
}
