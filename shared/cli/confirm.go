package cli

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"github.com/clustersweep/clustersweep/shared/report"
)

// requireConsent refuses, before any work is done, a command that would have nobody to ask.
func (a *app) requireConsent() error {
	if a.flags.yes || a.flags.dryRun || a.Interactive {
		return nil
	}
	return usagef("there is no terminal to ask on, so nothing was changed; pass --yes to go ahead without asking")
}

// confirm asks a question unless --yes or --dry-run has answered it. Anything but yes is no.
func (a *app) confirm(ctx context.Context, question string) (bool, error) {
	if err := a.requireConsent(); err != nil || a.flags.yes || a.flags.dryRun {
		return err == nil && !a.flags.dryRun, err
	}
	a.status.clear()
	fmt.Fprintf(a.Stderr, "\n%s [y/N] ", question)
	answers := make(chan string, 1)
	go func() {
		lines := bufio.NewScanner(a.Stdin)
		if !lines.Scan() {
			fmt.Fprintln(a.Stderr)
		}
		answers <- strings.ToLower(strings.TrimSpace(lines.Text()))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes", nil
	case <-ctx.Done():
		fmt.Fprintln(a.Stderr)
		return false, ctx.Err()
	}
}

// announceInterruption answers Ctrl-C at once, though the work takes a moment to stop. Its result ends the watch.
func (a *app) announceInterruption(ctx context.Context) func() bool {
	return context.AfterFunc(ctx, func() { a.notef("Stopping after the changes in hand; interrupt again to quit at once.") })
}

func writeNoChange(t *report.Text) { t.Total("Result:", "nothing was changed.") }
