package cli

import (
	"github.com/spf13/cobra"

	"github.com/clustersweep/clustersweep/shared/engine"
)

func (a *app) cleanCommand() *cobra.Command {
	var request engine.Request
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Show the plan, ask, and carry it out",
		Long: `Scans, shows what stays and why, then shows the plan as a diff and asks.

Before each change, liveness and references are read again and the journal is
written, so that undo can put it back. What a failed read holds back stays; the
rest is done. Ctrl-C finishes the changes in hand and says what was done.`,
		Example: `  clustersweep clean
  clustersweep clean --dry-run
  clustersweep clean --cluster 'ci-op-*' --yes`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.requireConsent(); err != nil {
				return err
			}
			surveys, err := a.surveyAccounts(cmd.Context(), request)
			if err != nil {
				return err
			}
			return a.cleanUp(cmd.Context(), surveys)
		},
	}
	a.findingFlags(cmd)
	a.ledgerFlags(cmd)
	a.accountFlags(cmd)
	a.clusterFlag(cmd)
	a.policyFlags(cmd)
	a.changeFlags(cmd)
	deepFlag(cmd, &request)
	return cmd
}
