// Package plan describes changes before they are made, and what undoing them takes.
package plan

import (
	"encoding/json"
	"strings"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// Action is what a step does.
type Action string

// The actions.
const (
	RemoveTemplate Action = "remove-launch-template"
	RemoveProfile  Action = "remove-instance-profile"
	RemoveRole     Action = "remove-role"
	RemoveGroups   Action = "remove-security-groups"
	RepairRules    Action = "repair-rules"
)

// Step is the unit that is capped, journalled and undone as a whole.
type Step struct {
	Action   Action       `json:"action"`
	Code     finding.Code `json:"code"`
	Region   string       `json:"region,omitempty"`
	Clusters []string     `json:"clusters,omitempty"`
	// Targets are removed or, in a repair, keep their place and have rules changed.
	Targets []snapshot.Resource `json:"targets"`
	// Neighbours are the groups that stay, but lose a rule that names a target.
	Neighbours []snapshot.Resource `json:"neighbours,omitempty"`
	// Add comes before Revoke.
	Add    []snapshot.Rule `json:"add,omitempty"`
	Revoke []snapshot.Rule `json:"revoke,omitempty"`
	// After holds the ids of resources that must be gone first.
	After []string `json:"after,omitempty"`
}

// Key is equal for two steps that change the same things.
func (s Step) Key() string {
	parts := []string{string(s.Action)}
	for _, target := range s.Targets {
		parts = append(parts, target.ID)
	}
	for _, rule := range s.Revoke {
		parts = append(parts, rule.ID)
	}
	return strings.Join(parts, " ")
}

// Size is the number of resources that the step changes, as the cap counts them.
func (s Step) Size() int { return len(s.Targets) + len(s.Neighbours) }

// Describe says what the step does, in a line.
func (s Step) Describe() string {
	names := make([]string, len(s.Targets))
	for i := range s.Targets {
		names[i] = s.Targets[i].Describe()
	}
	if s.Action == RepairRules {
		return "repair the rules of " + strings.Join(names, ", ")
	}
	return "remove " + strings.Join(names, ", ")
}

// Backup is the state of a step's targets just before it, as far as Step does not hold it.
type Backup struct {
	// ProfileRoles are the roles that a profile held.
	ProfileRoles []string                 `json:"profileRoles,omitempty"`
	Role         *snapshot.RoleDefinition `json:"role,omitempty"`
	Groups       []snapshot.Group         `json:"groups,omitempty"`
	// TemplateVersions are in ascending order.
	TemplateVersions []TemplateVersion `json:"templateVersions,omitempty"`
}

// TemplateVersion is one version of a launch template.
type TemplateVersion struct {
	Number      int64  `json:"number"`
	Default     bool   `json:"default,omitempty"`
	Description string `json:"description,omitempty"`
	// Data is EC2's LaunchTemplateData, which never holds user data here.
	Data json.RawMessage `json:"data"`
}
