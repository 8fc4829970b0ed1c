package report

import (
	"regexp"
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/prose"
)

// A longer list of places ends in a count.
const placesNamed = 4

// GapGroup is the gaps that share a cause and a fix.
type GapGroup struct {
	Reason, Fix                                    string
	regionDenied                                   bool
	accounts, regions, sources, resources, actions []string
}

// GroupGaps joins equal gaps, so that one missing permission is said once and not for each region.
func GroupGaps(gaps []finding.Gap) (groups []*GapGroup) {
	byCause := map[[2]string]*GapGroup{}
	for _, gap := range gaps {
		cause := [2]string{generalise(gap.Reason, gap), generalise(gap.Fix, gap)}
		group := byCause[cause]
		if group == nil {
			group = &GapGroup{Reason: cause[0], Fix: cause[1], regionDenied: gap.RegionDenied}
			byCause[cause], groups = group, append(groups, group)
		}
		group.accounts = appendNew(group.accounts, gap.Account)
		group.regions = appendNew(group.regions, gap.Region)
		group.sources = appendNew(group.sources, gap.Source)
		group.resources = appendNew(group.resources, gap.Resource)
	}
	groups = joinActions(groups)
	for _, group := range groups {
		group.specialise()
	}
	return groups
}

var leadingAction = regexp.MustCompile(`^[a-z0-9-]+:[A-Z]\w+`)

// joinActions joins the groups that differ only in their action, as all of a closed region's do.
func joinActions(groups []*GapGroup) (joined []*GapGroup) {
	byCause := map[[3]string]*GapGroup{}
	for _, group := range groups {
		if action := leadingAction.FindString(group.Reason); action != "" {
			group.actions = []string{action}
			group.Reason, group.Fix = strings.ReplaceAll(group.Reason, action, anyAction), strings.ReplaceAll(group.Fix, action, anyAction)
		}
		places := slices.Sorted(slices.Values(slices.Concat(group.accounts, group.regions)))
		cause := [3]string{group.Reason, group.Fix, strings.Join(places, " ")}
		if first := byCause[cause]; first != nil {
			first.actions = append(first.actions, group.actions...)
			first.sources, first.resources = appendNew(first.sources, group.sources...), appendNew(first.resources, group.resources...)
		} else {
			byCause[cause], joined = group, append(joined, group)
		}
	}
	return joined
}

// The stand-ins for a gap's place and action in its reason and fix.
const anyRegion, anyAccount, anyAction = "<region>", "<account>", "<action>"

func generalise(text string, gap finding.Gap) string {
	if gap.Region != "" {
		text = strings.ReplaceAll(text, gap.Region, anyRegion)
	}
	if gap.Account != "" {
		text = strings.ReplaceAll(text, gap.Account, anyAccount)
	}
	return text
}

// specialise puts the place back where there is just one. Denied regions all go in, for one setting to ignore them.
func (g *GapGroup) specialise() {
	var places []string
	if len(g.regions) == 1 || g.regionDenied {
		places = append(places, anyRegion, strings.Join(g.regions, ","))
	}
	if len(g.accounts) == 1 {
		places = append(places, anyAccount, g.accounts[0])
	}
	if len(g.actions) == 1 {
		places = append(places, anyAction, g.actions[0])
	} else {
		g.Reason = strings.Replace(g.Reason, anyAction, "each of "+prose.Some(g.actions, placesNamed), 1)
		places = append(places, anyAction, "them")
	}
	replacer := strings.NewReplacer(places...)
	g.Reason, g.Fix = replacer.Replace(g.Reason), replacer.Replace(g.Fix)
}

// Subject says what could not be read, and where.
func (g *GapGroup) Subject() string {
	subject := prose.Some(g.sources, placesNamed)
	if len(g.resources) > 0 {
		subject += " of " + prose.Some(g.resources, placesNamed)
	}
	if len(g.regions) > 0 {
		subject += " in " + prose.Some(g.regions, placesNamed)
	}
	if len(g.accounts) > 0 {
		subject += " (account " + prose.Some(g.accounts, placesNamed) + ")"
	}
	return subject
}

// Gaps writes what could not be read, if anything.
func (t *Text) Gaps(gaps []finding.Gap) {
	if len(gaps) == 0 {
		return
	}
	t.Heading("Could not be read")
	for _, group := range GroupGaps(gaps) {
		t.Hang(Span{Warn, pad("  gap", len(detail))}, Span{Text: group.Subject()})
		t.Hang(Span{Text: detail}, Span{Text: group.Reason})
		if len(group.actions) > placesNamed {
			t.Hang(Span{Text: detail + "- "}, Span{Faint, strings.Join(slices.Sorted(slices.Values(group.actions)), ", ")})
		}
		t.fix(group.Fix)
	}
}

func (t *Text) fix(fix string) {
	if fix != "" {
		t.Hang(Span{Notice, detail + "fix: "}, Span{Text: fix})
	}
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if item != "" && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
