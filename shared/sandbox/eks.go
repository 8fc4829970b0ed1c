package sandbox

import (
	"cmp"
	"maps"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/clustersweep/clustersweep/shared/snapshot"
)

var eksLimits = limits{1, 100, 100, "InvalidParameterException"}

func (v view) eksCluster(name *string) (*Resource, error) {
	if cluster := v.named(snapshot.KindControlPlane, *name); cluster != nil {
		return cluster, nil
	}
	return nil, &types.ResourceNotFoundException{Message: new("No cluster found for name: " + *name + ".")}
}

func (v view) nodeGroups(clusterName *string) ([]*Resource, error) {
	cluster, err := v.eksCluster(clusterName)
	if err != nil {
		return nil, err
	}
	return where(v.all(snapshot.KindNodeGroup), func(r *Resource) bool { return r.uses(cluster) }), nil
}

func listClusters(v view, in *eks.ListClustersInput) (*eks.ListClustersOutput, error) {
	found, next, err := page(v, v.all(snapshot.KindControlPlane), in.NextToken, in.MaxResults, eksLimits)
	return &eks.ListClustersOutput{NextToken: next, Clusters: convert(found, label)}, err
}

// describeCluster gives a second role to the nodes of Auto Mode.
func describeCluster(v view, in *eks.DescribeClusterInput) (*eks.DescribeClusterOutput, error) {
	r, err := v.eksCluster(in.Name)
	if err != nil {
		return nil, err
	}
	cluster := &types.Cluster{
		Name: new(r.Name), Arn: v.a.arnOf(r), CreatedAt: new(r.Created), Tags: maps.Clone(r.Tags), Status: types.ClusterStatus(cmp.Or(r.State, "ACTIVE")),
		RoleArn: v.a.arnOf(r.first(snapshot.KindRole)), CertificateAuthority: &types.Certificate{Data: base64Of(r.CA)},
		ResourcesVpcConfig: &types.VpcConfigResponse{VpcId: optional(r.VPC())},
	}
	if groups := r.groupIDs(); len(groups) > 0 {
		cluster.ResourcesVpcConfig.ClusterSecurityGroupId, cluster.ResourcesVpcConfig.SecurityGroupIds = &groups[0], groups[1:]
	}
	if roles := r.Used(snapshot.KindRole); len(roles) > 1 {
		cluster.ComputeConfig = &types.ComputeConfigResponse{Enabled: new(true), NodeRoleArn: v.a.arnOf(roles[1])}
	}
	return &eks.DescribeClusterOutput{Cluster: cluster}, nil
}

func listNodegroups(v view, in *eks.ListNodegroupsInput) (*eks.ListNodegroupsOutput, error) {
	groups, err := v.nodeGroups(in.ClusterName)
	if err != nil {
		return nil, err
	}
	found, next, err := page(v, groups, in.NextToken, in.MaxResults, eksLimits)
	return &eks.ListNodegroupsOutput{NextToken: next, Nodegroups: convert(found, label)}, err
}

func describeNodegroup(v view, in *eks.DescribeNodegroupInput) (*eks.DescribeNodegroupOutput, error) {
	groups, err := v.nodeGroups(in.ClusterName)
	if err != nil {
		return nil, err
	}
	if groups = where(groups, func(r *Resource) bool { return r.Name == *in.NodegroupName }); len(groups) == 0 {
		return nil, &types.ResourceNotFoundException{Message: new("No node group found for name: " + *in.NodegroupName + ".")}
	}
	r := groups[0]
	group := &types.Nodegroup{
		NodegroupName: new(r.Name), NodegroupArn: v.a.arnOf(r), ClusterName: in.ClusterName, CreatedAt: new(r.Created), Tags: maps.Clone(r.Tags),
		Status: types.NodegroupStatus(cmp.Or(r.State, "ACTIVE")), NodeRole: v.a.arnOf(r.first(snapshot.KindRole)),
	}
	if t := r.first(snapshot.KindTemplate); t != nil {
		group.LaunchTemplate = &types.LaunchTemplateSpecification{
			Id: new(t.ID), Name: new(t.Name), Version: new(strconv.FormatInt(t.latestVersion().Number, 10)),
		}
	}
	if ids := r.groupIDs(); len(ids) > 0 {
		group.RemoteAccess = &types.RemoteAccessConfig{SourceSecurityGroups: ids}
	}
	return &eks.DescribeNodegroupOutput{Nodegroup: group}, nil
}
