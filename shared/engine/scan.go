package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/clustersweep/clustersweep/shared/assess"
	"github.com/clustersweep/clustersweep/shared/exposure"
	"github.com/clustersweep/clustersweep/shared/inventory"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

const (
	// Remembered tags are read again after this long, so that a report follows an edit the same day.
	recallFor = 6 * time.Hour
	// A cluster that was seen this recently has its costly leftovers looked for, even if nothing else of it remains.
	suspectFor = 7 * 24 * time.Hour
)

// Request says what to scan and how to judge it.
type Request struct {
	Scope  snapshot.Scope
	Policy assess.Policy
	// Deep reads every profile's tags and every kind of leftover.
	Deep bool
	// Explain is a name whose tags are read whatever it suggests.
	Explain string
	// Recall lets a scheduled sweep use the profile tags of earlier ones, where the account only reports.
	Recall bool
	// OpenedBy is who changed the group of a group scope, if an event told.
	OpenedBy string
}

// Scan reads and judges, and notes its sightings in the ledger. Failed reads are gaps, not errors.
func (e *Engine) Scan(ctx context.Context, request Request) (*assess.Assessment, error) {
	known, err := e.recall(ctx, request)
	if err != nil {
		return nil, err
	}
	options := inventory.Options{Scope: request.Scope, Deep: request.Deep, Explain: request.Explain, Known: known}
	a, err := e.survey(ctx, options, request.Policy, request.OpenedBy)
	if err != nil {
		return nil, err
	}
	if a.Facts.Snapshot.Unfocused() && !e.Reader.IsFrozen() {
		err = e.recordAccountScan(ctx, a.Facts.Snapshot)
	}
	return a, err
}

// recall is what the request may take from earlier scans. Names only say where to look, so any scan may have them.
func (e *Engine) recall(ctx context.Context, request Request) (snapshot.Recollection, error) {
	if request.Scope.Group != "" {
		return snapshot.Recollection{}, nil
	}
	stored, err := e.Ledger.Recollections().Get(ctx, e.Reader.ID)
	known := stored.Value
	if request.Scope.WholeAccount() && (!request.Recall || request.Policy.Settings.MayEnforce(e.account())) {
		known.Tagged, known.Providers = nil, nil
	}
	known.Tagged = slices.DeleteFunc(known.Tagged, func(p snapshot.Profile) bool { return e.Clock.Now().Sub(p.TagsRead) >= recallFor })
	return known, err
}

func (e *Engine) account() settings.Account { return settings.Account{ID: e.Reader.ID, Units: e.Units} }

// survey is a scan, and also the second reading before changes.
func (e *Engine) survey(ctx context.Context, options inventory.Options, policy assess.Policy, openedBy string) (*assess.Assessment, error) {
	options.IgnoreRegions, options.Progress = policy.Settings.IgnoredRegionsFor(e.account()), e.Progress
	if options.Focus = policy.Clusters; len(options.Focus) == 0 && policy.Rule != nil {
		options.Focus = policy.Rule.Clusters
	}
	facts := assess.Facts{Units: e.Units}
	var err error
	if options.Scope.Group == "" {
		if facts.Memory, err = e.Ledger.Memory(ctx, e.Reader.ID); err != nil {
			return nil, err
		}
		options.Suspects = suspects(facts.Memory, e.Clock.Now())
	}
	facts.Snapshot = inventory.Read(ctx, e.Reader, e.Clock.Now(), options)
	return e.judge(ctx, facts, policy, openedBy)
}

// judge assesses a reading under the holds of this moment, and records what it saw.
func (e *Engine) judge(ctx context.Context, facts assess.Facts, policy assess.Policy, openedBy string) (_ *assess.Assessment, err error) {
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("the scan was interrupted: %w", err)
	}
	account := e.Reader.ID
	if facts.Protections, err = e.protections(ctx); err != nil {
		return nil, err
	}
	if facts.Setbacks, err = e.setbacks(ctx, facts.Snapshot, openedBy); err != nil {
		return nil, err
	}
	a := assess.Assess(facts, policy)
	if e.Reader.IsFrozen() { // Old life under a new date would void a destroy report made in between.
		return a, nil
	}
	return a, e.Ledger.RecordSightings(ctx, account, sightings(a))
}

func suspects(memory verdict.Memory, now time.Time) (ids []string) {
	for id, sighting := range memory.Sightings {
		if now.Sub(sighting.LastSeen) < suspectFor || now.Sub(memory.Reports[id].At) < suspectFor {
			ids = append(ids, id)
		}
	}
	return ids
}

// sightings leaves out the clusters that were not examined, whose dates may be incomplete, unless they show life.
func sightings(a *assess.Assessment) map[string]verdict.Sighting {
	s, seen := a.Facts.Snapshot, map[string]verdict.Sighting{}
	for key, cluster := range a.Verdicts() {
		if s.Examines(cluster.ID) || cluster.State == verdict.Alive && s.Scope.Group == "" {
			seen[key] = cluster.Sighting
		}
	}
	return seen
}

func (e *Engine) protections(ctx context.Context) (map[string]string, error) {
	holds, err := e.Ledger.Protections(e.Reader.ID).All(ctx)
	reasons := make(map[string]string, len(holds))
	for key, hold := range holds {
		reasons[key] = cmp.Or(hold.Reason, "a person protected it")
	}
	return reasons, err
}

// setbacks asks, in a group's check, about that group alone, so that its cost does not grow with the account's past.
func (e *Engine) setbacks(ctx context.Context, s *snapshot.Snapshot, openedBy string) (_ map[string]plan.Setback, err error) {
	if s.Scope.Group == "" {
		return e.Ledger.Setbacks(ctx, s.Account)
	}
	known := map[string]plan.Setback{}
	for _, region := range s.Regions {
		for _, group := range region.Groups {
			if !exposure.MayBeOpen(&group) {
				continue
			}
			if known[group.ID], err = e.Ledger.SetbackOf(ctx, s.Account, group.ID, openedBy, s.Taken); err != nil {
				return nil, err
			}
		}
	}
	return known, nil
}

func (e *Engine) recordAccountScan(ctx context.Context, s *snapshot.Snapshot) error {
	_, blind := verdict.LifeGap(s)
	err := e.Ledger.Accounts().Update(ctx, s.Account, func(state *ledger.AccountState) error {
		if state.LastScan.After(s.Taken) {
			return ledger.ErrUnchanged
		}
		if state.LastScan = s.Taken; blind {
			state.BlindScans++
		} else {
			state.LastCompleteScan, state.BlindScans = s.Taken, 0
		}
		return nil
	})
	if _, unlisted := s.GapIn("", snapshot.Profiles, snapshot.Roles); err != nil || unlisted {
		return err
	}
	return e.Ledger.Recollections().Put(ctx, s.Account, inventory.Recollect(s))
}
