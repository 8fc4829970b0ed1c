package report

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/prose"
	"github.com/clustersweep/clustersweep/shared/sorted"
)

var statusMeanings = map[string]string{
	"removable": "a cleanup removes it", "repairable": "a cleanup changes a rule", "waiting": "only time is in the way",
	"held": "in use, or a limit applies", "protected": "never changed", "unknown": "something was not read",
	"reported": "left to a person", "removed": "undo puts it back", "repaired": "undo puts it back", "failed": "the change did not work",
}

// column is one that the page can be filtered by.
type column struct {
	name  string
	value func(finding.Finding) string
}

var filterColumns = []column{
	{"status", func(f finding.Finding) string { return string(f.Status) }},
	{"severity", func(f finding.Finding) string { return string(f.Severity) }},
	{"code", func(f finding.Finding) string { return string(f.Code) }},
	{"cluster", func(f finding.Finding) string { return f.Cluster }},
	{"account", func(f finding.Finding) string { return f.Account }},
}

func (r Report) findingSection() *html.Node {
	if len(r.Findings) == 0 {
		return section("findings", "Findings", leaf("p", "", r.noFindings()))
	}
	// The most severe come first, since the page's reader may stop at the first screen.
	findings := slices.Clone(r.Findings)
	slices.SortStableFunc(findings, func(a, b finding.Finding) int {
		return cmp.Compare(slices.Index(finding.Severities(), b.Severity), slices.Index(finding.Severities(), a.Severity))
	})
	header := each([]string{"Status", "Severity", "Cluster", "Resource", "Finding"}, func(title string) *html.Node {
		return with(leaf("th", "", title), "scope", "col")
	})
	return section("findings", "Findings", r.filters(),
		el("table", el("thead", el("tr", header...)), el("tbody", each(findings, r.findingRow)...)))
}

// filters are hidden until the script shows them, as a mail preview does not run it.
func (r Report) filters() *html.Node {
	form := with(el("form"), "id", "filters", "role", "search", "hidden", "")
	form.AppendChild(el("label", words("search"), with(el("input"), "type", "search", "name", "text", "placeholder", "name, id, region or any words")))
	for _, c := range filterColumns {
		values := []string{""}
		for _, f := range r.Findings {
			values = append(values, c.value(f))
		}
		options := each(sorted.Set(values), func(value string) *html.Node {
			return with(leaf("option", "", cmp.Or(value, "all")), "value", value)
		})
		if c.name != "account" || len(r.Accounts) > 1 {
			form.AppendChild(el("label", words(c.name), with(el("select", options...), "name", c.name)))
		}
	}
	form.AppendChild(with(leaf("button", "", "Clear"), "type", "reset"))
	form.AppendChild(with(leaf("output", "muted", prose.Count(len(r.Findings), "finding")), "name", "shown"))
	return form
}

func (r Report) findingRow(f finding.Finding) *html.Node {
	place := []string{f.Resource.Type, f.Region}
	if len(r.Accounts) > 1 {
		place = append(place, f.Account)
	}
	row := el("tr",
		el("td", badge(f.Status)), el("td", badge(f.Severity)), leaf("td", "name", f.Cluster),
		el("td", leaf("div", "name", f.Resource.Label()), leaf("div", "muted", joinSet(place, ", "))),
		el("td", folded(false, leaf("summary", "", f.Summary), findingDetails(f))))
	for _, c := range filterColumns {
		with(row, "data-"+c.name, c.value(f))
	}
	return row
}

func findingDetails(f finding.Finding) *html.Node {
	list := el("dl")
	add := func(present bool, term string, description *html.Node) {
		if present {
			list.AppendChild(leaf("dt", "", term))
			list.AppendChild(description)
		}
	}
	add(true, "Code", leaf("dd", "name", string(f.Code)))
	add(f.Resource.ID != "" && f.Resource.ID != f.Resource.Label(), "Id", leaf("dd", "name", f.Resource.ID))
	add(f.Count > 1, "Seen", leaf("dd", "", prose.Count(f.Count, "time")))
	add(len(f.Evidence) > 0, "Evidence", el("dd", el("ul", each(f.Evidence, func(line string) *html.Node { return leaf("li", "", line) })...)))
	add(len(f.HeldBy) > 0, "Held by", el("dd", with(el("ol", each(f.HeldBy, func(holder finding.Resource) *html.Node {
		return el("li", words(holder.Type+" "), leaf("span", "name", holder.Label()))
	})...), "class", "chain")))
	add(f.Fix != "", "Fix", withCommands("dd", f.Fix))
	return list
}

// joinSet joins the parts that are not empty.
func joinSet(parts []string, separator string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
