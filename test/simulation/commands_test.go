package simulation

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/clustersweep/clustersweep/shared/assess"
	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/settings"
)

// terminal makes the engine calls that the command line makes.
type terminal struct {
	*engine.Engine
	settings *settings.Settings
}

func newTerminal(ctx context.Context, a *sandbox.Account, store ledger.Store, s *settings.Settings) (terminal, error) {
	l, err := ledger.Open(ctx, store)
	return terminal{&engine.Engine{Reader: a.Cloud(), Ledger: l, Clock: a, Actor: "a person"}, s}, err
}

func (t terminal) scan(ctx context.Context, clusters ...string) (*assess.Assessment, error) {
	return t.Scan(ctx, engine.Request{Policy: assess.Policy{Settings: t.settings, Fallback: settings.Enforce, Clusters: clusters}})
}

// clean fails unless every step is done.
func (t terminal) clean(ctx context.Context) error {
	planned, err := t.scan(ctx)
	if err != nil {
		return err
	}
	outcome, err := t.Apply(ctx, planned)
	if err != nil {
		return err
	}
	for _, step := range outcome.Steps {
		if step.Result != engine.Done {
			err = errors.Join(err, fmt.Errorf("%s: %s: %s", step.Step.Describe(), step.Result, step.Reason))
		}
	}
	return err
}

// undoAll fails unless everything is put back.
func (t terminal) undoAll(ctx context.Context) error {
	entries, err := t.Ledger.History(ctx, t.Reader.ID, time.Time{})
	if err != nil {
		return err
	}
	restorations, err := t.Undo(ctx, entries)
	for _, r := range restorations {
		if r.Problem != "" {
			err = errors.Join(err, fmt.Errorf("undoing %s: %s", r.Step.Describe(), r.Problem))
		}
	}
	return err
}

func dump(a *sandbox.Account) []string { return a.Dump(owner.RestoredTag) }

func sameLines(what string, want, got []string) error {
	if diff := cmp.Diff(want, got); diff != "" {
		return fmt.Errorf("%s (-want +got):\n%s", what, diff)
	}
	return nil
}
