// Package permissions is the one table of what each role may do. The CDK app builds the roles from it,
// and docs/permissions.md is generated from it.
package permissions

import (
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/sorted"
)

// Effect is Allow or Deny.
type Effect string

// The effects.
const (
	Allow Effect = "Allow"
	Deny  Effect = "Deny"
)

// Condition holds values by operator and key.
type Condition map[string]map[string][]string

// Statement marshals to a statement of an IAM policy.
type Statement struct {
	Sid       string
	Effect    Effect
	Action    []string
	Resource  []string
	Condition Condition `json:",omitempty"`
	// Why says what the statement is for and, if its resource has a wildcard, why it must.
	Why string `json:"-"`
}

// Policy is the statements of one role or person.
type Policy []Statement

// Allowed lists the allowed actions, sorted.
func (p Policy) Allowed() []string {
	var actions []string
	for _, s := range p {
		if s.Effect == Allow {
			actions = append(actions, s.Action...)
		}
	}
	return sorted.Set(actions)
}

// WildcardReasons gives the reason of each statement that allows something on a wildcard resource.
func (p Policy) WildcardReasons() []string {
	var reasons []string
	for _, s := range p {
		if s.Effect == Allow && slices.ContainsFunc(s.Resource, func(r string) bool { return strings.Contains(r, "*") }) {
			reasons = append(reasons, s.Sid+": "+s.Why)
		}
	}
	return reasons
}

func allow(sid, why string, actions []string, resources ...string) Statement {
	return Statement{Sid: sid, Effect: Allow, Action: actions, Resource: resources, Why: why}
}

func deny(sid, why string, actions []string, resources ...string) Statement {
	return Statement{Sid: sid, Effect: Deny, Action: actions, Resource: resources, Why: why}
}

// when adds a condition. It is for a statement that is being built, since copies share their conditions.
func (s Statement) when(operator, key string, values ...string) Statement {
	if s.Condition == nil {
		s.Condition = Condition{}
	}
	if s.Condition[operator] == nil {
		s.Condition[operator] = map[string][]string{}
	}
	s.Condition[operator][key] = values
	return s
}

// actions prefixes each of the names, which spaces separate, with the service.
func actions(service, names string) []string {
	list := strings.Fields(names)
	for i, name := range list {
		list[i] = service + ":" + name
	}
	return list
}
