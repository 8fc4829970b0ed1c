package cli

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/report"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/sorted"
)

const parallelStatusReads = 16

type statusResult struct {
	report.Document
	// Deployment is nil for an embedded ledger.
	Deployment *deploymentStatus `json:"deployment"`
	// Modes are those that the settings at hand give, by setting.
	Modes    map[string]settings.Mode `json:"modes"`
	Pauses   []hold                   `json:"pauses"`
	Accounts []accountStatus          `json:"accounts"`
}

type deploymentStatus struct {
	Stack             string `json:"stack"`
	Region            string `json:"region"`
	Mode              string `json:"mode"`
	WaitingChecks     int    `json:"waitingChecks"`
	DeadLetters       int    `json:"deadLetters"`
	UndeliveredAlerts int    `json:"undeliveredAlerts"`
}

type accountStatus struct {
	ID string `json:"id"`
	ledger.AccountState
	LastSweep       time.Time `json:"lastSweep,omitzero"`
	Overdue         bool      `json:"overdue"`
	Paused          bool      `json:"paused"`
	ChangesLastHour int       `json:"changesLastHour"`
	Protected       []hold    `json:"protected"`
}

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show modes, holds, the last sweep and dead letters",
		Long: `Shows what the ledger says of each account. With --stack it is the deployment's
ledger, and its mode, waiting checks and dead letters are shown too.`,
		Example: "  clustersweep status\n  clustersweep status --stack clustersweep",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := a.readStatus(cmd.Context())
			if err != nil {
				return err
			}
			return a.print(result, func(t *report.Text) { a.writeStatus(t, result) })
		},
	}
	a.outputFlag(cmd)
	a.ledgerFlags(cmd)
	a.offlineFlag(cmd)
	listFlag(cmd, &a.flags.accounts, "accounts", "only this `LIST` of account ids and organizational unit ids", parseSelector)
	return cmd
}

func (a *app) readStatus(ctx context.Context) (result statusResult, err error) {
	loaded, err := a.settings()
	if err != nil {
		return result, err
	}
	result.Modes = modesOf(loaded)
	book, err := a.ledger(ctx)
	if err != nil {
		return result, err
	}
	if result.Pauses, err = listHolds(ctx, book.Pauses()); err != nil {
		return result, err
	}
	if result.Accounts, err = a.readAccounts(ctx, book, result.Pauses); err != nil || a.flags.stack == "" {
		return result, err
	}
	result.Deployment, err = a.readDeployment(ctx, book)
	return result, err
}

func modesOf(s *settings.Settings) map[string]settings.Mode {
	modes := map[string]settings.Mode{}
	add := func(prefix string, mode settings.Mode, codes map[string]settings.Mode) {
		if mode != "" {
			modes[prefix+"mode"] = mode
		}
		for code, mode := range codes {
			modes[prefix+"codes."+code] = mode
		}
	}
	add("", s.Mode, s.Codes)
	for place, override := range s.Accounts {
		add("accounts."+place+".", override.Mode, override.Codes)
	}
	for _, rule := range s.Rules {
		add("rules."+rule.Name+".", rule.Mode, nil)
	}
	return modes
}

func (a *app) readAccounts(ctx context.Context, book *ledger.Ledger, pauses []hold) ([]accountStatus, error) {
	scans, err := book.Accounts().All(ctx)
	if err != nil {
		return nil, err
	}
	sweeps, err := book.Sweeps().All(ctx)
	if err != nil {
		return nil, err
	}
	ids, err := a.statusAccounts(ctx, slices.AppendSeq(slices.Collect(maps.Keys(scans)), maps.Keys(sweeps)))
	if err != nil {
		return nil, err
	}
	accounts, now := make([]accountStatus, len(ids)), a.Clock.Now()
	var reads errgroup.Group
	reads.SetLimit(parallelStatusReads)
	for i, id := range ids {
		accounts[i] = accountStatus{
			ID: id, AccountState: scans[id], LastSweep: sweeps[id].LastFinished, Overdue: sweeps[id].Overdue(now),
			Paused: slices.ContainsFunc(pauses, func(pause hold) bool { return pause.Subject == id || pause.Subject == ledger.AllAccounts }),
		}
		reads.Go(func() (err error) {
			if accounts[i].ChangesLastHour, err = book.Spent(ctx, id, now); err == nil {
				accounts[i].Protected, err = listHolds(ctx, book.Protections(id))
			}
			return err
		})
	}
	return accounts, reads.Wait()
}

// statusAccounts adds the account of the credentials, in which a cluster may be protected before any scan.
func (a *app) statusAccounts(ctx context.Context, known []string) ([]string, error) {
	ids, err := a.namedAccounts(ctx)
	if err != nil {
		return nil, err
	}
	if slices.Contains(ids, ledger.AllAccounts) {
		ids = known
		if account, err := a.connect(ctx); err == nil {
			ids = append(ids, account.ID)
		} else if !a.flags.offline {
			a.notef("Showing only the accounts that were scanned: %v", err)
		}
	}
	return sorted.Set(ids), nil
}

func (a *app) readDeployment(ctx context.Context, book *ledger.Ledger) (*deploymentStatus, error) {
	queues, err := a.deadLetterQueues(ctx)
	if err != nil {
		return nil, err
	}
	status := &deploymentStatus{Stack: a.flags.stack, Region: a.account.Region(), Mode: a.stack[deployment.OutputMode]}
	if status.DeadLetters, err = queues.Count(ctx); err != nil {
		return nil, err
	}
	if status.UndeliveredAlerts, err = book.Undelivered(ctx, a.Clock.Now()); err != nil {
		return nil, err
	}
	checks, err := book.Checks().List(ctx, "", "")
	status.WaitingChecks = len(checks)
	return status, err
}
