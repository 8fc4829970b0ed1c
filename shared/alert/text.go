package alert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/prose"
)

// headline says in a line what the alert is about.
func headline(a Alert, items []Item) string {
	if !a.Since.IsZero() {
		return fmt.Sprintf("Daily digest: %s in account %s", prose.Count(len(items), "change"), a.Account)
	}
	if len(items) == 1 {
		f := items[0].Finding
		name := cmp.Or(f.Resource.Label(), f.Cluster)
		if !strings.Contains(name, f.Cluster) {
			name = f.Cluster + " " + name
		}
		return inertLine(label(items[0]) + " " + name)
	}
	tally := map[Kind]int{}
	for _, item := range items {
		tally[item.Kind]++
	}
	var parts []string
	for _, part := range []struct {
		kind Kind
		noun string
	}{{Paused, "pause"}, {Restored, "restore"}, {Changed, "change"}, {Found, "new finding"}} {
		if tally[part.kind] > 0 {
			parts = append(parts, prose.Count(tally[part.kind], part.noun))
		}
	}
	return strings.Join(parts, ", ") + " in account " + a.Account
}

func label(item Item) string {
	f := item.Finding
	switch {
	case item.Kind == Paused:
		return "paused account"
	case item.Kind == Restored && f.Status == finding.Failed:
		return "could not restore " + f.Resource.Type
	case item.Kind == Restored:
		return "restored " + f.Resource.Type
	case f.Status == finding.Reported:
		return string(f.Code)
	}
	return string(f.Status) + " " + string(f.Code)
}

func introduction(a Alert) string {
	if !a.Since.IsZero() {
		return "Changes from " + finding.Moment(a.Since) + " to " + finding.Moment(a.At) + "."
	}
	text := "Account " + a.Account + ", " + finding.Moment(a.At) + "."
	if a.Trigger != "" {
		text += " Prompted by: " + Field(a.Trigger, maxName) + "."
	}
	return text
}

// describe is an item as a paragraph. Only its first line begins at the margin, whatever the item holds.
func describe(item Item) string {
	f := Bounded(item.Finding)
	var lines []string
	add := func(prefix, text string) {
		if text != "" {
			lines = append(lines, prefix+inertLine(text))
		}
	}
	add("["+string(f.Severity)+"] ", strings.TrimSpace(label(item)+" "+f.Resource.Label()))
	add("  ", f.Summary)
	add("  Cluster: ", f.Cluster)
	add("  Region: ", f.Region)
	if f.Count > 1 && !item.FirstSeen.IsZero() {
		add("  Seen: ", fmt.Sprintf("%d times since %s", f.Count, finding.Moment(item.FirstSeen)))
	}
	for _, evidence := range f.Evidence {
		add("  - ", evidence)
	}
	if item.Kind != Changed {
		first, rest, _ := strings.Cut(f.Fix, "\n")
		add("  Fix: ", first)
		for line := range strings.SplitSeq(rest, "\n") {
			add("    ", line)
		}
	}
	return strings.Join(lines, "\n")
}

// section is the items that one command deals with.
type section struct {
	action action
	items  []Item
}

func (o Origin) sections(account string, items []Item) (all []section) {
	places := map[action]int{}
	for _, item := range items {
		next := o.actionFor(item, account)
		at, known := places[next]
		if !known {
			at, places[next] = len(all), len(all)
			all = append(all, section{action: next})
		}
		all[at].items = append(all[at].items, item)
	}
	return all
}

// body tells of as many of the items as fit in size bytes, which are the most severe, and counts the others.
func (o Origin) body(a Alert, items []Item, size int, paragraph func(Item) string, step func(action) string) string {
	const reserve = 400 // for the closing lines
	shown, used := 0, reserve
	for _, item := range items {
		if used += len(paragraph(item)) + len(step(o.actionFor(item, a.Account))) + 4; used > size && shown > 0 {
			break
		}
		shown++
	}
	var parts []string
	for _, group := range o.sections(a.Account, items[:shown]) {
		for _, item := range group.items {
			parts = append(parts, paragraph(item))
		}
		if group.action.command != "" {
			parts = append(parts, step(group.action))
		}
	}
	return strings.Join(append(parts, o.remainder(a.Account, items[shown:], step)...), "\n\n")
}

func (o Origin) remainder(account string, items []Item, step func(action) string) (parts []string) {
	if len(items) == 0 {
		return nil
	}
	parts = append(parts, fmt.Sprintf("And %d more.", len(items)))
	if slices.ContainsFunc(items, func(item Item) bool { return item.Kind == Found }) {
		parts = append(parts, step(action{"To see all findings", o.Command(account, "scan")}))
	}
	if slices.ContainsFunc(items, func(item Item) bool { return item.Kind != Found }) {
		parts = append(parts, step(action{"To see all changes", o.Command(account, "history")}))
	}
	return parts
}
