package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/clustersweep/clustersweep/shared/doctor"
	"github.com/clustersweep/clustersweep/shared/prose"
	"github.com/clustersweep/clustersweep/shared/report"
)

type doctorResult struct {
	report.Document
	Stack  string         `json:"stack"`
	Checks []doctor.Check `json:"checks"`
}

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check that a deployment can do its work",
		Long: `Checks the trail and the rules of each region, remediate's permissions, the
sweeps, the alerts and the dead letters. It also sends a test event from each
region, and waits up to 90 seconds for a function to receive it.

Exits 1 if a check fails, and 3 if one could not be made.`,
		Example: "  clustersweep doctor\n  clustersweep doctor --stack sweeper",
		Args:    noArguments,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.doctor(cmd.Context()) },
	}
	a.deploymentFlags(cmd)
	return cmd
}

// deploymentFlags are for a command that makes sense only with a deployment, and finds it with findDeployment.
func (a *app) deploymentFlags(cmd *cobra.Command) {
	a.outputFlag(cmd)
	a.awsFlags(cmd)
	cmd.Flags().StringVar(&a.flags.stack, "stack", "", "use the deployment `NAME` (default deploy.stack of the settings)")
}

// findDeployment gives the outputs of the stack that --stack names, or else of the one in the settings.
func (a *app) findDeployment(ctx context.Context) (map[string]string, error) {
	loaded, err := a.settings()
	if err != nil {
		return nil, err
	}
	if !a.flags.given("stack") {
		a.flags.stack = loaded.Deploy.Stack
	}
	return a.stackOutputs(ctx)
}

func (a *app) doctor(ctx context.Context) error {
	outputs, err := a.findDeployment(ctx)
	if err != nil {
		return err
	}
	book, err := a.ledger(ctx)
	if err != nil {
		return err
	}
	a.progress("Checking, and waiting for the test events")
	examiner := doctor.Doctor{Account: a.account, Stack: a.flags.stack, Outputs: outputs, Ledger: book, Clock: a.Clock, Command: a.commandLine}
	checks := examiner.Examine(ctx)
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := a.print(doctorResult{Stack: a.flags.stack, Checks: checks}, func(t *report.Text) { writeChecks(t, checks) }); err != nil {
		return err
	}
	tally := map[doctor.Result]int{}
	for _, check := range checks {
		tally[check.Result]++
	}
	switch {
	case tally[doctor.Failed] > 0:
		return failedf("%s failed", prose.Count(tally[doctor.Failed], "check"))
	case tally[doctor.Unknown] > 0:
		return incompletef("%s could not be made", prose.Count(tally[doctor.Unknown], "check"))
	}
	return nil
}

func writeChecks(t *report.Text, checks []doctor.Check) {
	labels := map[doctor.Result]report.Span{
		doctor.OK:      {Tone: report.Good, Text: "ok       "},
		doctor.Warning: {Tone: report.Warn, Text: "warning  "},
		doctor.Unknown: {Tone: report.Warn, Text: "unknown  "},
		doctor.Failed:  {Tone: report.Bad, Text: "FAILED   "},
	}
	for _, check := range checks {
		name := check.Name
		if check.Region != "" {
			name += " in " + check.Region
		}
		t.Hang(labels[check.Result], report.Span{Tone: report.Strong, Text: name + ":"}, report.Span{Text: check.Detail})
		if check.Fix != "" {
			t.Hang(report.Span{Text: "         Fix: "}, report.Span{Text: check.Fix})
		}
	}
}
