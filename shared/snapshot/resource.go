package snapshot

import (
	"time"

	"github.com/clustersweep/clustersweep/shared/finding"
)

// Kind is a type of resource.
type Kind string

// The kinds. Those that a dead cluster can leave have the finding code orphan/KIND.
const (
	KindProfile      Kind = "instance-profile"
	KindRole         Kind = "role"
	KindGroup        Kind = "security-group"
	KindTemplate     Kind = "launch-template"
	KindVolume       Kind = "volume"
	KindSnapshot     Kind = "snapshot"
	KindLoadBalancer Kind = "load-balancer"
	KindTargetGroup  Kind = "target-group"
	KindElasticIP    Kind = "elastic-ip"
	KindNATGateway   Kind = "nat-gateway"
	KindInterface    Kind = "network-interface"
	KindVPC          Kind = "vpc"
	KindHostedZone   Kind = "hosted-zone"
	KindBucket       Kind = "bucket"
	KindUser         Kind = "user"
	KindProvider     Kind = "oidc-provider"

	KindInstance     Kind = "instance"
	KindScalingGroup Kind = "scaling-group"
	KindFleet        Kind = "fleet"
	KindSpotRequest  Kind = "spot-request"
	KindLaunchConfig Kind = "launch-configuration"
	KindControlPlane Kind = "eks-cluster"
	KindNodeGroup    Kind = "eks-node-group"
	KindPeer         Kind = "peered-vpc"
	KindCluster      Kind = "cluster"
)

// Tags are a resource's tags, by key.
type Tags map[string]string

// Resource is what every kind has in common.
type Resource struct {
	Kind Kind `json:"kind"`
	// ID is unique for all time, so it tells a resource from a later namesake.
	ID     string `json:"id"`
	Name   string `json:"name,omitempty"`
	Region string `json:"region,omitempty"`
	// Path is the IAM path.
	Path string `json:"path,omitempty"`
	Tags Tags   `json:"tags,omitempty"`
	// Created is zero for kinds that carry no date.
	Created time.Time `json:"created,omitzero"`
	// Managed is set when EC2 says that an AWS service operates it.
	Managed bool `json:"managed,omitempty"`
}

func (r *Resource) common() *Resource { return r }

// Subject is the resource as findings name it.
func (r *Resource) Subject() finding.Resource {
	return finding.Resource{Type: string(r.Kind), ID: r.ID, Name: r.Name}
}

// Describe names the resource in a sentence.
func (r *Resource) Describe() string {
	text := string(r.Kind) + " " + r.Subject().Label()
	if r.Region == "" {
		return text
	}
	if r.Name != "" && r.Name != r.ID {
		text += " (" + r.ID + ")"
	}
	return text + " in " + r.Region
}

// Uses are the references that one resource holds to others.
type Uses struct {
	// Profiles and Roles are names; Groups and Templates are ids or names.
	Profiles  []string `json:"profiles,omitempty"`
	Roles     []string `json:"roles,omitempty"`
	Groups    []string `json:"groups,omitempty"`
	Templates []string `json:"templates,omitempty"`
}

// Leftover is a resource of a kind that is reported and never removed.
type Leftover struct {
	Resource
	// Groups are the security groups that a load balancer uses.
	Groups []string `json:"groups,omitempty"`
	// Policies are an IAM user's.
	Policies PolicyNames `json:"policies,omitzero"`
	// AttachedTo is the id of whatever still uses it.
	AttachedTo string `json:"attachedTo,omitempty"`
}
