package alert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// Restoration is a step that clustersweep took back by itself.
type Restoration struct {
	Step plan.Step
	// NewIDs gives the id of each recreated resource, by its old id.
	NewIDs map[string]string
	Notes  []string
	// Problem says what could not be put back.
	Problem string
}

func (r Restoration) items(account, run string) (items []Item) {
	for _, target := range r.Step.Targets {
		f := stepFinding(account, r.Step, target)
		f.Severity, f.Evidence = finding.High, slices.Clone(r.Notes)
		f.Summary = "clustersweep had removed " + target.Describe() + ", and has put it back."
		item := Item{Kind: Restored, Run: run}
		if id := r.NewIDs[target.ID]; id != "" {
			item.NewIDs = map[string]string{target.ID: id}
			if target.Kind == snapshot.KindGroup {
				f.Fix = fmt.Sprintf("Its id is now %s. Replace %s with that wherever it is named: "+
					"machine sets, machine templates, node classes and launch templates.", id, target.ID)
			}
		}
		if r.Problem != "" {
			f.Status, f.Severity = finding.Failed, finding.Critical
			f.Summary = "clustersweep had removed " + target.Describe() + ", and has not put it all back: " + r.Problem
		}
		item.Finding = f
		items = append(items, item)
	}
	return items
}

func journalItems(entry ledger.Entry) (items []Item) {
	for _, target := range entry.Step.Targets {
		f := stepFinding(entry.Account, entry.Step, target)
		f.Severity, f.Status, f.Evidence = finding.Info, finding.Removed, ruleChanges([]plan.Step{entry.Step}, target.ID)
		if entry.Step.Action == plan.RepairRules {
			f.Status = finding.Repaired
		}
		if entry.State != ledger.Done {
			f.Severity, f.Status = finding.Medium, finding.Failed
			f.Summary = "It may be partly done: " + cmp.Or(entry.Note, "the run did not finish")
		}
		items = append(items, Item{Kind: Changed, Finding: f, Run: entry.Run})
	}
	return items
}

// ruleChanges tells what the steps did to a repaired group's rules, or to other groups' rules that named a removed one.
func ruleChanges(steps []plan.Step, group string) (lines []string) {
	for _, step := range steps {
		var added []string
		for _, rule := range step.Add {
			if rule.Group == group {
				added = append(added, rule.Traffic())
			}
		}
		if len(added) > 0 {
			lines = append(lines, "added "+strings.Join(added, ", "))
		}
		for _, rule := range step.Revoke {
			at := slices.IndexFunc(step.Neighbours, func(neighbour snapshot.Resource) bool { return neighbour.ID == rule.Group })
			if step.Action == plan.RepairRules && rule.Group == group {
				lines = append(lines, "revoked "+rule.Traffic())
			} else if at >= 0 && rule.PeerGroup == group {
				lines = append(lines, "revoked "+rule.Traffic()+" in "+step.Neighbours[at].Describe())
			}
		}
	}
	return lines
}

func stepFinding(account string, step plan.Step, target snapshot.Resource) finding.Finding {
	f := finding.New(step.Code, target.Subject(), "")
	f.Account, f.Region = account, step.Region
	if len(step.Clusters) > 0 {
		f.Cluster = step.Clusters[0]
	}
	return f
}

func pauseItem(account string, hold ledger.Hold) Item {
	f := finding.New(finding.AccountChangeCapReached, finding.Resource{Type: "account", ID: account},
		"Nothing in this account is changed until a person resumes it: "+hold.Reason+".")
	f.Account, f.Fix = account, "Read the journal to see that the changes were right, and raise max_changes if so many are normal."
	return Item{Kind: Paused, Finding: f}
}
