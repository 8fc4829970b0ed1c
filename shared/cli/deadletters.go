package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/spf13/cobra"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/deadletter"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/prose"
	"github.com/clustersweep/clustersweep/shared/report"
)

type lettersResult struct {
	report.Document
	Letters []deadletter.Letter `json:"letters"`
}

func (a *app) deadLettersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "dead-letters",
		Short:   "List, redrive or discard the messages that failed",
		Example: "  clustersweep dead-letters list\n  clustersweep dead-letters redrive",
		Args:    noArguments,
		RunE: func(*cobra.Command, []string) error {
			return usagef("say what to do with the dead letters: list, redrive or discard")
		},
	}
	cmd.AddCommand(a.listLettersCommand(), a.redriveCommand(), a.discardCommand())
	return cmd
}

func (a *app) listLettersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "Show each dead letter, and why it failed",
		Example: "  clustersweep dead-letters list\n  clustersweep dead-letters list --output json   # with the bodies",
		Args:    noArguments,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.listLetters(cmd.Context()) },
	}
	a.deploymentFlags(cmd)
	return cmd
}

func (a *app) redriveCommand() *cobra.Command {
	var fallback string
	cmd := &cobra.Command{
		Use:   "redrive [ID...]",
		Short: "Send dead letters back to their functions",
		Long: `Sends the dead letters with these ids, or all of them, back to the queues that
they came from. A message only prompts a fresh reading of the account, so
sending an old one again is safe. One that cannot be decoded comes back.`,
		Example: "  clustersweep dead-letters redrive",
		RunE: func(cmd *cobra.Command, ids []string) error {
			return a.takeLetters(cmd.Context(), "Sent back", ids, func(queues *deadletter.Queues) (deadletter.Outcome, error) {
				return queues.Redrive(cmd.Context(), ids, fallback)
			})
		},
	}
	a.deploymentFlags(cmd)
	choiceFlag(cmd, &fallback, "to", "", "send letters that name no function to `FUNCTION`",
		slices.DeleteFunc(deadletter.Functions(), func(name string) bool { return name == deployment.Remediate })...)
	return cmd
}

func (a *app) discardCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "discard [ID...]",
		Short:   "Delete dead letters for good, after asking",
		Example: "  clustersweep dead-letters discard 5fea7756-0ea4-451a-a703-a558b933e274",
		RunE: func(cmd *cobra.Command, ids []string) error {
			question := "Delete every dead letter for good?"
			if len(ids) > 0 {
				question = "Delete " + prose.Count(len(ids), "dead letter") + " for good?"
			}
			if agreed, err := a.confirm(cmd.Context(), question); err != nil {
				return err
			} else if !agreed {
				return a.print(lettersResult{Letters: []deadletter.Letter{}}, func(t *report.Text) { t.Linef("Nothing was deleted.") })
			}
			return a.takeLetters(cmd.Context(), "Deleted", ids, func(queues *deadletter.Queues) (deadletter.Outcome, error) {
				return queues.Discard(cmd.Context(), ids)
			})
		},
	}
	a.deploymentFlags(cmd)
	a.yesFlag(cmd)
	return cmd
}

func (a *app) deadLetterQueues(ctx context.Context) (*deadletter.Queues, error) {
	outputs, err := a.findDeployment(ctx)
	if err != nil {
		return nil, err
	}
	return deadletter.New(cloud.Client(a.account, "", sqs.NewFromConfig), a.flags.stack, outputs), nil
}

func (a *app) listLetters(ctx context.Context) error {
	queues, err := a.deadLetterQueues(ctx)
	if err != nil {
		return err
	}
	count, err := queues.Count(ctx)
	if err != nil {
		return err
	}
	a.progress("Reading the dead letters")
	letters, err := queues.List(ctx)
	if err != nil {
		return err
	}
	if count > len(letters) {
		a.notef("SQS counts %d more, which it does not show now; a redrive takes them too.", count-len(letters))
	}
	return a.print(lettersResult{Letters: report.List(letters)}, func(t *report.Text) {
		for _, letter := range letters {
			t.Heading(letter.ID + ", sent " + finding.Moment(letter.Sent))
			t.Linef("  %s, for %s", letter.Subject, cmp.Or(letter.Function, "an unknown function"))
			t.Linef("  Why: %s", letter.Reason)
		}
		t.Break()
		if len(letters) == 0 {
			t.Linef("No dead letters.")
		} else {
			t.Linef("%s. To try again: `%s`", prose.Count(len(letters), "dead letter"), a.commandLine("dead-letters", "redrive"))
		}
	})
}

func (a *app) takeLetters(ctx context.Context, verb string, ids []string, take func(*deadletter.Queues) (deadletter.Outcome, error)) error {
	queues, err := a.deadLetterQueues(ctx)
	if err != nil {
		return err
	}
	outcome, failure := take(queues)
	if failure != nil && len(outcome.Taken) == 0 {
		return failure
	}
	err = a.print(lettersResult{Letters: report.List(outcome.Taken)}, func(t *report.Text) {
		t.Linef("%s %s.", verb, prose.Count(len(outcome.Taken), "dead letter"))
	})
	unmatched := slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		return slices.ContainsFunc(outcome.Taken, func(letter deadletter.Letter) bool { return letter.ID == id })
	})
	switch {
	case failure != nil:
		return failedf("the others stay: %s", cloud.Explain(failure))
	case len(outcome.Unaddressed) > 0:
		return failedf("%s stayed for naming no function, such as %s; choose one with --to",
			prose.Count(len(outcome.Unaddressed), "dead letter"), outcome.Unaddressed[0].ID)
	case len(unmatched) > 0:
		return usagef("no dead letter in sight has the id %s", strings.Join(unmatched, ", "))
	}
	return err
}
