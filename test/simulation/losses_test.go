package simulation

import (
	"slices"

	"github.com/clustersweep/clustersweep/shared/sandbox"
)

// loss is a line of the account's dump.
type loss struct {
	line string
	// clusters are those whose parts the line names.
	clusters []string
}

// disturb frees undo from restoring what involves a cluster, since somebody else has changed its parts.
func (h *history) disturb(cluster string) {
	a := &h.audit
	a.disturbed[cluster] = h.account.Now()
	involves := func(l loss) bool { return slices.Contains(l.clusters, cluster) }
	a.losses, a.repaired = slices.DeleteFunc(a.losses, involves), slices.DeleteFunc(a.repaired, involves)
}

func (a *audit) beginUndo(account *sandbox.Account) {
	a.undoing = true
	for _, r := range account.All() {
		a.bystanders[r.ID] = !a.journalled[r.ID]
	}
}

func (a *audit) notRestored(lines []string) (wrong []string) {
	for _, l := range a.losses {
		if _, back := slices.BinarySearch(lines, l.line); !back {
			wrong = append(wrong, "missing: "+l.line)
		}
	}
	for _, l := range a.repaired {
		if slices.Contains(lines, l.line) {
			wrong = append(wrong, "left over: "+l.line)
		}
	}
	slices.Sort(wrong)
	return slices.Compact(wrong)
}

func (p *process) noteLoss(r *sandbox.Resource, rules ...sandbox.Rule) {
	lines := p.linesOf(r)
	for _, rule := range rules {
		if !isReplacement(rule) {
			lines = append(lines, p.linesOf(r, rule)...)
		}
	}
	tooLateForTheJournal := func(cluster string) bool { return !p.audit.disturbed[cluster].Before(p.seen(r.ID)) }
	for _, line := range lines {
		if !slices.ContainsFunc(line.clusters, tooLateForTheJournal) {
			p.audit.losses = append(p.audit.losses, line)
		}
	}
}

// linesOf describes a resource as if it had only these rules.
func (p *process) linesOf(r *sandbox.Resource, rules ...sandbox.Rule) (lines []loss) {
	bare, ids := *r, []string{r.ID}
	bare.Rules = rules
	for _, rule := range rules {
		ids = append(ids, rule.Peer)
	}
	var clusters []string
	for _, id := range ids {
		if owner := p.truth.owners[id]; owner != nil {
			clusters = append(clusters, owner.ID)
		}
	}
	for _, line := range p.account.Describe(&bare) {
		lines = append(lines, loss{line, clusters})
	}
	return lines
}
