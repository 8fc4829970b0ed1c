package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/report"
)

type protectionResult struct {
	report.Document
	Cluster   string `json:"cluster"`
	Protected bool   `json:"protected"`
	// Accounts are those in which the command made a difference.
	Accounts []string `json:"accounts"`
}

func (a *app) protectCommand() *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:   "protect CLUSTER",
		Short: "Keep everything of one cluster, whatever its verdict",
		Long: `Records in the ledger that nothing of this cluster may be changed. It holds at
once, for all who use that ledger: pass --stack to hold back a deployment.

CLUSTER is an id as scan shows it, or the id of a security group that belongs to
no cluster. To protect by glob or by tag, use exclude in the settings.`,
		Example: `  clustersweep protect poc1221-9q8l5 --reason 'kept for a post-mortem'`,
		Args:    oneArgument("the id of a cluster"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.protect(cmd.Context(), strings.TrimSpace(args[0]), reason)
		},
	}
	a.protectionFlags(cmd)
	cmd.Flags().StringVar(&reason, "reason", "", "`TEXT` that status and explain will show")
	return cmd
}

func (a *app) unprotectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "unprotect CLUSTER",
		Short:   "Lift the protection that protect or undo gave a cluster",
		Example: "  clustersweep unprotect poc1221-9q8l5",
		Args:    oneArgument("the id of a cluster"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.unprotect(cmd.Context(), strings.TrimSpace(args[0]))
		},
	}
	a.protectionFlags(cmd)
	return cmd
}

func (a *app) protectionFlags(cmd *cobra.Command) {
	a.outputFlag(cmd)
	a.ledgerFlags(cmd)
	a.accountFlags(cmd)
}

// enginesForCluster refuses what is not one id, since its protection would hold nothing.
func (a *app) enginesForCluster(ctx context.Context, cluster string) ([]*engine.Engine, error) {
	if strings.ContainsAny(cluster, "*?[, ") {
		return nil, usagef("%q is not one cluster's id; globs and lists go under exclude.clusters in the settings", cluster)
	}
	return a.engines(ctx)
}

func (a *app) protect(ctx context.Context, cluster, reason string) error {
	engines, err := a.enginesForCluster(ctx, cluster)
	if err != nil {
		return err
	}
	result := protectionResult{Cluster: cluster, Protected: true}
	var seen []string
	for _, e := range engines {
		hold := ledger.Hold{Since: a.Clock.Now(), Reason: cmp.Or(reason, "protected by "+e.Actor)}
		if err := e.Ledger.Protect(ctx, e.Reader.ID, cluster, hold); err != nil {
			return failedf("%s is not protected in account %s: %w", cluster, e.Reader.ID, err)
		}
		sightings, err := e.Ledger.Sightings(e.Reader.ID).All(ctx)
		if err != nil {
			return err
		}
		seen, result.Accounts = slices.AppendSeq(seen, maps.Keys(sightings)), append(result.Accounts, e.Reader.ID)
	}
	if !strings.HasPrefix(cluster, "sg-") && !slices.ContainsFunc(seen, func(id string) bool { return strings.EqualFold(id, cluster) }) {
		a.notef("Warning: no scan has seen a cluster with the id %s, and ids must match whole%s", cluster, didYouMean(cluster, seen))
	}
	return a.print(result, func(t *report.Text) {
		t.Linef("%s is protected in account %s until you run `%s`",
			cluster, strings.Join(result.Accounts, ", "), a.commandLine("unprotect", cluster))
	})
}

func (a *app) unprotect(ctx context.Context, cluster string) error {
	engines, err := a.enginesForCluster(ctx, cluster)
	if err != nil {
		return err
	}
	result := protectionResult{Cluster: cluster, Accounts: []string{}}
	for _, e := range engines {
		lifted, err := e.Ledger.Unprotect(ctx, e.Reader.ID, cluster)
		if err != nil {
			return failedf("%s is still protected in account %s: %w", cluster, e.Reader.ID, err)
		}
		if lifted {
			result.Accounts = append(result.Accounts, e.Reader.ID)
		}
	}
	return a.print(result, func(t *report.Text) {
		if len(result.Accounts) == 0 {
			t.Linef("%s was not protected in this ledger; `%s` lists what is.", cluster, a.commandLine("status"))
			return
		}
		t.Linef("%s is no longer protected in account %s.", cluster, strings.Join(result.Accounts, ", "))
	})
}
