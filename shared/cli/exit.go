package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/report"
)

// The exit codes.
const (
	exitDone       = 0
	exitFailed     = 1
	exitUsage      = 2
	exitIncomplete = 3
	exitFailOn     = 4
)

// exitError gives an error its exit code. Any other error is exitFailed or, if it is AWS's, exitIncomplete.
type exitError struct {
	error
	code int
}

func (e *exitError) Unwrap() error { return e.error }

// usagef reports bad usage, settings or input.
func usagef(format string, args ...any) error {
	return &exitError{fmt.Errorf(format, args...), exitUsage}
}

// failedf reports a change that failed.
func failedf(format string, args ...any) error {
	return &exitError{fmt.Errorf(format, args...), exitFailed}
}

// incompletef reports something that could not be read.
func incompletef(format string, args ...any) error {
	return &exitError{fmt.Errorf(format, args...), exitIncomplete}
}

func badUsage(cmd *cobra.Command, err error) error {
	return usagef("%w; see %s --help", err, cmd.CommandPath())
}

// formatAskedFor finds --output in a command line that was refused, perhaps before that flag was reached.
func formatAskedFor(args []string) report.Format {
	lenient := pflag.NewFlagSet("", pflag.ContinueOnError)
	lenient.SetOutput(io.Discard)
	lenient.ParseErrorsAllowlist.UnknownFlags = true
	format := lenient.StringP("output", "o", "", "")
	if lenient.Parse(args) != nil {
		return report.Table
	}
	return report.Format(strings.ToLower(*format))
}

// failure is the JSON result of a command that ended before it had one.
type failure struct {
	report.Document
	Error    string            `json:"error"`
	Findings []finding.Finding `json:"findings"`
	Gaps     []finding.Gap     `json:"gaps"`
}

// exit says what went wrong, if anything did, and picks the exit code.
func (a *app) exit(err error) int {
	a.status.clear()
	if err == nil {
		return exitDone
	}
	code, message := classify(err)
	if a.flags.output == report.JSON && !a.printed {
		result := failure{Error: message, Findings: []finding.Finding{}, Gaps: []finding.Gap{}}
		if access, ok := errors.AsType[*cloud.AccessError](err); ok {
			result.Gaps = []finding.Gap{{Source: "account", Reason: access.Cause, Fix: access.Fix}}
		}
		if err := report.WriteJSON(a.Stdout, result); err != nil {
			a.notef("clustersweep: %v", err)
		}
	}
	for line := range strings.Lines(message) {
		a.notef("clustersweep: %s", strings.TrimSuffix(line, "\n"))
	}
	return code
}

func classify(err error) (code int, message string) {
	coded, isCoded := errors.AsType[*exitError](err)
	_, unreachable := errors.AsType[*cloud.AccessError](err)
	switch {
	case errors.Is(err, context.Canceled):
		return exitFailed, "interrupted"
	case isCoded:
		return coded.code, err.Error()
	case unreachable:
		return exitIncomplete, err.Error()
	case cloud.Action(err) != "":
		return exitIncomplete, cloud.Explain(err).String()
	}
	return exitFailed, err.Error()
}
