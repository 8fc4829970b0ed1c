package assess

import (
	"cmp"
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// Only these services' use of a role shows in the account at once; anybody else's can show hours late.
var visibleServices = []string{"ec2.amazonaws.com", "ec2.amazonaws.com.cn", "eks.amazonaws.com"}

// undoLimits holds, by id, every resource that could not be put back, was not read in full, or has a protected part.
func (j *judge) undoLimits() map[string]*hold {
	limits := map[string]*hold{}
	for _, profile := range j.snapshot.Profiles {
		if profile.TagsRead.IsZero() {
			limits[profile.ID] = &hold{status: finding.Unknown, reason: "its tags were not read", fix: "Scan again with --deep."}
		}
	}
	for id, role := range j.roles {
		limits[id] = j.trustHold(role)
	}
	addLeftovers(limits, j.snapshot.Leftovers)
	for _, region := range j.snapshot.Regions {
		addLeftovers(limits, region.Leftovers)
		for _, eni := range region.Interfaces {
			if limits[eni.ID] = reportOnly(""); !eni.Loose {
				limits[eni.ID] = stillAttached(eni.Instance, eni.Description)
			}
		}
		for _, group := range region.Groups {
			for _, rule := range group.Rules {
				if h := j.ruleProtection(region.Name, rule); h != nil {
					limits[group.ID] = &hold{status: h.status, reason: "its rule " + rule.ID + " is protected (" + h.reason + ")", fix: h.fix}
				}
			}
		}
		for _, template := range region.Templates {
			if slices.ContainsFunc(template.Versions, func(v snapshot.TemplateVersion) bool { return v.HasUserData }) {
				limits[template.ID] = reportOnly("its user data may hold secrets, which the journal must not")
			}
		}
	}
	return limits
}

func addLeftovers(limits map[string]*hold, leftovers []snapshot.Leftover) {
	for _, leftover := range leftovers {
		if limits[leftover.ID] = reportOnly(""); leftover.AttachedTo != "" {
			limits[leftover.ID] = stillAttached(leftover.AttachedTo, "")
		}
	}
}

func reportOnly(why string) *hold {
	return &hold{status: finding.Reported, reason: "left behind by a dead cluster, but " + cmp.Or(why, "it could not be put back")}
}

func stillAttached(id, description string) *hold {
	holder := cmp.Or(id, description, "another resource")
	return &hold{status: finding.Held, reason: "it is attached to " + holder, fix: "Remove or detach " + holder + " first."}
}

func (j *judge) trustHold(role *snapshot.Role) *hold {
	for _, principal := range role.Trusts {
		switch {
		case principal.Type == "Service" && slices.Contains(visibleServices, principal.Name):
			continue
		case principal.Type == "Federated" && strings.Contains(principal.Name, ":iam::"+j.snapshot.Account+":oidc-provider/"):
			if h := j.gapHold(&role.Resource, snapshot.Providers); h != nil {
				return h
			}
			if !slices.ContainsFunc(j.snapshot.Leftovers, func(l snapshot.Leftover) bool { return strings.EqualFold(l.ID, principal.Name) }) {
				continue
			}
		}
		return reportOnly("it trusts " + principal.Name + ", whose use of it can show hours late")
	}
	return nil
}
