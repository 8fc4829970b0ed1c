package demo

import (
	"cmp"
	"fmt"
	"time"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

func finishedDestroy(s *stage) error {
	running := s.Install(sandbox.OpenShift, "prod-4xk2m")
	cluster := s.Install(sandbox.OpenShift, "ci-3fz7w", sandbox.Age(40*time.Minute))
	template := cluster.Add(snapshot.KindTemplate, "ci-3fz7w-worker", sandbox.Owned(cluster.ID))
	volume := cluster.Add(snapshot.KindVolume, "ci-3fz7w-pvc", sandbox.Owned(cluster.ID))
	cluster.Destroy(cluster.Part("ci-3fz7w-worker-profile"), cluster.Part("ci-3fz7w-worker-role"), template, volume)
	s.say("A CI job destroys %s, forty minutes after installing it, and runs `clustersweep destroyed --publish` on its folder. "+
		"That report waives the grace period.", cluster.ID)
	if err := cmp.Or(reportDestroyed(s, cluster.ID), s.showJournal()); err != nil {
		return err
	}
	s.showLastRun(cluster.ID)

	s.say("Another job reports %s destroyed by mistake. No report overrides a sign of life.", running.ID)
	err := reportDestroyed(s, running.ID)
	s.showVerdicts()
	return err
}

// reportDestroyed does what the destroyed command does under --publish.
func reportDestroyed(s *stage, cluster string) error {
	report := verdict.Report{At: s.Now(), Source: "the destroyed command", ByPerson: true}
	if err := s.deployment.Ledger.RecordReport(s.ctx, s.ID, cluster, report); err != nil {
		return err
	}
	return s.record(events.Event{
		Source: deployment.EventSource, DetailType: deployment.DestroyedType,
		Detail: fmt.Appendf(nil, `{"account": %q, "cluster": %q}`, s.ID, cluster),
	})
}
