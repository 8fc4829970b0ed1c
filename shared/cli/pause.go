package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/org"
	"github.com/clustersweep/clustersweep/shared/report"
)

// hold is a ledger.Hold with what it holds: an account, all accounts, or a cluster.
type hold struct {
	Subject string `json:"subject"`
	ledger.Hold
}

type pauseResult struct {
	report.Document
	// Pauses are all that are in force afterwards.
	Pauses []hold `json:"pauses"`
}

func (a *app) pauseCommand() *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:   "pause",
		Short: "Stop all changes, at once and without a deploy",
		Long: `Records in the ledger that nothing may be changed, in any account or in those of
--accounts. A cleanup that is running stops before its next step. Scans, alerts
and undo go on. Pass --stack to pause a deployment.`,
		Example: `  clustersweep pause --stack clustersweep --reason 'release freeze'
  clustersweep pause --stack clustersweep --accounts 123456789012`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.pause(cmd.Context(), reason) },
	}
	a.pauseFlags(cmd)
	cmd.Flags().StringVar(&reason, "reason", "", "`TEXT` that status will show")
	return cmd
}

func (a *app) resumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume",
		Short: "Lift a pause",
		Long: `Lifts the pause of all accounts or, with --accounts, the pauses of those.

An account that has a pause of its own, as from reaching its cap three hours
running, stays paused until it is named. --accounts all lifts every pause.`,
		Example: `  clustersweep resume --stack clustersweep
  clustersweep resume --stack clustersweep --accounts 123456789012`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.resume(cmd.Context()) },
	}
	a.pauseFlags(cmd)
	return cmd
}

func (a *app) pauseFlags(cmd *cobra.Command) {
	a.outputFlag(cmd)
	a.ledgerFlags(cmd)
	listFlag(cmd, &a.flags.accounts, "accounts", "only this `LIST` of account ids and organizational unit ids", parseSelector)
}

// namedAccounts gives the ids of --accounts, or else ledger.AllAccounts. It asks AWS only to resolve
// an organizational unit, so that a pause depends on as little as can be.
func (a *app) namedAccounts(ctx context.Context) (keys []string, err error) {
	if len(a.flags.accounts) == 0 || slices.Contains(a.flags.accounts, org.All) {
		return []string{ledger.AllAccounts}, nil
	}
	if !slices.ContainsFunc(a.flags.accounts, func(id string) bool { return strings.Contains(id, "-") }) {
		return a.flags.accounts, nil
	}
	if _, err := a.connect(ctx); err != nil {
		return nil, err
	}
	accounts, err := a.selectAccounts(ctx, a.flags.accounts)
	for _, account := range accounts {
		keys = append(keys, account.ID)
	}
	return keys, err
}

func (a *app) pause(ctx context.Context, reason string) error {
	book, err := a.ledger(ctx)
	if err != nil {
		return err
	}
	keys, err := a.namedAccounts(ctx)
	if err != nil {
		return err
	}
	by := "paused at the command line"
	if a.account != nil {
		by = "paused by " + a.account.Caller
	}
	for _, key := range keys {
		if err := book.Pauses().Put(ctx, key, ledger.Hold{Since: a.Clock.Now(), Reason: cmp.Or(reason, by)}); err != nil {
			return failedf("the pause of %s was not recorded: %w", pausedName(key), err)
		}
	}
	if a.flags.stack == "" {
		a.notef("This pauses only the commands that use this ledger. To pause a deployment, pass --stack.")
	}
	return a.printPauses(ctx, book, func(t *report.Text) { t.Linef("Paused. To go on: `%s`", a.commandLine("resume")) })
}

func (a *app) resume(ctx context.Context) error {
	book, err := a.ledger(ctx)
	if err != nil {
		return err
	}
	keys, err := a.namedAccounts(ctx)
	if err != nil {
		return err
	}
	if slices.Contains(a.flags.accounts, org.All) {
		pauses, err := book.Pauses().All(ctx)
		if err != nil {
			return err
		}
		keys = slices.Sorted(maps.Keys(pauses))
	}
	var lifted []string
	for _, key := range keys {
		if was, err := book.Resume(ctx, key); err != nil {
			return failedf("the pause of %s was not lifted: %w", pausedName(key), err)
		} else if was {
			lifted = append(lifted, pausedName(key))
		}
	}
	return a.printPauses(ctx, book, func(t *report.Text) {
		if len(lifted) == 0 {
			t.Linef("There was no such pause to lift.")
		} else {
			t.Linef("Lifted the pause of %s.", strings.Join(lifted, ", "))
		}
	})
}

func (a *app) printPauses(ctx context.Context, book *ledger.Ledger, first func(*report.Text)) error {
	pauses, err := listHolds(ctx, book.Pauses())
	if err != nil {
		return err
	}
	return a.print(pauseResult{Pauses: pauses}, func(t *report.Text) {
		first(t)
		writePauses(t, pauses)
	})
}

func listHolds(ctx context.Context, table ledger.Table[ledger.Hold]) ([]hold, error) {
	rows, err := table.List(ctx, "", "")
	holds := make([]hold, len(rows))
	for i, row := range rows {
		holds[i] = hold{row.Key, row.Value}
	}
	return holds, err
}

func writePauses(t *report.Text, pauses []hold) {
	if len(pauses) == 0 {
		return
	}
	t.Heading("Paused")
	for _, pause := range pauses {
		t.Linef("  %s, since %s: %s", pausedName(pause.Subject), finding.Moment(pause.Since), pause.Reason)
	}
	if slices.ContainsFunc(pauses, func(pause hold) bool { return pause.Subject != ledger.AllAccounts }) {
		t.Linef("  An account's own pause is lifted by resume with --accounts ID.")
	}
}

func pausedName(key string) string {
	if key == ledger.AllAccounts {
		return "all accounts"
	}
	return "account " + key
}
