package assess

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

const excludedCluster = "exclude.clusters matches it"

// hold is why a resource is not changed, and what would resolve that.
type hold struct {
	status finding.Status
	reason string
	fix    string
	// until is set when waiting is enough.
	until time.Time
	// by is the resource that uses it.
	by *snapshot.Resource
}

func firstHold(checks ...func() *hold) *hold {
	for _, check := range checks {
		if h := check(); h != nil {
			return h
		}
	}
	return nil
}

// protection is the hold on a resource that must not be changed, whatever its owners' verdicts.
func (j *judge) protection(r *snapshot.Resource, owners []*verdict.Cluster) *hold {
	protected := func(reason, fix string) *hold { return &hold{status: finding.Protected, reason: reason, fix: fix} }
	if reason := owner.Guarded(r); reason != "" {
		return protected(reason, "")
	}
	if stack := j.stackOf(r); stack != "" {
		return protected("it belongs to CloudFormation stack "+stack, "Change or delete that stack instead.")
	}
	if setting := j.exclusion(r); setting != "" {
		return protected(setting+" matches it", "Take it out of "+setting+" in the settings.")
	}
	if reason := j.Protections[verdict.Key(r.ID)]; reason != "" {
		return protected("it is protected: "+reason, ownCommand("unprotect", r.ID))
	}
	for _, cluster := range owners {
		switch reason := "cluster " + cluster.ID + " is protected: " + cluster.Protection; cluster.Protection {
		case "":
		case excludedCluster:
			return protected(reason, "Take the cluster out of exclude.clusters in the settings.")
		default:
			return protected(reason, ownCommand("unprotect", cluster.ID))
		}
	}
	return nil
}

// ruleProtection covers a rule that has tags or a stack of its own.
func (j *judge) ruleProtection(region string, rule snapshot.Rule) *hold {
	return j.protection(&snapshot.Resource{ID: rule.ID, Region: region, Tags: rule.Tags}, nil)
}

func (j *judge) stackOf(r *snapshot.Resource) string {
	physicalID := r.ID
	if r.Region == "" {
		physicalID = r.Name
	}
	for _, region := range j.snapshot.Regions {
		stack := cmp.Or(region.StackMembers[snapshot.MemberKey(r.Kind, physicalID)], region.StackMembers[snapshot.MemberKey("", physicalID)])
		if stack != "" && (r.Region == "" || r.Region == region.Name) {
			return stack + " in " + region.Name
		}
	}
	return ""
}

func (j *judge) exclusion(r *snapshot.Resource) string {
	exclude := j.settings.Exclude
	switch {
	case slices.ContainsFunc(exclude.Resources, func(glob string) bool { return namedBy(glob, r) }):
		return "exclude.resources"
	case slices.ContainsFunc(exclude.Tags, func(pattern string) bool { return taggedBy(pattern, r) }):
		return "exclude.tags"
	}
	return ""
}

func namedBy(glob string, r *snapshot.Resource) bool {
	return settings.Match(glob, r.Name) || settings.Match(glob, r.ID)
}

func taggedBy(pattern string, r *snapshot.Resource) bool {
	keyGlob, valueGlob, hasValue := strings.Cut(pattern, "=")
	for key, value := range r.Tags {
		if settings.Match(strings.TrimSpace(keyGlob), key) && (!hasValue || settings.Match(strings.TrimSpace(valueGlob), value)) {
			return true
		}
	}
	return false
}

// gapHold is the hold of a resource that depends on these sources; a global one depends on every region's.
func (j *judge) gapHold(r *snapshot.Resource, sources ...snapshot.Source) *hold {
	region := r.Region
	if region == "" {
		region = snapshot.AnyRegion
	}
	if gap, found := j.snapshot.GapIn(region, sources...); found {
		return &hold{status: finding.Unknown, reason: gap.What() + " could not be read", fix: gap.Fix}
	}
	return nil
}

// limitHold is the hold of a change that this run's flags, rule or mode do not reach.
func (p *proposal) limitHold(r *snapshot.Resource, owners []*verdict.Cluster, code finding.Code) *hold {
	if r.Region != "" && (!settings.Selects(p.settings.Regions, r.Region) || !settings.Selects(p.rule().Regions, r.Region)) {
		return &hold{
			status: finding.Held, reason: "changes are limited to other regions",
			fix: "Add " + r.Region + " to --regions, or to regions in the settings.",
		}
	}
	if len(owners) == 0 && !p.shows("") || slices.ContainsFunc(owners, func(c *verdict.Cluster) bool { return !p.shows(c.ID) }) {
		return &hold{status: finding.Held, reason: "it also belongs to a cluster outside this run", fix: cleanCommand("")}
	}
	if decision := p.mode(code); decision.Mode != settings.Enforce && decision.Mode != p.floor {
		return &hold{
			status: finding.Held, reason: "the mode of " + string(code) + " is " + string(decision.Mode),
			fix: "Change " + decision.Source + " in the settings.",
		}
	}
	return nil
}
