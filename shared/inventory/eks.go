package inventory

import (
	"context"
	"encoding/base64"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

func (r *regional) eks() *eks.Client {
	return cloud.Client(r.account, r.region.Name, eks.NewFromConfig)
}

func (r *regional) controlPlanes(ctx context.Context) error {
	var clusters []string
	pages := eks.NewListClustersPaginator(r.eks(), &eks.ListClustersInput{})
	if err := eachPage(ctx, pages, func(page *eks.ListClustersOutput) { clusters = append(clusters, page.Clusters...) }); err != nil {
		return err
	}
	return tryEach(ctx, clusters, func(ctx context.Context, name string) error {
		described, err := r.eks().DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &name})
		if err != nil {
			return unlessNotFound(err)
		}
		add(r.reading, &r.region.Launchers, r.controlPlaneOf(described.Cluster))
		return unlessNotFound(r.nodeGroups(ctx, name))
	})
}

func (r *regional) controlPlaneOf(cluster *types.Cluster) snapshot.Launcher {
	plane := r.launcher(snapshot.KindControlPlane, cluster.Name, cluster.Tags)
	plane.Ending, plane.Uses.Roles = cluster.Status == types.ClusterStatusDeleting, names(cluster.RoleArn)
	if cluster.ComputeConfig != nil {
		plane.Uses.Roles = append(plane.Uses.Roles, names(cluster.ComputeConfig.NodeRoleArn)...)
	}
	if vpc := cluster.ResourcesVpcConfig; vpc != nil {
		plane.Uses.Groups = append(names(vpc.ClusterSecurityGroupId), vpc.SecurityGroupIds...)
	}
	if cluster.CertificateAuthority != nil {
		if pem, err := base64.StdEncoding.DecodeString(aws.ToString(cluster.CertificateAuthority.Data)); err == nil {
			plane.CA = string(pem)
		}
	}
	return plane
}

func (r *regional) nodeGroups(ctx context.Context, cluster string) error {
	var groups []string
	pages := eks.NewListNodegroupsPaginator(r.eks(), &eks.ListNodegroupsInput{ClusterName: &cluster})
	if err := eachPage(ctx, pages, func(page *eks.ListNodegroupsOutput) { groups = append(groups, page.Nodegroups...) }); err != nil {
		return err
	}
	return tryEach(ctx, groups, func(ctx context.Context, name string) error {
		described, err := r.eks().DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: &cluster, NodegroupName: &name})
		if err != nil {
			return unlessNotFound(err)
		}
		found := described.Nodegroup
		// The tag is the one that EKS gives the group's instances; it ties the group to its control plane.
		group := r.launcher(snapshot.KindNodeGroup, aws.String(cluster+"/"+name), snapshot.Tags{"eks:cluster-name": cluster})
		group.Ending, group.Uses.Roles = found.Status == types.NodegroupStatusDeleting, names(found.NodeRole)
		if found.RemoteAccess != nil {
			group.Uses.Groups = found.RemoteAccess.SourceSecurityGroups
		}
		if template := found.LaunchTemplate; template != nil {
			launchFrom(&group, template.Id, template.Name, template.Version)
		}
		add(r.reading, &r.region.Launchers, group)
		return nil
	})
}
