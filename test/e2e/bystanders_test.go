//go:build e2e

package e2e

import (
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/route53"
)

// addBystanders gives the account one of each thing that a sweep reads further only if it finds any.
func (a *account) addBystanders() {
	role := a.findRole(a.role("eks")).Arn
	clusters := eks.NewFromConfig(a.regional)
	must(clusters.CreateCluster(a.ctx, &eks.CreateClusterInput{
		Name: new("shop"), RoleArn: role, ResourcesVpcConfig: &ekstypes.VpcConfigRequest{SubnetIds: []string{a.subnet}},
	}))
	must(clusters.CreateNodegroup(a.ctx, &eks.CreateNodegroupInput{
		ClusterName: new("shop"), NodegroupName: new("nodes"), NodeRole: role, Subnets: []string{a.subnet},
	}))
	must(a.iam.CreateOpenIDConnectProvider(a.ctx, &iam.CreateOpenIDConnectProviderInput{Url: new("https://oidc.example.com/shop")}))
	must(elb.NewFromConfig(a.regional).CreateLoadBalancer(a.ctx, &elb.CreateLoadBalancerInput{
		LoadBalancerName: new("shop"), Subnets: []string{a.subnet},
		Listeners: []elbtypes.Listener{{Protocol: new("TCP"), LoadBalancerPort: 443, InstancePort: new(int32(443))}},
	}))
	for i := range 11 { // Ten are read in one call, and the last alone.
		name := fmt.Sprintf("shop-%d.example.com", i)
		must(route53.NewFromConfig(a.config).CreateHostedZone(a.ctx, &route53.CreateHostedZoneInput{Name: &name, CallerReference: &name}))
	}
	must(cloudformation.NewFromConfig(a.regional).CreateStack(a.ctx, &cloudformation.CreateStackInput{
		StackName: new("orders"), TemplateBody: new(`{"Resources": {"Orders": {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": "orders"}}}}`),
	}))
	a.bucket("shop")

	otherVPC := must(a.ec2.CreateVpc(a.ctx, &ec2.CreateVpcInput{CidrBlock: new("10.1.0.0/16")})).Vpc.VpcId
	peered := must(a.ec2.CreateSecurityGroup(a.ctx, &ec2.CreateSecurityGroupInput{GroupName: new("peered"), Description: new("peered"), VpcId: otherVPC}))
	a.allow(a.group("shop", "nodes"), port(443, peer(*peered.GroupId)))
}

func (a *account) office() ec2types.IpPermission {
	list := must(a.ec2.CreateManagedPrefixList(a.ctx, &ec2.CreateManagedPrefixListInput{
		PrefixListName: new("office"), AddressFamily: new("IPv4"), MaxEntries: new(int32(1)),
		Entries: []ec2types.AddPrefixListEntry{{Cidr: new("192.0.2.0/24")}},
	}))
	return ec2types.IpPermission{PrefixListIds: []ec2types.PrefixListId{{PrefixListId: list.PrefixList.PrefixListId}}}
}
