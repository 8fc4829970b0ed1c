package demo

import (
	"cmp"
	"fmt"
	"time"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/report"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

func leakedProfile(s *stage) error {
	s.Install(sandbox.Terraform, "prod-4xk2m")
	s.Install(sandbox.OpenShift, "lab-7tq9d", sandbox.In(sandbox.Europe)).Hibernate()
	role := s.Role("acme-node-role")
	leak := s.Profile("poc1221-9q8l5-bootstrap-profile", sandbox.Using(role), sandbox.Age(0))
	s.say("An install fails. Its destroy ends normally, but leaves %s, untagged, around the customer's own role. "+
		"The account also has a running cluster, and a hibernated one in another region.", leak.Name)
	err := s.record(events.Event{
		Source: "iam.amazonaws.com", Name: "CreateInstanceProfile", Request: fmt.Appendf(nil, `{"instanceProfileName": %q}`, leak.Name),
	})
	if err := cmp.Or(err, s.showChecks(), s.wait(110*time.Minute)); err != nil {
		return err
	}

	s.say("Another install begins. It has no machine yet, so it looks just like a leak.")
	install := s.Begin(sandbox.OpenShift, "dev-m5w8c", sandbox.Age(0))
	if err := s.wait(70 * time.Minute); err != nil {
		return err
	}
	s.say("The checks and the hourly sweeps have run.")
	s.showEmails()
	s.showVerdicts()
	s.showFates(leak, role, s.Find(snapshot.KindProfile, "prod-4xk2m-bootstrap-profile"),
		s.Find(snapshot.KindProfile, "lab-7tq9d-worker-profile"), install.Part("dev-m5w8c-worker-profile"))
	install.Launch()
	return undoEverything(s)
}

// showVerdicts says why each cluster of the latest run was left alone.
func (s *stage) showVerdicts() {
	s.text.Heading("Spared, and why")
	for _, run := range s.runs[max(len(s.runs)-1, 0):] {
		var rows [][]string
		for _, cluster := range run.Assessment.Clusters {
			rows = append(rows, []string{"  " + cluster.ID, string(cluster.State), cluster.Summary})
		}
		s.text.Columns(nil, rows)
	}
}

func undoEverything(s *stage) error {
	entries, err := s.journal()
	if err != nil {
		return err
	}
	s.say("Somebody wants it back, and runs the undo command of the email.")
	restorations, err := s.engine().Undo(s.ctx, entries)
	for _, restoration := range restorations {
		s.text.Step(restoration.Step, report.Backward)
		if restoration.Problem != "" {
			s.text.Linef("  Not restored: %s", restoration.Problem)
		}
	}
	if err := cmp.Or(err, s.wait(4*time.Hour)); err != nil {
		return err
	}
	s.say("Four more sweeps have run.")
	s.showLastRun("poc1221-9q8l5")
	return nil
}
