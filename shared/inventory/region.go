package inventory

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/exposure"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/sorted"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

const ec2PageSize = 1000

// regional reads one region.
type regional struct {
	*reading
	region *snapshot.Region
}

// listing is one source and the way to read it.
type listing struct {
	source snapshot.Source
	read   func(context.Context) error
}

func (r *reading) in(region *snapshot.Region) *regional { return &regional{r, region} }

func (r *regional) ec2() *ec2.Client {
	return cloud.Client(r.account, r.region.Name, ec2.NewFromConfig)
}

func (r *regional) list(ctx context.Context, listings ...listing) {
	forEach(listings, len(listings), func(l listing) {
		r.slots <- struct{}{}
		defer func() { <-r.slots }()
		r.gap(r.region.Name, l.source, "", l.read(ctx))
	})
}

// lifeListings read what runs machines, or can start them.
func (r *regional) lifeListings() []listing {
	return []listing{
		{snapshot.Instances, r.allInstances},
		{snapshot.ScalingGroups, r.scalingGroups},
		{snapshot.Fleets, r.fleets},
		{snapshot.SpotFleets, r.spotFleets},
		{snapshot.SpotRequests, r.spotRequests},
		{snapshot.ControlPlanes, r.controlPlanes},
	}
}

func (r *reading) readLife(ctx context.Context, region *regional) {
	var rules []snapshot.Rule
	region.list(ctx, append(region.lifeListings(),
		listing{snapshot.Templates, region.templates},
		listing{snapshot.Groups, func(ctx context.Context) (err error) {
			region.region.Groups, err = listGroups(ctx, r.account, region.region.Name)
			return err
		}},
		listing{snapshot.Rules, func(ctx context.Context) (err error) {
			rules, err = listRules(ctx, r.account, region.region.Name)
			return err
		}},
	)...)
	attachRules(region.region.Groups, rules)
}

// readDetails reads what the region's rules depend on and, if a cluster is suspected, whatever could hold its resources.
func (r *regional) readDetails(ctx context.Context, life verdict.Life, suspected bool) {
	listings := r.ruleListings()
	if !r.postponesBulk() {
		listings = append(listings, r.stackListings(suspected)...)
	}
	if suspected {
		listings = append(listings, listing{snapshot.LaunchConfigs, r.launchConfigurations})
	}
	if doubted := r.doubtedGroups(life); len(doubted) > 0 {
		listings = append(listings,
			listing{snapshot.GroupReferences, func(ctx context.Context) error { return r.groupReferences(ctx, doubted) }},
			listing{snapshot.Interfaces, func(ctx context.Context) error { return r.interfaces(ctx) }})
	} else if suspected && r.Previous == nil {
		listings = append(listings, listing{snapshot.Interfaces, func(ctx context.Context) error { return r.interfaces(ctx, ownedByAnyCluster()) }})
	}
	r.list(ctx, slices.Concat(listings, r.leftoverListings(suspected))...)
}

// stackListings reads the stacks if the region may hold something to change.
func (r *regional) stackListings(suspected bool) []listing {
	if suspected || r.mayBeOpen() {
		return []listing{{snapshot.Stacks, r.stackMembers}}
	}
	return nil
}

func (r *regional) mayBeOpen() bool {
	return slices.ContainsFunc(pointers(r.region.Groups), exposure.MayBeOpen)
}

func (r *regional) doubtedGroups(life verdict.Life) (ids []string) {
	for _, group := range r.region.Groups {
		if slices.ContainsFunc(owner.ByTags(group.Tags), func(id string) bool { return r.doubted(life, id) }) {
			ids = append(ids, group.ID)
		}
	}
	return ids
}

func (r *regional) allInstances(ctx context.Context) error { return r.instances(ctx) }

func (r *regional) instances(ctx context.Context, filters ...types.Filter) error {
	pages := ec2.NewDescribeInstancesPaginator(r.ec2(), &ec2.DescribeInstancesInput{
		Filters: filters, IncludeManagedResources: aws.Bool(true), MaxResults: aws.Int32(ec2PageSize),
	})
	return eachPage(ctx, pages, func(page *ec2.DescribeInstancesOutput) {
		for _, reservation := range page.Reservations {
			r.region.Instances = append(r.region.Instances, convert(reservation.Instances, r.instanceOf)...)
		}
	})
}

func (r *regional) instanceOf(i types.Instance) snapshot.Instance {
	instance := snapshot.Instance{Resource: ec2Resource(snapshot.KindInstance, r.region.Name, i.InstanceId, i.Tags, i.LaunchTime)}
	if i.State != nil {
		instance.State = string(i.State.Name)
	}
	if profile := i.IamInstanceProfile; profile != nil {
		instance.Uses.Profiles, instance.ProfileID = names(profile.Arn), aws.ToString(profile.Id)
	}
	for _, eni := range i.NetworkInterfaces {
		instance.GroupsByInterface = append(instance.GroupsByInterface, groupIDs(eni.Groups))
	}
	instance.Uses.Groups = sorted.Set(append(groupIDs(i.SecurityGroups), slices.Concat(instance.GroupsByInterface...)...))
	return instance
}

func (r *regional) interfaces(ctx context.Context, filters ...types.Filter) error {
	pages := ec2.NewDescribeNetworkInterfacesPaginator(r.ec2(), &ec2.DescribeNetworkInterfacesInput{
		Filters: filters, IncludeManagedResources: aws.Bool(true), MaxResults: aws.Int32(ec2PageSize),
	})
	return eachPage(ctx, pages, func(page *ec2.DescribeNetworkInterfacesOutput) {
		for _, found := range page.NetworkInterfaces {
			eni := snapshot.Interface{
				Resource:    ec2Resource(snapshot.KindInterface, r.region.Name, found.NetworkInterfaceId, found.TagSet, nil),
				Description: aws.ToString(found.Description), Groups: groupIDs(found.Groups),
				Loose: found.Status == types.NetworkInterfaceStatusAvailable,
			}
			if found.Attachment != nil {
				eni.Instance = aws.ToString(found.Attachment.InstanceId)
			}
			r.region.Interfaces = append(r.region.Interfaces, eni)
		}
	})
}

func groupIDs(groups []types.GroupIdentifier) []string {
	return convert(groups, func(g types.GroupIdentifier) string {
		return cmp.Or(aws.ToString(g.GroupId), aws.ToString(g.GroupName))
	})
}
