package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/finding"
)

// A longer list of places ends in a count.
const placesNamed = 4

// GapGroup is the gaps that share a cause and a fix.
type GapGroup struct {
	Reason, Fix                           string
	accounts, regions, sources, resources []string
}

// GroupGaps joins equal gaps, so that one missing permission is said once and not for each region.
func GroupGaps(gaps []finding.Gap) (groups []*GapGroup) {
	byCause := map[[2]string]*GapGroup{}
	for _, gap := range gaps {
		cause := [2]string{gap.Reason, gap.Fix}
		group := byCause[cause]
		if group == nil {
			group = &GapGroup{Reason: gap.Reason, Fix: gap.Fix}
			byCause[cause], groups = group, append(groups, group)
		}
		group.accounts = appendNew(group.accounts, gap.Account)
		group.regions = appendNew(group.regions, gap.Region)
		group.sources = appendNew(group.sources, gap.Source)
		group.resources = appendNew(group.resources, gap.Resource)
	}
	return groups
}

// Subject says what could not be read, and where.
func (g *GapGroup) Subject() string {
	subject := some(g.sources)
	if len(g.resources) > 0 {
		subject += " of " + some(g.resources)
	}
	if len(g.regions) > 0 {
		subject += " in " + some(g.regions)
	}
	if len(g.accounts) > 0 {
		subject += " (account " + some(g.accounts) + ")"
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
		t.Hang(Span{Warn, pad("  gap", statusWidth)}, Span{Text: group.Subject()})
		t.Hang(Span{Text: detail}, Span{Text: group.Reason})
		t.fix(group.Fix)
	}
}

func (t *Text) fix(fix string) {
	if fix != "" {
		t.Hang(Span{Notice, detail + "fix: "}, Span{Text: fix})
	}
}

func appendNew(list []string, item string) []string {
	if item == "" || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func some(names []string) string {
	if len(names) <= placesNamed {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:placesNamed-1], ", "), len(names)-placesNamed+1)
}
