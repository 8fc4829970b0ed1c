package handlers

import (
	"cmp"
	"context"
	"regexp"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/sorted"
)

const (
	ec2Source = "ec2.amazonaws.com"
	eksSource = "eks.amazonaws.com"
	// EC2 takes this many values in a filter. More instances than that add no cluster worth a second call.
	filterLimit = 200
)

var (
	// The AWS SDK's second version turns the slash and the space into dashes.
	destroyerAgent = regexp.MustCompile(`OpenShift[/-]4\.x[ -]Destroyer/`)
	eksctlStack    = regexp.MustCompile(`(?:^|:stack/)eksctl-([^/]+)-cluster(?:/|$)`)
)

// teardown is what one deletion says.
type teardown struct {
	// clusters may have lost something.
	clusters []string
	// destroys is the cluster that the call ends, if CloudTrail confirms that it was made.
	destroys string
}

// deletion holds the parameters of every call in the teardown pattern.
type deletion struct {
	Name, InstanceProfileName, RoleName, GroupID, StackName events.Text

	TagKeys      events.List[events.Text]
	InstancesSet events.List[struct{ InstanceID events.Text }]
}

func (d *Deps) readTeardown(ctx context.Context, account string, event events.Event) (seen teardown, err error) {
	var call deletion
	_, badRegion := settings.ParseRegion(event.Region)
	if err := cmp.Or(badRegion, event.DecodeRequest(&call)); err != nil {
		return seen, Undecodable(err)
	}
	switch {
	case event.Failed():
	case event.Name == "DeleteCluster" && event.Source == eksSource && call.Name != "":
		return teardown{clusters: []string{string(call.Name)}, destroys: string(call.Name)}, nil
	case event.Name == "DeleteStack":
		if match := eksctlStack.FindStringSubmatch(string(call.StackName)); match != nil {
			seen.clusters = match[1:]
		}
	case event.Name == "DeleteSecurityGroup":
		// Never a report: the destroyer empties its VPC of other clusters' groups too.
		seen.clusters, err = d.ownersOfGroup(ctx, account, string(call.GroupID))
	case event.Name == "DeleteInstanceProfile", event.Name == "DeleteRole":
		seen = byDestroyer(event, suggestedBy(string(cmp.Or(call.InstanceProfileName, call.RoleName)), ""))
	case event.Name == "UntagResources":
		tags := snapshot.Tags{}
		for _, key := range call.TagKeys {
			tags[string(key)] = ""
		}
		seen = byDestroyer(event, owner.Mentioned(tags))
	case event.Name == "TerminateInstances":
		seen.clusters, err = d.clustersOfInstances(ctx, account, event.Region, call)
		seen = byDestroyer(event, seen.clusters)
	}
	return seen, err
}

// byDestroyer takes a call of the installer's destroyer for a report when it can mean only one installed cluster.
func byDestroyer(event events.Event, clusters []string) teardown {
	seen := teardown{clusters: clusters}
	if len(clusters) == 1 && owner.IsInfraID(clusters[0]) && destroyerAgent.MatchString(event.UserAgent) {
		seen.destroys = clusters[0]
	}
	return seen
}

// ownersOfGroup asks the ledger, since a deleted group has no tags left to read.
// The last sweep's record comes first, because the sightings span 90 days.
func (d *Deps) ownersOfGroup(ctx context.Context, account, group string) ([]string, error) {
	swept, err := d.Access.Ledger.Recollections().Get(ctx, account)
	clusters := swept.Value.GroupOwners[group]
	if err != nil || len(clusters) > 0 {
		return clusters, err
	}
	rows, err := d.Access.Ledger.Sightings(account).List(ctx, "", "")
	for _, row := range rows {
		if _, owns := row.Value.Undated[group]; owns {
			clusters = append(clusters, row.Key)
		}
	}
	return clusters, err
}

// clustersOfInstances relies on terminated instances staying listed, with their tags, for a while.
func (d *Deps) clustersOfInstances(ctx context.Context, account, region string, call deletion) (clusters []string, err error) {
	filter := types.Filter{Name: new("instance-id")}
	for _, instance := range call.InstancesSet[:min(len(call.InstancesSet), filterLimit)] {
		filter.Values = append(filter.Values, string(instance.InstanceID))
	}
	if len(filter.Values) == 0 {
		return nil, nil
	}
	pages := ec2.NewDescribeInstancesPaginator(cloud.Client(d.Access.Reader(account), region, ec2.NewFromConfig),
		&ec2.DescribeInstancesInput{Filters: []types.Filter{filter}, IncludeManagedResources: new(true)})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, reservation := range page.Reservations {
			for _, instance := range reservation.Instances {
				tags := snapshot.Tags{}
				for _, tag := range instance.Tags {
					tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
				}
				clusters = append(clusters, owner.Mentioned(tags)...)
			}
		}
	}
	return sorted.Set(clusters), nil
}
