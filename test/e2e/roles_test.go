//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// access is one thing that IAM is asked: a call needs one or several.
type access struct {
	action, resource string
	context          map[string]string
}

type policy struct{ Statement []statement }

type statement struct {
	Sid, Effect      string
	Principal        struct{ AWS, Service list }
	Action, Resource list
	Condition        map[string]map[string]list
}

type list []string

func (l *list) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		data = []byte("[" + string(data) + "]")
	}
	return json.Unmarshal(data, (*[]string)(l))
}

func (l list) matches(text string) bool {
	return slices.ContainsFunc(l, func(glob string) bool {
		return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(glob), `\*`, ".*") + "$").MatchString(text)
	})
}

func (s statement) covers(a access) bool {
	if !s.Action.matches(a.action) || s.Resource != nil && !s.Resource.matches(a.resource) {
		return false
	}
	for operator, keys := range s.Condition {
		for key, values := range keys {
			if value, present := a.context[key]; !holds(operator, values, value, present) {
				return false
			}
		}
	}
	return true
}

// holds needs no sets, since each of an account's keys has one value here.
func holds(operator string, values list, value string, present bool) bool {
	switch operator {
	case "Null":
		return values[0] == fmt.Sprint(!present)
	case "StringEquals", "ArnEquals", "ForAnyValue:StringLike":
		return present && values.matches(value)
	case "StringNotEquals", "ForAllValues:StringNotLike":
		return !present || !values.matches(value)
	case "Bool":
		return present && values[0] == value
	}
	panic("the test does not know the operator " + operator)
}

// admits judges a trust or resource policy, for a service or for a role of an account.
func (p policy) admits(principal string, a access) bool {
	return slices.ContainsFunc(p.Statement, func(s statement) bool {
		named := s.Principal.Service.matches(principal) || s.Principal.AWS.matches("arn:aws:iam::"+accountOf(principal)+":root")
		return s.Effect == "Allow" && named && s.covers(a)
	})
}

func accountOf(arn string) string {
	if parts := strings.Split(arn, ":"); len(parts) > 4 {
		return parts[4]
	}
	return ""
}

type role struct {
	trust      policy
	statements []statement
}

// roles stands in for IAM: it holds the synthesized roles, and remembers what each was asked.
type roles struct {
	byARN map[string]*role

	mu      sync.Mutex
	used    map[string]bool
	refused map[string]bool
}

func readRoles(t testing.TB, stacks []*stack) *roles {
	type inline struct{ PolicyDocument policy }
	type roleProperties struct {
		AssumeRolePolicyDocument policy
		Policies                 []inline
	}
	type policyProperties struct {
		inline
		Roles []string
	}
	r := &roles{byARN: map[string]*role{}, used: map[string]bool{}, refused: map[string]bool{}}
	for _, s := range stacks {
		for id, properties := range resources[roleProperties](t, s, "AWS::IAM::Role") {
			policies := properties.Policies
			for _, attached := range resources[policyProperties](t, s, "AWS::IAM::Policy") {
				if slices.Contains(attached.Roles, s.name(id)) {
					policies = append(policies, attached.inline)
				}
			}
			made := &role{trust: properties.AssumeRolePolicyDocument}
			for _, p := range policies {
				made.statements = append(made.statements, p.PolicyDocument.Statement...)
			}
			r.byARN[s.arn(id)] = made
		}
	}
	return r
}

// authorize reports whether the role may, and notes the answer.
func (r *roles) authorize(roleARN string, a access) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	var allowed, denied bool
	for _, s := range r.byARN[roleARN].statements {
		if s.covers(a) {
			allowed, denied = allowed || s.Effect == "Allow", denied || s.Effect == "Deny"
			r.used[grant(roleARN, s, a.action)] = true
		}
	}
	if !allowed || denied {
		r.refused[fmt.Sprintf("%s: %s on %s", roleARN, a.action, a.resource)] = true
	}
	return allowed && !denied
}

// assume reports whether the role exists and trusts the principal, and notes a refusal.
func (r *roles) assume(principal, roleARN string) bool {
	target := r.byARN[roleARN]
	if target != nil && target.trust.admits(principal, access{action: "sts:AssumeRole", context: map[string]string{
		"aws:PrincipalArn": principal, "aws:SourceAccount": accountOf(roleARN),
	}}) {
		return true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refused[roleARN+" does not exist, or does not trust "+principal] = true
	return false
}

// grant leaves out the account and the region, since one template makes the role in each.
func grant(roleARN string, s statement, action string) string {
	name := roleARN[strings.LastIndex(roleARN, "/")+1:]
	return regexp.MustCompile(`-[a-z]{2}-[a-z]+-\d$`).ReplaceAllString(name, "") + ": " + s.Sid + ": " + action
}

func (r *roles) refusals() []string { return slices.Sorted(maps.Keys(r.refused)) }

func (r *roles) unused() []string {
	unused := map[string]bool{}
	for arn, role := range r.byARN {
		for _, s := range role.statements {
			for _, action := range s.Action {
				if key := grant(arn, s, action); s.Effect == "Allow" && !r.used[key] {
					unused[key] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(unused))
}
