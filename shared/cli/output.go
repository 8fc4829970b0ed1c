package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/prose"
	"github.com/clustersweep/clustersweep/shared/report"
	"github.com/clustersweep/clustersweep/shared/safetext"
)

// forPeople reports whether standard output is text, rather than one document for a program.
func (a *app) forPeople() bool { return a.flags.output == "" || a.flags.output == report.Table }

// print writes a command's result: as JSON under --output json, and otherwise through write.
func (a *app) print(result report.Result, write func(*report.Text)) error {
	if a.forPeople() {
		return a.show(write)
	}
	a.status.clear()
	a.printed = true
	return report.WriteJSON(a.Stdout, result)
}

// show writes text for a person: on standard output, unless a document has that to itself.
func (a *app) show(write func(*report.Text)) error {
	a.status.clear()
	if a.text == nil {
		stream := a.Stderr
		if a.forPeople() {
			stream = a.Stdout
		}
		a.text = report.NewText(stream, stream.Style)
	}
	write(a.text)
	return a.text.Flush()
}

// printFindings writes a report in the chosen format, and returns the error that its gaps or --fail-on call for.
func (a *app) printFindings(r report.Report) error {
	if err := a.writeReport(r); err != nil {
		return err
	}
	return a.judge(r)
}

func (a *app) writeReport(r report.Report) error {
	a.status.clear()
	a.printed = true
	return r.Write(a.Stdout, a.flags.output, a.Stdout.Style)
}

func (a *app) judge(r report.Report) error {
	if err := gapError(r.Gaps); err != nil {
		return err
	}
	reached := func(f finding.Finding) bool {
		return f.Status != finding.Removed && f.Status != finding.Repaired && f.Severity.AtLeast(a.flags.failOn)
	}
	if a.flags.failOn != "" && slices.ContainsFunc(r.Findings, reached) {
		return &exitError{fmt.Errorf("a finding reached --fail-on %s", a.flags.failOn), exitFailOn}
	}
	return nil
}

// gapError sums up gaps in one sentence; it is nil if there are none.
func gapError(gaps []finding.Gap) error {
	groups := report.GroupGaps(gaps)
	if len(groups) == 0 {
		return nil
	}
	sentence := "the result is incomplete: " + groups[0].Reason
	if fix := strings.TrimSuffix(groups[0].Fix, "."); fix != "" {
		sentence += "; " + strings.ToLower(fix[:1]) + fix[1:]
	}
	if len(groups) > 1 {
		sentence += " (and " + prose.Count(len(groups)-1, "other cause") + ")"
	}
	return incompletef("%s", sentence)
}

// commandLine suggests another command, with the flags that lead it to the same accounts and ledger.
func (a *app) commandLine(words ...string) string {
	words = append([]string{"clustersweep"}, words...)
	for _, flag := range [][2]string{
		{"--config", a.flags.config},
		{"--profile", a.flags.profile},
		{"--state", a.flags.state},
		{"--stack", a.flags.stack},
		{"--accounts", strings.Join(a.flags.accounts, ",")},
		{"--role-name", a.flags.roleName},
	} {
		if flag[1] != "" {
			words = append(words, flag[:]...)
		}
	}
	return safetext.Command(words...)
}
