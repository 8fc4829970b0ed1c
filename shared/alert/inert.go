package alert

import (
	"regexp"
	"strings"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/prose"
	"github.com/clustersweep/clustersweep/shared/safetext"
)

// An item's parts are cut to these sizes, in bytes, so that any one item fits any message.
const (
	maxName     = 512
	maxSentence = 2_000
	maxFix      = 8_000
	maxList     = 10
)

var (
	linkStart = regexp.MustCompile(`(?i)://|\bwww\.|\bmailto:`)
	// Look-alikes stand in for what makes a mention, a link or the end of a code block.
	chatMarkup = strings.NewReplacer("@", "＠", "<", "‹", ">", "›", "`", "ʼ", "](", "] (", "&", "＆")
)

// inertLine keeps text on one line, and keeps mail and chat clients from making a link of a URL in it.
func inertLine(text string) string {
	return linkStart.ReplaceAllStringFunc(safetext.Line(text), func(start string) string {
		at := strings.IndexAny(start, ":.")
		return start[:at] + "[" + start[at:at+1] + "]" + start[at+1:]
	})
}

// Field makes text inert, and cuts it to size bytes.
func Field(text string, size int) string { return prose.Cut(inertLine(text), size) }

// Bounded cuts a finding's texts and lists to sizes that every destination accepts.
func Bounded(f finding.Finding) finding.Finding {
	f.Cluster, f.Resource = prose.Cut(f.Cluster, maxName), boundedResource(f.Resource)
	f.Summary, f.Fix = prose.Cut(f.Summary, maxSentence), prose.Cut(f.Fix, maxFix)
	evidence, holders := []string{}, []finding.Resource(nil)
	for _, line := range f.Evidence[:min(len(f.Evidence), maxList)] {
		evidence = append(evidence, prose.Cut(line, maxSentence))
	}
	if more := len(f.Evidence) - maxList; more > 0 {
		evidence = append(evidence, "and "+prose.Count(more, "more line"))
	}
	for _, holder := range f.HeldBy[:min(len(f.HeldBy), maxList)] {
		holders = append(holders, boundedResource(holder))
	}
	f.Evidence, f.HeldBy = evidence, holders
	return f
}

func boundedResource(r finding.Resource) finding.Resource {
	r.ID, r.Name = prose.Cut(r.ID, maxName), prose.Cut(r.Name, maxName)
	return r
}
