package sandbox

import (
	"fmt"
	"slices"
	"time"
)

// Old is the age of a resource that is built without Age: well past any usual grace period.
const Old = 72 * time.Hour

// TrustEC2 is the trust policy of a role that is built without Trusting.
const TrustEC2 = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":"ec2.amazonaws.com"},"Action":"sts:AssumeRole"}]}`

// TrustOf is a trust policy for one principal, whose type is Service, AWS or Federated.
func TrustOf(principalType, name string) string {
	action := "sts:AssumeRole"
	if principalType == "Federated" {
		action += "WithWebIdentity"
	}
	return fmt.Sprintf(`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{%q:%q},"Action":%q}]}`, principalType, name, action)
}

// Option shapes a resource that is being built or changed. Tags are options too.
type Option interface {
	apply(r *Resource, now time.Time)
}

// Edit is an option that sets fields directly.
type Edit func(*Resource)

func (e Edit) apply(r *Resource, _ time.Time) { e(r) }

// Age says how long ago a resource was created.
type Age time.Duration

func (a Age) apply(r *Resource, now time.Time) { r.Created = now.Add(-time.Duration(a)) }

// LastUsed says how long ago a role was last assumed.
type LastUsed time.Duration

func (l LastUsed) apply(r *Resource, now time.Time) { r.Role.LastUsed = now.Add(-time.Duration(l)) }

// In names the region. Without it, a resource is built where the resources that it uses are, or else in the default region.
func In(region string) Option { return Edit(func(r *Resource) { r.Region = region }) }

// Using adds references: a profile's role, an instance's profile and groups, a scaling group's template, a VPC.
func Using(used ...*Resource) Option {
	return Edit(func(r *Resource) { r.Uses = append(r.Uses, used...) })
}

// Without drops references.
func Without(dropped ...*Resource) Option {
	gone := Resource{Uses: dropped}
	return Edit(func(r *Resource) { r.Uses = slices.DeleteFunc(r.Uses, gone.uses) })
}

// State sets the state in the service's own words, such as stopped, terminated, DELETING or cancelled.
func State(state string) Option { return Edit(func(r *Resource) { r.State = state }) }

// Managed hides the resource from listings that do not set IncludeManagedResources.
func Managed() Option { return Edit(func(r *Resource) { r.Managed = true }) }

// Path sets the IAM path.
func Path(path string) Option { return Edit(func(r *Resource) { r.Path = path }) }

// Described sets the description.
func Described(text string) Option { return Edit(func(r *Resource) { r.Description = text }) }

// UserData gives a launch template version or a launch configuration user data. The sandbox encodes it.
func UserData(text string) Option { return Edit(func(r *Resource) { r.UserData = text }) }

// CA sets an EKS cluster's certificate authority, as PEM.
func CA(pem string) Option { return Edit(func(r *Resource) { r.CA = pem }) }

// Trusting sets a role's trust policy.
func Trusting(policy string) Option { return Edit(func(r *Resource) { r.Role.Trust = policy }) }

// Inline gives a role an inline policy.
func Inline(name, policy string) Option {
	return Edit(func(r *Resource) {
		if r.Role.Inline == nil {
			r.Role.Inline = map[string]string{}
		}
		r.Role.Inline[name] = policy
	})
}

// Attached gives a role a managed policy.
func Attached(arn string) Option {
	return Edit(func(r *Resource) { r.Role.Attached = append(r.Role.Attached, arn) })
}

// Boundary gives a role a permissions boundary.
func Boundary(arn string) Option { return Edit(func(r *Resource) { r.Role.Boundary = arn }) }
