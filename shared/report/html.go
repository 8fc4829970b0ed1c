package report

import (
	"crypto/sha256"
	_ "embed" // for the page's assets
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"strconv"

	"golang.org/x/net/html"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/prose"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

var (
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// A longer list starts folded.
const unfoldedItems = 8

var verdictMeanings = map[verdict.State]string{
	verdict.Dead:    "no sign of life, and past the grace period or reported destroyed",
	verdict.Quiet:   "no sign of life, but within the grace period",
	verdict.Hosted:  "would show no life here even while running",
	verdict.Unknown: "something could not be read",
	verdict.Alive:   "nothing of theirs is removed",
}

func (r Report) writeHTML(w io.Writer) error {
	// The policy lets the page run its own two assets, and load nothing at all.
	policy := fmt.Sprintf("default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src %s; script-src %s",
		hashSource(pageStyle), hashSource(pageScript))
	head := el("head",
		with(el("meta"), "charset", "utf-8"),
		with(el("meta"), "http-equiv", "Content-Security-Policy", "content", policy),
		with(el("meta"), "name", "viewport", "content", "width=device-width, initial-scale=1"),
		with(el("link"), "rel", "icon", "href", "data:,"),
		leaf("title", "", "clustersweep report"), asset("style", pageStyle))
	body := el("body",
		with(leaf("a", "skip", "Skip to the findings"), "href", "#findings"),
		r.pageHeader(), el("main", r.gapSection(), r.quotaSection(), r.clusterSection(), r.findingSection()),
		asset("script", pageScript))
	page := &html.Node{Type: html.DocumentNode}
	page.AppendChild(&html.Node{Type: html.DoctypeNode, Data: "html"})
	page.AppendChild(with(el("html", head, body), "lang", "en"))
	if err := html.Render(w, page); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

func hashSource(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func (r Report) pageHeader() *html.Node {
	header := el("header", leaf("h1", "", "clustersweep report"))
	if len(r.Accounts) > 0 {
		header.AppendChild(leaf("p", "muted", prose.Count(len(r.Findings), "finding")+r.where()+", as of "+finding.Moment(r.Accounts[0].Read)))
	}
	header.AppendChild(with(el("ul", each(r.statusTotals(), func(t total) *html.Node {
		return with(el("li", leaf("strong", "", strconv.Itoa(t.count)), leaf("span", "", t.name), leaf("small", "", statusMeanings[t.name])), "class", t.name)
	})...), "class", "totals"))
	return header
}

func section(id, title string, content ...*html.Node) *html.Node {
	return with(el("section", append([]*html.Node{leaf("h2", "", title)}, content...)...), "id", id)
}

func folded(unfold bool, summary *html.Node, content ...*html.Node) *html.Node {
	details := el("details", append([]*html.Node{summary}, content...)...)
	if unfold {
		return with(details, "open", "")
	}
	return details
}

func badge[T ~string](name T) *html.Node { return leaf("span", "badge "+string(name), string(name)) }

func (r Report) gapSection() *html.Node {
	if len(r.Gaps) == 0 {
		return nil
	}
	return section("gaps", "This report is incomplete", el("ul", each(GroupGaps(r.Gaps), func(g *GapGroup) *html.Node {
		return el("li", leaf("strong", "", "Could not read "+g.Subject()), leaf("p", "", g.Reason), withCommands("p", "Fix: "+g.Fix))
	})...))
}

// quotaSection puts the fullest first, and folds away the rest of a large organization.
func (r Report) quotaSection() *html.Node {
	type gauge struct {
		snapshot.Quota
		account string
	}
	var gauges []gauge
	for _, account := range r.Accounts {
		for _, quota := range account.Quotas {
			if quota.Limit > 0 {
				gauges = append(gauges, gauge{quota, account.ID})
			}
		}
	}
	if len(gauges) == 0 {
		return nil
	}
	slices.SortStableFunc(gauges, func(a, b gauge) int { return b.Used*a.Limit - a.Used*b.Limit })
	nodes := each(gauges, func(g gauge) *html.Node { return r.gauge(g.account, g.Quota) })
	list := func(nodes []*html.Node) *html.Node { return with(el("ul", nodes...), "class", "gauges") }
	if len(nodes) <= unfoldedItems {
		return section("quotas", "IAM quotas", list(nodes))
	}
	return section("quotas", "IAM quotas", list(nodes[:unfoldedItems]),
		folded(false, leaf("summary", "", fmt.Sprint(len(nodes)-unfoldedItems, " more")), list(nodes[unfoldedItems:])))
}

func (r Report) gauge(account string, quota snapshot.Quota) *html.Node {
	name, use := string(quota.Kind)+"s", fmt.Sprintf("%d of %d", quota.Used, quota.Limit)
	if len(r.Accounts) > 1 {
		name += " in " + account
	}
	removable := 0
	for _, f := range r.Findings {
		if f.Status == finding.Removable && f.Account == account && f.Resource.Type == string(quota.Kind) {
			removable++
		}
	}
	if removable > 0 {
		use += fmt.Sprintf("; a cleanup frees %d", removable)
	}
	meter := with(el("meter"), "value", strconv.Itoa(quota.Used), "max", strconv.Itoa(quota.Limit), "aria-label", name)
	item := el("li", leaf("strong", "", name), meter, leaf("span", "muted", use))
	if quota.Near() {
		item.AppendChild(leaf("span", "badge high", "near the quota"))
		return with(item, "class", "near")
	}
	return item
}

func (r Report) clusterSection() *html.Node {
	if len(r.Clusters) == 0 {
		return nil
	}
	counts := map[clusterKey]int{}
	for _, f := range r.Findings {
		counts[clusterKey{f.Account, f.Cluster}]++
	}
	return section("clusters", "Clusters", each(r.verdictTotals(), func(t total) *html.Node {
		state, list := verdict.State(t.name), with(el("ul"), "class", "clusters")
		for _, cluster := range r.Clusters {
			if cluster.State == state {
				list.AppendChild(r.clusterItem(cluster, counts[clusterKey{cluster.Account, cluster.ID}]))
			}
		}
		summary := el("summary", badge(state), leaf("strong", "", " "+prose.Count(t.count, "cluster")), leaf("span", "muted", ": "+verdictMeanings[state]))
		return folded(state != verdict.Alive && t.count <= unfoldedItems, summary, list)
	})...)
}

func (r Report) clusterItem(cluster *verdict.Cluster, findings int) *html.Node {
	name, summary := leaf("span", "name", cluster.ID), cluster.Summary
	if len(r.Accounts) > 1 {
		summary = "account " + cluster.Account + ": " + summary
	}
	if cluster.Protection != "" {
		summary += "; protected: " + cluster.Protection
	}
	link := leaf("span", "muted", "no findings")
	if findings > 0 {
		link = with(leaf("a", "", prose.Count(findings, "finding")), "href", "#findings", "data-cluster", cluster.ID)
	}
	return el("li", name, leaf("span", "", summary), link)
}
