package ledger

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// RestoreWindow is how far back self-repair looks in the journal.
const RestoreWindow = 30 * 24 * time.Hour

// Removal finds the entry under which a resource, given by name or id, was last removed.
// It returns nil if there is none within the RestoreWindow, or if it has been put back.
func (l *Ledger) Removal(ctx context.Context, account, region string, kind snapshot.Kind, name string, now time.Time) (*Entry, error) {
	entries, err := l.History(ctx, account, now.Add(-RestoreWindow))
	if err != nil {
		return nil, err
	}
	missing := func(target snapshot.Resource) bool {
		return target.Kind == kind && (target.Region == "" || target.Region == region) &&
			(target.ID == name || strings.EqualFold(target.Name, name))
	}
	for _, entry := range slices.Backward(entries) {
		if entry.Step.Action == plan.RepairRules || !slices.ContainsFunc(entry.Step.Targets, missing) {
			continue
		}
		if entry.Undoable() {
			return &entry, nil
		}
		if entry.State == Undone {
			break
		}
	}
	return nil, nil //nolint:nilnil // Most missing resources were not removed by us.
}
