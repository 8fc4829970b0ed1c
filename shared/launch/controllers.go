package launch

import (
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/safetext"
)

// controller is a program that launches instances.
type controller struct {
	name string
	// marks occur in its user agent or its log lines, in lower case.
	marks []string
	// manifest is where a person sets its groups, under the key groupsKey.
	manifest, groupsKey string
}

const (
	clusterAPI  = "Cluster API"
	autoScaling = "Auto Scaling"
)

// The Machine API's user agent also says cluster-api, so it comes first.
var controllers = []controller{
	{
		name: "the Machine API", marks: []string{"openshift.io cluster-api-provider-aws", "openshift.io-cluster-api-provider-aws", "error launching instance", "machine-api"},
		manifest: "the MachineSet's providerSpec.value", groupsKey: "securityGroups",
	},
	{
		name: clusterAPI, marks: []string{"aws.cluster.x-k8s.io", "awsmachine", "failed to run instance"},
		manifest: "the spec of the AWSMachine or its template", groupsKey: "additionalSecurityGroups",
	},
	{
		name: "Karpenter", marks: []string{"karpenter", "nodeclaim", "with fleet error"},
		manifest: "the EC2NodeClass's spec", groupsKey: "securityGroupSelectorTerms",
	},
	{name: "the OpenShift installer", marks: []string{"openshift/4.x installer", "openshift-4.x-installer"}},
	{name: "kOps", marks: []string{"kops"}},
	{name: "Terraform", marks: []string{"terraform"}},
	{name: autoScaling, marks: []string{"autoscaling.amazonaws.com"}},
	{name: "EKS", marks: []string{"eks.amazonaws.com", "eks-nodegroup.amazonaws.com"}},
	{name: "the AWS CLI", marks: []string{"aws-cli/"}},
}

func controllerIn(text string) string {
	text = strings.ToLower(text)
	for _, c := range controllers {
		if containsAny(text, c.marks) {
			return c.name
		}
	}
	return ""
}

func containsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// setGroups says how to make a controller launch with these groups.
func setGroups(name string, ids []string) string {
	if len(ids) == 0 {
		ids = []string{"sg-..."}
	}
	for _, c := range controllers {
		if c.name == name && c.manifest != "" {
			return "in " + c.manifest + ", set " + safetext.Inline(c.groupsKey+": [{id: "+strings.Join(ids, "}, {id: ")+"}]")
		}
	}
	return "give the groups by id in the launch or its template: " + strings.Join(ids, ", ")
}
