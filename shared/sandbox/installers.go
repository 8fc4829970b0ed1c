package sandbox

import "github.com/clustersweep/clustersweep/shared/snapshot"

const nodePolicy = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":["ec2:DescribeInstances"],"Resource":"*"}]}`

// OpenShift is the installer from 4.16 on: tagged profiles and roles, and Cluster API's groups.
func OpenShift(c *Cluster) (launch func()) {
	owned := Owned(c.ID)
	master := c.profile(c.ID+"-master-profile", c.role(c.ID+"-master-role", owned), owned)
	worker := c.profile(c.ID+"-worker-profile", c.role(c.ID+"-worker-role", owned), owned)
	control, node := c.meshedGroups(c.ID+"-controlplane", c.ID+"-node", CAPAOwned(c.ID))
	c.account.Ingress(c.group(c.ID+"-apiserver-lb", CAPAOwned(c.ID)), "tcp/6443", World, Described("Kubernetes API"))
	return func() {
		c.instance(owned, Using(master, control, node))
		c.instance(owned, Using(worker, node))
	}
}

// Terraform is the OpenShift installer before September 2023, which left its profiles untagged.
func Terraform(c *Cluster) (launch func()) {
	owned := Owned(c.ID)
	c.profile(c.ID+"-bootstrap-profile", c.role(c.ID+"-bootstrap-role", owned))
	master := c.profile(c.ID+"-master-profile", c.role(c.ID+"-master-role", owned))
	worker := c.profile(c.ID+"-worker-profile", c.role(c.ID+"-worker-role", owned))
	control, node := c.meshedGroups(c.ID+"-master-sg", c.ID+"-worker-sg", owned)
	return func() {
		c.instance(owned, Using(master, control))
		c.instance(owned, Using(worker, node))
	}
}

// UPI is OpenShift on a person's own CloudFormation stack. Its instances are tagged shared.
func UPI(c *Cluster) (launch func()) {
	profile := c.profile(c.ID+"-security-MasterInstanceProfile", c.role(c.ID+"-security-MasterIamRole"))
	group := c.group(c.ID + "-security-MasterSecurityGroup")
	c.Add(KindStack, c.ID+"-security", Using(c.Parts...))
	c.group("k8s-elb-"+c.ID, Owned(c.ID))
	return func() { c.instance(Shared(c.ID), Using(profile, group)) }
}

// HyperShift is a hosted cluster. Its control plane runs elsewhere, so it lives on with no instance here.
func HyperShift(c *Cluster) (launch func()) {
	marked := Tags{"hypershift.openshift.io/infra-id": c.ID}
	profile := c.profile(c.ID+"-worker", c.role(c.ID+"-worker-role", marked), marked)
	group := c.group(c.ID+"-default-sg", Owned(c.ID))
	c.account.Ingress(group, "tcp/10250", group.ID)
	return func() { c.instance(Owned(c.ID), Using(profile, group)) }
}

// CAPA is Cluster API's AWS provider. Its profiles belong to clusterawsadm, not to a cluster.
func CAPA(c *Cluster) (launch func()) {
	control, node := c.meshedGroups(c.ID+"-controlplane", c.ID+"-node", CAPAOwned(c.ID))
	return func() {
		c.instance(CAPAOwned(c.ID), Using(control))
		c.instance(CAPAOwned(c.ID), Using(node))
	}
}

// Kops launches through a scaling group, whose template has no user data here.
func Kops(c *Cluster) (launch func()) {
	tags := Owned(c.ID)
	tags["KubernetesCluster"] = c.ID
	profile := c.profile("nodes."+c.ID, c.role("nodes."+c.ID, tags), tags)
	_, node := c.meshedGroups("masters."+c.ID, "nodes."+c.ID, tags)
	template := c.Add(snapshot.KindTemplate, "nodes."+c.ID, tags, Using(profile, node))
	return func() {
		c.Add(snapshot.KindScalingGroup, "nodes."+c.ID, tags, Using(template))
		c.instance(tags, Using(profile, node))
	}
}

// EKS is a control plane with Karpenter and the load balancer controller. Nobody tags Karpenter's role.
func EKS(c *Cluster) (launch func()) {
	tags := Owned(c.ID)
	tags["eks:eks-cluster-name"] = c.ID
	group := c.group("eks-cluster-sg-"+c.ID+"-1", Owned(c.ID), Tags{"aws:eks:cluster-name": c.ID})
	c.account.Ingress(group, "all", group.ID)
	traffic := c.group("k8s-traffic-"+c.ID, Tags{"elbv2.k8s.aws/cluster": c.ID})
	c.account.Ingress(group, "tcp/8080", traffic.ID, Described("elbv2.k8s.aws/targetGroupBinding=shared"))
	profile := c.profile(c.ID+"_1528547157", c.role("KarpenterNodeRole-"+c.ID), tags, Path("/karpenter/"+group.Region+"/"+c.ID+"/3f1c/"))
	return func() {
		c.Add(snapshot.KindControlPlane, c.ID, Using(group))
		c.instance(tags, Using(profile, group))
	}
}

func (c *Cluster) role(name string, options ...Option) *Resource {
	return c.Add(snapshot.KindRole, name, with(options, Inline("node", nodePolicy))...)
}

func (c *Cluster) profile(name string, role *Resource, options ...Option) *Resource {
	return c.Add(snapshot.KindProfile, name, with(options, Using(role))...)
}

func (c *Cluster) group(name string, options ...Option) *Resource {
	return c.Add(snapshot.KindGroup, name, with(options, Described(name))...)
}

func (c *Cluster) instance(options ...Option) { c.Add(snapshot.KindInstance, "", options...) }

// meshedGroups refer to each other, and the first to itself.
func (c *Cluster) meshedGroups(controlName, nodeName string, tags Tags) (control, node *Resource) {
	control, node = c.group(controlName, tags), c.group(nodeName, tags)
	c.account.Ingress(control, "tcp/2379-2380", control.ID, Described("etcd"))
	c.account.Ingress(control, "tcp/6443", node.ID, Described("Kubernetes API"))
	c.account.Ingress(node, "tcp/10250", control.ID, Described("Kubelet API"))
	return control, node
}
