package demo

import (
	"cmp"
	"fmt"
	"time"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/sandbox"
)

func securityGroups(s *stage) error {
	live := s.Install(sandbox.OpenShift, "prod-4xk2m")
	dead := s.Begin(sandbox.CAPA, "ci-8hv3n")
	held := s.Group("ci-8hv3n-db", sandbox.CAPAOwned(dead.ID))
	s.Interface(sandbox.Using(held), sandbox.Described("RDSNetworkInterface"))
	s.Ingress(s.Group("monitoring"), "tcp/9100", dead.Part("ci-8hv3n-node").ID)
	s.say("%s has no machines left. Two of its groups refer to each other, the monitoring team's group names one of them, "+
		"and a database still uses a third. %s runs, and has a group that is attached to nothing.", dead.ID, live.ID)
	if err := s.wait(4 * time.Hour); err != nil {
		return err
	}
	s.say("Groups carry no date, so the grace period ran from the first sweep.")
	if err := s.showJournal(); err != nil {
		return err
	}
	s.showLastRun(dead.ID)
	s.showFates(dead.Part("ci-8hv3n-controlplane"), dead.Part("ci-8hv3n-node"), held, live.Part("prod-4xk2m-apiserver-lb"))
	s.deployment.Inbox.Take()

	nodes := live.Part("prod-4xk2m-node")
	s.Ingress(nodes, "tcp/10250", sandbox.World)
	s.say("A debugging script opens the kubelet port of %s to the world.", live.ID)
	err := s.record(events.Event{
		Source: "ec2.amazonaws.com", Name: "AuthorizeSecurityGroupIngress", Request: fmt.Appendf(nil, `{"groupId": %q}`, nodes.ID),
		Principal: events.Principal{Type: "IAMUser", ARN: "arn:aws:iam::" + s.ID + ":user/debug-script"},
	})
	err = cmp.Or(err, s.wait(time.Minute))
	s.showEmails()
	return err
}
