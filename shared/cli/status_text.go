package cli

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/prose"
	"github.com/clustersweep/clustersweep/shared/report"
)

func (a *app) writeStatus(t *report.Text, status statusResult) {
	if d := status.Deployment; d != nil {
		a.writeDeployment(t, d)
	} else if len(status.Modes) == 0 {
		t.Linef("No setting gives a mode, so clean makes changes after asking.")
	}
	if len(status.Modes) > 0 {
		t.Heading("Modes in the settings file")
		var rows [][]string
		for _, setting := range slices.Sorted(maps.Keys(status.Modes)) {
			rows = append(rows, []string{"  " + setting, string(status.Modes[setting])})
		}
		t.Columns(nil, rows)
	}
	writeAccounts(t, status.Accounts, status.Deployment != nil)
	writePauses(t, status.Pauses)
	for _, account := range status.Accounts {
		if len(account.Protected) > 0 {
			t.Heading("Protected in account " + account.ID)
		}
		for _, protection := range account.Protected {
			t.Linef("  %s, since %s: %s", protection.Subject, finding.Moment(protection.Since), protection.Reason)
		}
	}
}

func (a *app) writeDeployment(t *report.Text, d *deploymentStatus) {
	withAdvice := func(count int, words ...string) string {
		if count == 0 {
			return "none"
		}
		return strconv.Itoa(count) + "; see `" + a.commandLine(words...) + "`"
	}
	t.Heading("Stack " + d.Stack + " in " + d.Region)
	t.Columns(nil, [][]string{
		{"  Mode", d.Mode},
		{"  Waiting checks", strconv.Itoa(d.WaitingChecks)},
		{"  Dead letters", withAdvice(d.DeadLetters, "dead-letters", "list")},
		{"  Unsent alerts", withAdvice(d.UndeliveredAlerts, "doctor")},
	})
}

func writeAccounts(t *report.Text, accounts []accountStatus, deployed bool) {
	t.Break()
	if len(accounts) == 0 {
		t.Linef("This ledger has seen no account yet.")
		return
	}
	header := []string{"ACCOUNT", "LAST SCAN", "CHANGES IN 1 H", "STATE"}
	if deployed {
		header[1] = "LAST SWEEP"
	}
	rows := make([][]string, len(accounts))
	for i, account := range accounts {
		last := account.LastScan
		if deployed {
			last = account.LastSweep
		}
		rows[i] = []string{account.ID, timeOrNever(last), strconv.Itoa(account.ChangesLastHour), account.state()}
	}
	t.Columns(header, rows)
}

func (s accountStatus) state() string {
	var troubles []string
	if s.Paused {
		troubles = append(troubles, "paused")
	}
	if s.Overdue {
		troubles = append(troubles, "overdue")
	}
	if s.BlindScans > 0 {
		troubles = append(troubles, "blind for "+prose.Count(s.BlindScans, "scan"))
	} else if s.LastCompleteScan.Before(s.LastScan) {
		troubles = append(troubles, "read in part")
	}
	switch {
	case len(troubles) > 0:
		return strings.Join(troubles, ", ")
	case s.LastScan.IsZero() && s.LastSweep.IsZero():
		return "not read yet"
	}
	return "ok"
}

func timeOrNever(moment time.Time) string {
	if moment.IsZero() {
		return "never"
	}
	return finding.Moment(moment)
}
