package cli

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/report"
	"github.com/clustersweep/clustersweep/shared/settings"
)

// flags holds the flags that several commands share. Each command adds the sets that apply to it.
type flags struct {
	// given reports whether a flag was on the command line.
	given func(name string) bool

	output report.Format
	failOn finding.Severity

	config, profile, from         string
	state, stack                  string
	offline, yes, dryRun, enforce bool

	clusters, regions, ignoreRegions []string
	grace                            time.Duration
	maxChanges                       int

	accounts []string
	roleName string
}

// outputFlag adds --output, with the two formats of print and any more that the command writes.
func (a *app) outputFlag(cmd *cobra.Command, more ...report.Format) {
	choiceFlag(cmd, &a.flags.output, "output", "o", "write the result as `FORMAT`", append([]report.Format{report.Table, report.JSON}, more...)...)
}

// findingFlags adds --output and --fail-on for a command that ends in printFindings.
func (a *app) findingFlags(cmd *cobra.Command) {
	a.outputFlag(cmd, report.CSV, report.HTML)
	choiceFlag(cmd, &a.flags.failOn, "fail-on", "", "exit 4 if a finding reaches `SEVERITY`", finding.Severities()...)
}

// awsFlags adds what settings and connect read: --config and --profile.
func (a *app) awsFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.flags.config, "config", "", "read settings from `FILE` (default ./"+settings.FileName+", if there is one)")
	cmd.Flags().StringVar(&a.flags.profile, "profile", "", "use the AWS profile `NAME`")
}

// ledgerFlags adds awsFlags, and what ledger reads: --state and --stack.
func (a *app) ledgerFlags(cmd *cobra.Command) {
	a.awsFlags(cmd)
	cmd.Flags().StringVar(&a.flags.state, "state", "", "keep the ledger in `DIR` (default $"+stateVariable+", else a folder of the user's)")
	cmd.Flags().StringVar(&a.flags.stack, "stack", "", "use the ledger of the deployment `NAME`")
	cmd.MarkFlagsMutuallyExclusive("state", "stack")
}

// offlineFlag adds --offline, under which connect refuses.
func (a *app) offlineFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.flags.offline, "offline", false, "make no AWS call, and need no credentials")
}

// clusterFlag adds --cluster.
func (a *app) clusterFlag(cmd *cobra.Command) {
	listFlag(cmd, &a.flags.clusters, "cluster", "only the clusters that match `GLOB`; may be repeated", settings.ParseGlob)
}

// policyFlags adds the flags that override how settings judge: --grace, --regions and --ignore-regions.
func (a *app) policyFlags(cmd *cobra.Command) {
	durationFlag(cmd, &a.flags.grace, "grace", "call a cluster dead once it has been quiet for `DURATION` (default 2h)")
	listFlag(cmd, &a.flags.regions, "regions", "change regional resources only in this `LIST`; every region is still read", settings.ParseRegion)
	listFlag(cmd, &a.flags.ignoreRegions, "ignore-regions", "leave this `LIST` of regions unread, so that life in them goes unseen", settings.ParseRegion)
}

// yesFlag adds what confirm reads: --yes.
func (a *app) yesFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&a.flags.yes, "yes", "y", false, "go ahead without asking")
}

// dryRunFlag adds --dry-run, under which confirm answers no.
func (a *app) dryRunFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.flags.dryRun, "dry-run", false, "show the plan and stop")
}

// changeFlags adds yesFlag, dryRunFlag, --enforce and --max-changes, for a command that ends in cleanUp.
func (a *app) changeFlags(cmd *cobra.Command) {
	a.yesFlag(cmd)
	a.dryRunFlag(cmd)
	cmd.Flags().BoolVar(&a.flags.enforce, "enforce", false, "this once, also change what the settings leave in mode report")
	a.capFlag(cmd)
}

// capFlag adds --max-changes.
func (a *app) capFlag(cmd *cobra.Command) {
	cmd.Flags().IntVar(&a.flags.maxChanges, "max-changes", 0, "change at most `N` resources per account and hour (default 100)")
}

// choiceFlag adds a flag that takes one of a few words, in any letter case, and completes them.
func choiceFlag[T ~string](cmd *cobra.Command, target *T, name, shorthand, usage string, choices ...T) {
	words := make([]string, len(choices))
	for i, choice := range choices {
		words[i] = string(choice)
	}
	last := len(words) - 1
	listed := strings.Join(words[:last], ", ") + " or " + words[last]
	cmd.Flags().FuncP(name, shorthand, usage+": "+listed, func(text string) error {
		word := strings.ToLower(strings.TrimSpace(text))
		if !slices.Contains(words, word) {
			return errors.New("use " + listed)
		}
		*target = T(word)
		return nil
	})
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

// listFlag adds a flag that may be repeated, and takes values separated by commas or spaces.
// An empty value is refused: it is usually an unset variable, and would widen the command to everything.
func listFlag(cmd *cobra.Command, target *[]string, name, usage string, parse func(string) (string, error)) {
	cmd.Flags().Func(name, usage, func(text string) error {
		items := strings.Fields(strings.ReplaceAll(text, ",", " "))
		if len(items) == 0 {
			return errors.New("it is empty")
		}
		for _, item := range items {
			value, err := parse(item)
			if err != nil {
				return err
			}
			*target = append(*target, value)
		}
		return nil
	})
}

// durationFlag adds a flag that takes a length of time.
func durationFlag(cmd *cobra.Command, target *time.Duration, name, usage string) {
	cmd.Flags().Func(name, usage, func(text string) (err error) {
		*target, err = settings.ParseDuration(text)
		return err
	})
}
