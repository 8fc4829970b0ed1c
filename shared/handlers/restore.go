package handlers

import (
	"context"

	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/work"
)

// QueueRestore asks remediate to put back a profile or a group that a launch missed, if the journal says that
// we removed it. It returns that entry, or nil.
func (d *Deps) QueueRestore(ctx context.Context, account, region string, kind snapshot.Kind, name string) (*ledger.Entry, error) {
	entry, err := d.Ledger.Removal(ctx, account, region, kind, name, d.Clock.Now())
	if err != nil || entry == nil {
		return entry, err
	}
	job := work.Job{Kind: work.Restore, Account: account, Region: region, Missing: kind, Subject: name}
	return entry, d.Queue.Send(ctx, work.Message{Job: job, Attempt: entry.Key()})
}
