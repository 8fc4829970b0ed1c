package sandbox

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// ByID is the latest state of a resource, or nil if it is gone.
func (a *Account) ByID(id string) *Resource {
	a.org.Lock()
	defer a.org.Unlock()
	if h := a.byID[id]; h != nil {
		return h.latest()
	}
	return nil
}

// Current is the resource's latest state, or nil if it is gone. A later namesake is another resource.
func (a *Account) Current(r *Resource) *Resource { return a.ByID(r.ID) }

// Exists reports whether this very resource is still there.
func (a *Account) Exists(r *Resource) bool { return a.Current(r) != nil }

// Find returns a resource of that kind and name in any region, or nil.
func (a *Account) Find(kind snapshot.Kind, name string) *Resource {
	a.org.Lock()
	defer a.org.Unlock()
	for _, region := range a.regions {
		if r := a.view(region).named(kind, name); r != nil {
			return r
		}
	}
	return nil
}

// All lists the resources of these kinds, or of every kind if none is given, in the order in which they were built.
func (a *Account) All(kinds ...snapshot.Kind) (all []*Resource) {
	a.org.Lock()
	defer a.org.Unlock()
	for _, h := range a.byID {
		if r := h.latest(); r != nil && (len(kinds) == 0 || slices.Contains(kinds, r.Kind)) {
			all = append(all, r)
		}
	}
	slices.SortFunc(all, bySerial)
	return all
}

// Dump describes the account in sorted lines that use names instead of ids and leave out dates,
// so that two dumps are equal when everything was put back. Tags with the ignored keys are left out.
func (a *Account) Dump(ignoredTags ...string) (lines []string) {
	for _, r := range a.All() {
		lines = append(lines, a.Describe(r, ignoredTags...)...)
	}
	slices.Sort(lines)
	return lines
}

// Describe gives the lines of one resource in Dump: one for itself, and one for each rule or version.
func (a *Account) Describe(r *Resource, ignoredTags ...string) []string {
	a.org.Lock()
	defer a.org.Unlock()
	tags := func(t Tags) string {
		kept := where(t.keys(), func(key string) bool { return !slices.Contains(ignoredTags, key) })
		return strings.Join(convert(kept, func(key string) string { return key + "=" + t[key] }), ",")
	}
	uses := convert(r.Uses, label)
	slices.Sort(uses)
	title := string(r.Kind) + " " + label(r)
	lines := []string{title + fields("region", r.Region, "path", r.Path, "state", r.State, "description", r.Description,
		"tags", tags(r.Tags), "uses", strings.Join(uses, ",")) + r.Role.describe()}
	for _, rule := range r.Rules {
		lines = append(lines, title+" "+a.namesForIDs(rule.String())+fields("description", rule.Description, "tags", tags(rule.Tags)))
	}
	for _, version := range r.Versions {
		lines = append(lines, fmt.Sprintf("%s version %d default=%t%s", title, version.Number, version.Number == r.DefaultVersion,
			fields("description", version.Description, "data", a.namesForIDs(compactJSON(version.Data)))))
	}
	return lines
}

func (d RoleDetails) describe() string {
	if d.Trust == "" {
		return ""
	}
	return fields("trust", d.Trust, "inline", fmt.Sprint(d.Inline), "attached", fmt.Sprint(slices.Sorted(slices.Values(d.Attached))),
		"boundary", d.Boundary, "session", fmt.Sprint(d.MaxSessionSeconds))
}

func label(r *Resource) string { return cmp.Or(r.Name, r.ID) }

// fields writes the names and values, in pairs, whose value is not empty.
func fields(pairs ...string) string {
	var text strings.Builder
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			text.WriteString(" " + pair[0] + "=" + pair[1])
		}
	}
	return text.String()
}

var groupID = regexp.MustCompile(`sg-[0-9a-f]{17}`)

// namesForIDs leaves the id of a deleted group, so that a dangling reference shows.
func (a *Account) namesForIDs(text string) string {
	return groupID.ReplaceAllStringFunc(text, func(id string) string {
		if h := a.byID[id]; h != nil && h.latest() != nil {
			return h.latest().Name
		}
		return id
	})
}

var emptyField = regexp.MustCompile(`"\w+":(null|""|\[\]),?`)

func compactJSON(data *TemplateData) string {
	text, err := json.Marshal(data)
	if err != nil {
		return err.Error()
	}
	return strings.ReplaceAll(emptyField.ReplaceAllString(string(text), ""), ",}", "}")
}

// ARN is the resource's ARN.
func (a *Account) ARN(r *Resource) string {
	regional := func(service, resource string) string {
		return "arn:aws:" + service + ":" + r.Region + ":" + a.ID + ":" + resource
	}
	switch r.Kind {
	case snapshot.KindProfile, snapshot.KindRole, snapshot.KindUser, snapshot.KindProvider:
		return a.iamARN(string(r.Kind) + r.Path + r.Name)
	case snapshot.KindControlPlane:
		return regional("eks", "cluster/"+r.Name)
	case snapshot.KindNodeGroup:
		return regional("eks", "nodegroup/"+r.first(snapshot.KindControlPlane).Name+"/"+r.Name+"/"+r.ID)
	case snapshot.KindScalingGroup:
		return regional("autoscaling", "autoScalingGroup:"+r.ID+":autoScalingGroupName/"+r.Name)
	case snapshot.KindLaunchConfig:
		return regional("autoscaling", "launchConfiguration:"+r.ID+":launchConfigurationName/"+r.Name)
	case snapshot.KindLoadBalancer:
		return regional("elasticloadbalancing", "loadbalancer/net/"+r.Name+"/"+r.ID)
	case snapshot.KindTargetGroup:
		return regional("elasticloadbalancing", "targetgroup/"+r.Name+"/"+r.ID)
	case KindStack:
		return regional("cloudformation", "stack/"+r.Name+"/"+r.ID)
	default:
		return regional("ec2", string(r.Kind)+"/"+r.ID)
	}
}

func (a *Account) iamARN(resource string) string { return "arn:aws:iam::" + a.ID + ":" + resource }

// arnOf is nil if there is no such resource.
func (a *Account) arnOf(r *Resource) *string {
	if r == nil {
		return nil
	}
	return new(a.ARN(r))
}
