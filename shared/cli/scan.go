package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/report"
	"github.com/clustersweep/clustersweep/shared/safetext"
)

// Past this many findings, a table ends by saying how to see fewer.
const manyFindings = 50

type scanOptions struct {
	request  engine.Request
	save     string
	evidence bool
}

func (a *app) scanCommand() *cobra.Command {
	var options scanOptions
	cmd := &cobra.Command{
		Use:   "scan",
		Short: "Show what dead clusters left, and other findings",
		Long: `Reads every enabled region, gives each cluster a verdict, and shows what could
be removed or repaired, what must wait, and what is left to you. It changes
nothing in the account, and notes in the ledger which clusters it saw.

--save keeps all that was read, without secrets, so that anyone can judge it
again with --from and other settings, with no access to the account.`,
		Example: `  clustersweep scan
  clustersweep scan --output html > report.html
  clustersweep scan --cluster 'ci-op-*' --fail-on high
  clustersweep scan --save account.json
  clustersweep scan --from account.json --grace 1d`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.scan(cmd.Context(), options) },
	}
	a.findingFlags(cmd)
	a.ledgerFlags(cmd)
	a.accountFlags(cmd)
	a.clusterFlag(cmd)
	a.policyFlags(cmd)
	deepFlag(cmd, &options.request)
	a.snapshotFlags(cmd)
	cmd.Flags().StringVar(&options.save, "save", "", "also write a snapshot of what was read to `FILE`")
	cmd.Flags().BoolVarP(&options.evidence, "verbose", "v", false, "show each finding's evidence in the table")
	return cmd
}

func deepFlag(cmd *cobra.Command, request *engine.Request) {
	cmd.Flags().BoolVar(&request.Deep, "deep", false, "read the tags of every instance profile, and every kind of leftover")
}

func (a *app) scan(ctx context.Context, options scanOptions) error {
	if options.save == "-" {
		return usagef("--save needs the name of a file; standard output is for the findings")
	}
	surveys, err := a.surveyOrLoad(ctx, options.request)
	if err != nil {
		return err
	}
	var unsaved error
	if options.save != "" {
		unsaved = a.saveSnapshot(options.save, surveys)
	}
	found := reportOf(surveys)
	found.Detailed, found.Next = options.evidence, a.nextAfterScan(surveys, found)
	return cmp.Or(unsaved, a.printFindings(found))
}

func (a *app) nextAfterScan(surveys []survey, found report.Report) (next []string) {
	if len(found.Findings) > manyFindings {
		next = append(next, "To see fewer, pass `--cluster GLOB`; to filter in a browser, `--output html`.")
	}
	if !a.flags.given("from") && slices.ContainsFunc(surveys, func(s survey) bool { return len(s.Steps) > 0 }) {
		next = append(next, "To see the plan and be asked: "+safetext.Inline(a.commandLine(append([]string{"clean"}, a.flags.judging()...)...)))
	}
	return next
}

// judging repeats the flags that shaped the findings, so that a suggested cleanup is no wider than they were.
func (f *flags) judging() (words []string) {
	for _, list := range []struct {
		name   string
		values []string
	}{{"--cluster", f.clusters}, {"--regions", f.regions}, {"--ignore-regions", f.ignoreRegions}} {
		if len(list.values) > 0 {
			words = append(words, list.name, strings.Join(list.values, ","))
		}
	}
	if f.given("grace") {
		words = append(words, "--grace", f.grace.String())
	}
	if f.given("deep") {
		words = append(words, "--deep")
	}
	return words
}
