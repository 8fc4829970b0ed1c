package ledger

import (
	"cmp"
	"context"
	"reflect"
	"time"

	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

// A cluster of which nothing has been seen for this long is forgotten, unless it is hosted.
const forgetAfter = 90 * 24 * time.Hour

// Sighting is a stored verdict.Sighting.
type Sighting struct{ verdict.Sighting }

// Expires implements Expirer.
func (s Sighting) Expires() time.Time {
	if s.Hosted {
		return time.Time{}
	}
	return s.LastSeen.Add(forgetAfter)
}

// Sightings holds what was seen of each cluster, by verdict.Key.
func (l *Ledger) Sightings(account string) Table[Sighting] {
	return newTable[Sighting](l, "sighting", account)
}

// RecordSightings merges new sightings into the stored ones, and writes those that changed.
func (l *Ledger) RecordSightings(ctx context.Context, account string, seen map[string]verdict.Sighting) error {
	if len(seen) == 0 {
		return nil
	}
	return untilNoConflict(func() error {
		stored, err := l.Sightings(account).List(ctx, "", "")
		if err != nil {
			return err
		}
		rows := make(map[string]Row[Sighting], len(stored))
		for _, row := range stored {
			rows[row.Key] = row
		}
		var changed []Row[Sighting]
		for id, sighting := range seen {
			old := rows[id].Value.Merge(verdict.Sighting{})
			if merged := old.Merge(sighting); !reflect.DeepEqual(merged, old) {
				changed = append(changed, Row[Sighting]{Key: id, Version: rows[id].Version, Value: Sighting{merged}})
			}
		}
		return l.Sightings(account).Swap(ctx, changed...)
	})
}

// Reports holds the destroy reports, by verdict.Key.
func (l *Ledger) Reports(account string) Table[verdict.Report] {
	return newTable[verdict.Report](l, "report", account)
}

// RecordReport keeps a cluster's latest destroy report. For a hosted cluster only a person's counts,
// so CloudTrail's does not displace it.
func (l *Ledger) RecordReport(ctx context.Context, account, cluster string, report verdict.Report) error {
	sighting, err := l.Sightings(account).Get(ctx, verdict.Key(cluster))
	if err != nil {
		return err
	}
	return l.Reports(account).Update(ctx, verdict.Key(cluster), func(stored *verdict.Report) error {
		if report.At.Before(stored.At) || sighting.Value.Hosted && stored.ByPerson && !report.ByPerson {
			return ErrUnchanged
		}
		if report.CcoctlName == "" {
			report.CcoctlName = stored.CcoctlName
		}
		*stored = report
		return nil
	})
}

// AccountState is how the whole-account scans of one account went.
type AccountState struct {
	LastScan         time.Time `json:"lastScan,omitzero"`
	LastCompleteScan time.Time `json:"lastCompleteScan,omitzero"`
	// BlindScans counts the scans running in which no cluster could be judged dead.
	BlindScans int `json:"blindScans,omitempty"`
}

// Accounts holds each scanned account's state, by id.
func (l *Ledger) Accounts() Table[AccountState] { return newTable[AccountState](l, "account", "") }

// Recollections holds what the last whole-account scan learnt of IAM and of groups' owners, by account id.
func (l *Ledger) Recollections() Table[snapshot.Recollection] {
	return newTable[snapshot.Recollection](l, "recollection", "")
}

// Memory is what earlier scans of an account left for the next verdicts.
func (l *Ledger) Memory(ctx context.Context, account string) (verdict.Memory, error) {
	sightings, sightingsErr := l.Sightings(account).All(ctx)
	reports, reportsErr := l.Reports(account).All(ctx)
	state, stateErr := l.Accounts().Get(ctx, account)
	memory := verdict.Memory{
		Sightings: make(map[string]verdict.Sighting, len(sightings)), Reports: reports,
		LastCompleteScan: state.Value.LastCompleteScan, BlindScans: state.Value.BlindScans,
	}
	for key, sighting := range sightings {
		memory.Sightings[key] = sighting.Sighting
	}
	return memory, cmp.Or(sightingsErr, reportsErr, stateErr)
}
