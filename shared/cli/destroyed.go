package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clustersweep/clustersweep/shared/assess"
	"github.com/clustersweep/clustersweep/shared/destroylog"
	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/report"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

func (a *app) destroyedCommand() *cobra.Command {
	var ccoctlName string
	var publish bool
	cmd := &cobra.Command{
		Use:   "destroyed ID|DIR|metadata.json|LOG",
		Short: "Report a cluster destroyed, and clean up after it",
		Long: `Records in the ledger that a cluster was destroyed, then cleans up after that
cluster alone, as clean does. The cluster is given by its infra id, its install
folder, its metadata.json or a destroy log; - reads standard input.

The report waives the grace period, never a sign of life: if an instance still
runs, it is named and nothing is changed. Any later life voids the report. It
stays in the ledger even if you decline the plan; --dry-run does not record it.`,
		Example: `  clustersweep destroyed poc1221-9q8l5
  clustersweep destroyed ./install-dir --ccoctl-name poc1221 --yes
  clustersweep destroyed .openshift_install.log --publish`,
		Args: oneArgument("an infra id, an install folder, metadata.json or a destroy log"),
		RunE: func(cmd *cobra.Command, args []string) error {
			cluster, err := destroylog.Resolve(args[0], a.Stdin)
			if err != nil {
				return usagef("%w", err)
			}
			if cluster.Warning != "" {
				a.notef("Warning: %s", cluster.Warning)
			}
			destroy := verdict.Report{ByPerson: true, CcoctlName: strings.TrimSpace(ccoctlName)}
			if a.flags.given("ccoctl-name") && destroy.CcoctlName == "" {
				return usagef("--ccoctl-name is empty")
			}
			if publish {
				return a.publishDestroyed(cmd.Context(), cluster.ID, destroy)
			}
			return a.cleanUpDestroyed(cmd.Context(), cluster.ID, destroy)
		},
	}
	a.findingFlags(cmd)
	a.ledgerFlags(cmd)
	a.accountFlags(cmd)
	a.policyFlags(cmd)
	a.changeFlags(cmd)
	cmd.Flags().StringVar(&ccoctlName, "ccoctl-name", "", "also report the roles and OIDC provider that ccoctl made under `NAME`")
	cmd.Flags().BoolVar(&publish, "publish", false, "record the report in a deployment, and leave the work to it")
	for _, local := range []string{"state", "dry-run", "grace", "regions", "ignore-regions", "max-changes", "fail-on"} {
		cmd.MarkFlagsMutuallyExclusive("publish", local)
	}
	return cmd
}

func (a *app) cleanUpDestroyed(ctx context.Context, cluster string, destroy verdict.Report) error {
	if err := a.requireConsent(); err != nil {
		return err
	}
	surveys, err := a.surveyDestroyed(ctx, cluster, destroy)
	if err != nil {
		return err
	}
	found := reportOf(surveys)
	living := slices.DeleteFunc(slices.Clone(found.Clusters), func(c *verdict.Cluster) bool {
		return c.State != verdict.Alive || !strings.EqualFold(c.ID, cluster)
	})
	if len(living) > 0 {
		return a.conclude(found, nil, func(t *report.Text) {
			for _, alive := range living {
				t.Verdict(alive)
			}
			t.Break()
			t.Linef("%s is not destroyed, so nothing was changed. Report it again once it is.", cluster)
		})
	}
	if len(found.Findings)+len(found.Gaps) == 0 {
		return a.conclude(found, nil, func(t *report.Text) {
			t.Linef("Nothing of %s is left. If you expected something, check the id and the account.", cluster)
		})
	}
	return a.cleanUp(ctx, surveys)
}

// surveyDestroyed records the report before reading, so that any life that the reading finds is later and voids it.
func (a *app) surveyDestroyed(ctx context.Context, cluster string, destroy verdict.Report) ([]survey, error) {
	a.flags.clusters = []string{cluster}
	if !a.flags.dryRun {
		if _, err := a.recordDestroyed(ctx, cluster, destroy); err != nil {
			return nil, err
		}
		return a.surveyAccounts(ctx, engine.Request{})
	}
	destroy.At, destroy.Source = a.Clock.Now(), "this dry run"
	surveys, err := a.surveyAccounts(ctx, engine.Request{})
	for i, s := range surveys {
		facts := s.Facts
		facts.Memory.Reports = map[string]verdict.Report{verdict.Key(cluster): destroy}
		surveys[i].Assessment = assess.Assess(facts, s.Policy)
	}
	return surveys, err
}

// recordDestroyed returns the accounts for which it recorded the report.
func (a *app) recordDestroyed(ctx context.Context, cluster string, destroy verdict.Report) (accounts []string, err error) {
	engines, err := a.engines(ctx)
	if err != nil {
		return nil, err
	}
	destroy.At, destroy.Source = a.Clock.Now(), a.account.Caller
	for _, e := range engines {
		if err := e.Ledger.RecordReport(ctx, e.Reader.ID, cluster, destroy); err != nil {
			return nil, failedf("the report could not be recorded, so nothing was changed: %w", err)
		}
		accounts = append(accounts, e.Reader.ID)
	}
	return accounts, nil
}
