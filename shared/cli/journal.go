package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/settings"
)

// A run's entries are looked for from this long before its start, in case the clock was corrected meanwhile.
const clockSetBack = 24 * time.Hour

// journalQuery picks journal entries, together with --cluster.
type journalQuery struct {
	run   string
	since time.Duration
	would bool
}

// journal is the entries of one account that a query picked, oldest first.
type journal struct {
	engine  *engine.Engine
	entries []ledger.Entry
}

// readJournals leaves out the accounts with no entry. A run that no account knows is bad usage.
func (a *app) readJournals(ctx context.Context, query journalQuery) (journals []journal, err error) {
	engines, err := a.engines(ctx)
	if err != nil {
		return nil, err
	}
	var since time.Time
	if a.flags.given("since") {
		since = a.Clock.Now().Add(-query.since)
	}
	if begun, dated := engine.RunBegun(query.run); dated && begun.Add(-clockSetBack).After(since) {
		since = begun.Add(-clockSetBack)
	}
	runKnown := false
	for _, e := range engines {
		read := e.Ledger.History
		if query.would {
			read = e.Ledger.WouldHistory
		}
		entries, err := read(ctx, e.Reader.ID, since)
		if err != nil {
			return nil, err
		}
		entries = slices.DeleteFunc(entries, func(entry ledger.Entry) bool {
			return query.run != "" && !strings.EqualFold(entry.Run, query.run)
		})
		runKnown = runKnown || len(entries) > 0
		if entries = slices.DeleteFunc(entries, a.outsideClusters); len(entries) > 0 {
			journals = append(journals, journal{e, entries})
		}
	}
	if query.run != "" && !runKnown {
		return nil, usagef("this ledger has no run %q for the account; `%s` lists the runs, and --stack and --accounts reach others",
			query.run, a.commandLine("history"))
	}
	return journals, nil
}

func (a *app) outsideClusters(entry ledger.Entry) bool {
	return len(a.flags.clusters) > 0 &&
		!slices.ContainsFunc(entry.Step.Clusters, func(cluster string) bool { return settings.MatchAny(a.flags.clusters, cluster) })
}
