package alert

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/ledger"
)

// toldFindings is what people already know of an account.
type toldFindings struct {
	table ledger.Table[ledger.Told]
	rows  map[string]ledger.Row[ledger.Told]
}

// loadTold reads what bears on a report: only a whole one says anything about the problems that it lacks.
func (n *Notifier) loadTold(ctx context.Context, report Report) (_ toldFindings, err error) {
	told := toldFindings{n.Ledger.Told(report.Account), map[string]ledger.Row[ledger.Told]{}}
	var rows []ledger.Row[ledger.Told]
	if report.Whole {
		rows, err = told.table.List(ctx, "", "")
	} else {
		identities := make([]string, len(report.Findings))
		for i, f := range report.Findings {
			identities[i] = Identity(f)
		}
		rows, err = told.table.Some(ctx, identities)
	}
	for _, row := range rows {
		told.rows[row.Key] = row
	}
	return told, err
}

// states sums up the open findings by identity. A group with several bad rules has several of one identity.
func states(findings []finding.Finding) map[string]ledger.Told {
	all := map[string]ledger.Told{}
	for _, f := range findings {
		if Open(f) {
			id := Identity(f)
			all[id] = ledger.Told{States: append(all[id].States, string(f.Status)+" "+string(f.Severity))}
		}
	}
	return all
}

// fresh returns the identities that are unheard of, have more findings, or have a new status or severity.
func (t toldFindings) fresh(findings []finding.Finding) map[string]bool {
	fresh := map[string]bool{}
	for id, now := range states(findings) {
		known := t.rows[id].Value.States
		fresh[id] = len(now.States) > len(known) ||
			slices.ContainsFunc(now.States, func(state string) bool { return !slices.Contains(known, state) })
	}
	return fresh
}

// note may lose a race with another report of the same finding, which is then told twice at worst.
func (t toldFindings) note(ctx context.Context, items []Item) error {
	var found []finding.Finding
	for _, item := range items {
		if item.Kind == Found {
			found = append(found, item.Finding)
		}
	}
	var rows []ledger.Row[ledger.Told]
	for id, state := range states(found) {
		rows = append(rows, ledger.Row[ledger.Told]{Key: id, Version: t.rows[id].Version, Value: state})
	}
	return unlessConflict(t.table.Swap(ctx, rows...))
}

// forget drops the problems that are gone, so that one that comes back is news again.
func (t toldFindings) forget(ctx context.Context, report Report) error {
	gone := report.Gone()
	var deletions errgroup.Group
	deletions.SetLimit(ledger.WritesAtOnce)
	for id, row := range t.rows {
		if gone(id) {
			deletions.Go(func() error { return unlessConflict(t.table.Delete(ctx, id, row.Version)) })
		}
	}
	return deletions.Wait()
}

// Gone returns a test of whether the report shows that the problem with an identity is over.
func (r Report) Gone() func(identity string) bool {
	fixed, present := map[string]bool{}, map[string]bool{}
	for _, f := range r.Findings {
		if changed(f) {
			fixed[Identity(f)] = true
		} else {
			present[Identity(f)] = true
		}
	}
	return func(identity string) bool { return !present[identity] && (r.Whole || fixed[identity]) }
}
