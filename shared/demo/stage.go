package demo

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/alert"
	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/handlers"
	"github.com/clustersweep/clustersweep/shared/handlers/local"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/ledger/memstore"
	"github.com/clustersweep/clustersweep/shared/org"
	"github.com/clustersweep/clustersweep/shared/report"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/settings"
)

// stage is an account, a deployment that enforces in it, and the text that tells what they do.
type stage struct {
	*sandbox.Account
	ctx        context.Context
	text       *report.Text
	deployment *local.Deployment

	events int
	// runs are remediate's, and shown the findings that the text has had.
	runs  []handlers.Run
	shown []finding.Finding
}

func newStage(ctx context.Context, text *report.Text) (*stage, error) {
	book, err := ledger.Open(ctx, memstore.New())
	if err != nil {
		return nil, err
	}
	enforcing := settings.Default()
	enforcing.Mode = settings.Enforce
	s := &stage{Account: sandbox.New(), ctx: ctx, text: text}
	s.deployment = local.New(enforcing, &org.Access{Home: s.Cloud(), Ledger: book, Clock: s.Account})
	s.deployment.Watch = func(run handlers.Run) { s.runs = append(s.runs, run) }
	return s, nil
}

// say narrates what happens at this moment.
func (s *stage) say(format string, args ...any) {
	s.text.Break()
	s.text.Hang(report.Span{Tone: report.Notice, Text: s.Now().Format("15:04  ")}, report.Span{Text: fmt.Sprintf(format, args...)})
}

// record has CloudTrail deliver an API call, and lets the functions handle it.
func (s *stage) record(call events.Event) error {
	s.events++
	call.ID, call.Account, call.Region, call.Time = "event-"+strconv.Itoa(s.events), s.ID, sandbox.Home, s.Now()
	if _, err := s.deployment.PutEvent(call); err != nil {
		return err
	}
	s.deployment.Drain(s.ctx)
	return s.ctx.Err()
}

func (s *stage) wait(d time.Duration) error { return s.deployment.Advance(s.ctx, d) }

func (s *stage) engine() *engine.Engine {
	return s.deployment.Access.Engine(settings.Account{ID: s.ID})
}

func (s *stage) journal() ([]ledger.Entry, error) {
	return s.deployment.Ledger.History(s.ctx, s.ID, time.Time{})
}

// showLastRun shows what remediate's latest run left of a cluster.
func (s *stage) showLastRun(cluster string) {
	for _, run := range s.runs[max(len(s.runs)-1, 0):] {
		findings := slices.DeleteFunc(slices.Clone(run.Outcome.Findings), func(f finding.Finding) bool {
			return f.Cluster != cluster || f.Status == finding.Removed
		})
		s.shown = append(s.shown, findings...)
		s.text.Break()
		s.text.Findings(findings, false)
	}
}

func (s *stage) showFindings(findings []finding.Finding) {
	s.shown = append(s.shown, findings...)
	s.text.Break()
	s.text.Findings(findings, true)
}

// showJournal shows every change so far, as a diff of the account.
func (s *stage) showJournal() error {
	entries, err := s.journal()
	s.text.Heading("The journal")
	for _, entry := range entries {
		s.text.Step(entry.Step, report.Forward)
	}
	if len(entries) == 0 {
		s.text.Linef("  Nothing was changed.")
	}
	return err
}

// showEmails shows the alerts since the last call, as a subscriber gets them.
func (s *stage) showEmails() {
	for _, message := range s.deployment.Inbox.Take() {
		if message.Channel != alert.Text {
			continue
		}
		s.text.Break()
		s.text.Hang(report.Span{Tone: report.Faint, Text: "Email: "}, report.Span{Tone: report.Strong, Text: strings.TrimPrefix(message.Subject, "clustersweep ")})
		for line := range strings.Lines(message.Body) {
			s.quote(strings.TrimSuffix(line, "\n"))
		}
	}
}

// quote wraps a line of an email, which leaves that to the mail client.
func (s *stage) quote(line string) {
	text := strings.TrimLeft(line, " -")
	margin := report.Span{Text: "  " + line[:len(line)-len(text)]}
	if command, flag, isCommand := strings.Cut(text, " --stack "); isCommand && strings.HasPrefix(command, "AWS_REGION=") {
		s.text.Verbatim(margin.Text + command + " \\\n" + margin.Text + "  --stack " + flag)
		return
	}
	s.text.Hang(margin, report.Span{Text: text})
}

// showFates says of each resource whether the account still has it.
func (s *stage) showFates(resources ...*sandbox.Resource) {
	s.text.Heading("In the account now")
	var rows [][]string
	for _, r := range resources {
		fate := "  gone"
		if s.Find(r.Kind, r.Name) != nil {
			fate = "  there"
		}
		rows = append(rows, []string{fate, string(r.Kind), r.Name})
	}
	s.text.Columns(nil, rows)
}

// showChecks says what the deployment has planned.
func (s *stage) showChecks() error {
	checks, err := s.deployment.Ledger.Checks().List(s.ctx, "", "")
	slices.SortFunc(checks, func(a, b ledger.Row[ledger.Check]) int {
		return strings.Compare(a.Value.Job.Subject, b.Value.Job.Subject)
	})
	for _, check := range checks {
		s.text.Linef("       A check of %s is due at %s.", check.Value.Job.Subject, check.Value.Due.Format("15:04"))
	}
	return err
}
