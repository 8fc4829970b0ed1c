// Package hub mirrors the open findings in Security Hub, and archives each when its problem is gone.
package hub

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/securityhub"
	"github.com/aws/aws-sdk-go-v2/service/securityhub/types"
	"golang.org/x/sync/errgroup"

	"github.com/clustersweep/clustersweep/shared/alert"
	"github.com/clustersweep/clustersweep/shared/ledger"
)

const (
	batchSize = 100
	// Security Hub deletes a finding that has had no update for 90 days.
	refreshAfter = 7 * 24 * time.Hour
)

type importAPI interface {
	BatchImportFindings(context.Context, *securityhub.BatchImportFindingsInput, ...func(*securityhub.Options),
	) (*securityhub.BatchImportFindingsOutput, error)
}

// Hub implements alert.Mirror.
type Hub struct {
	client    importAPI
	origin    alert.Origin
	partition string
	ledger    *ledger.Ledger
}

// New mirrors into the Security Hub of the deployment's home account and region.
func New(cfg aws.Config, origin alert.Origin, partition string, l *ledger.Ledger) *Hub {
	return &Hub{securityhub.NewFromConfig(cfg), origin, partition, l}
}

type update struct {
	identity string
	ledger.Exported
	resolved bool
}

// Sync implements alert.Mirror. The ledger notes only what Security Hub accepted, so the next sweep sends the rest.
func (h *Hub) Sync(ctx context.Context, report alert.Report, now time.Time) error {
	exported, err := h.ledger.Exports(report.Account).All(ctx)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(updates(report, exported, now), batchSize) {
		err = errors.Join(err, h.importBatch(ctx, report.Account, batch))
	}
	return err
}

func updates(report alert.Report, exported map[string]ledger.Exported, now time.Time) (all []update) {
	open, gone := map[string]ledger.Exported{}, report.Gone()
	for _, f := range report.Findings {
		id := alert.Identity(f)
		if worst, seen := open[id]; alert.Open(f) && (!seen || !worst.Finding.Severity.AtLeast(f.Severity)) {
			open[id] = ledger.Exported{Finding: alert.Bounded(f), Created: now, Updated: now}
		}
	}
	for id, old := range exported {
		current, isOpen := open[id]
		switch {
		case gone(id):
			old.Updated = now
			all = append(all, update{id, old, true})
		case isOpen && (current.Finding.Status != old.Finding.Status || current.Finding.Severity != old.Finding.Severity ||
			now.Sub(old.Updated) >= refreshAfter):
			current.Created = old.Created
			all = append(all, update{id, current, false})
		}
		delete(open, id)
	}
	for id, current := range open {
		all = append(all, update{id, current, false})
	}
	return all
}

func (h *Hub) importBatch(ctx context.Context, account string, batch []update) error {
	findings := make([]types.AwsSecurityFinding, len(batch))
	for i, u := range batch {
		findings[i] = h.format(account, u)
	}
	out, err := h.client.BatchImportFindings(ctx, &securityhub.BatchImportFindingsInput{Findings: findings})
	if err != nil {
		return err
	}
	var notes errgroup.Group
	notes.SetLimit(ledger.WritesAtOnce)
	for i, u := range batch {
		at := slices.IndexFunc(out.FailedFindings, func(failure types.ImportFindingsError) bool {
			return aws.ToString(failure.Id) == *findings[i].Id
		})
		switch {
		case at >= 0:
			err = errors.Join(err, fmt.Errorf("finding %s was refused: %s", *findings[i].Id, aws.ToString(out.FailedFindings[at].ErrorMessage)))
		case u.resolved:
			notes.Go(func() error { return h.ledger.Exports(account).Delete(ctx, u.identity, 0) })
		default:
			notes.Go(func() error { return h.ledger.Exports(account).Put(ctx, u.identity, u.Exported) })
		}
	}
	return errors.Join(err, notes.Wait())
}
