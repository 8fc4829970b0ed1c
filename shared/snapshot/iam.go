package snapshot

import (
	"regexp"
	"time"
)

// Profile is an IAM instance profile.
type Profile struct {
	Resource
	Roles []string `json:"roles,omitempty"`
	// TagsRead is when Tags were read; zero if they were not, since listings omit them.
	TagsRead time.Time `json:"tagsRead,omitzero"`
}

// Role is an IAM role.
type Role struct {
	Resource
	LastUsed time.Time `json:"lastUsed,omitzero"`
	// The rest is read only for a role that a cluster owns or has marked.
	Policies PolicyNames `json:"policies,omitzero"`
	Trusts   []Principal `json:"trusts,omitempty"`
	// Definition stays out of saved snapshots: a trust policy can hold an external id.
	Definition RoleDefinition `json:"-"`
}

// PolicyNames are the names of inline policies and the ARNs of attached ones.
type PolicyNames struct {
	Inline   []string `json:"inline,omitempty"`
	Attached []string `json:"attached,omitempty"`
}

// Principal is somebody whom a trust policy lets in.
type Principal struct {
	// Type is Service, Federated, AWS, or * for anything else.
	Type string `json:"type"`
	Name string `json:"name"`
}

// RoleDefinition is what it takes to create a role again.
type RoleDefinition struct {
	TrustPolicy       string            `json:"trustPolicy"`
	InlinePolicies    map[string]string `json:"inlinePolicies,omitempty"`
	AttachedPolicies  []string          `json:"attachedPolicies,omitempty"`
	Boundary          string            `json:"boundary,omitempty"`
	Description       string            `json:"description,omitempty"`
	MaxSessionSeconds int32             `json:"maxSessionSeconds,omitempty"`
}

var iamName = regexp.MustCompile(`^[\w+=,.@-]+$`)

// IsProfileName reports whether IAM takes a name. It answers any other with a validation error, not with not-found.
func IsProfileName(name string) bool { return len(name) <= 128 && iamName.MatchString(name) }

// IsRoleName is IsProfileName for a role.
func IsRoleName(name string) bool { return len(name) <= 64 && iamName.MatchString(name) }
