package simulation

import (
	"context"
	"fmt"
	"time"

	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

const (
	customerRole = "openshift-provision-role"
	// mostLinks keeps every step within tightCap.
	mostLinks = 2
)

func (h *history) anyAction(ctx context.Context) {
	if h.oneIn(6) {
		h.clean(ctx)
		return
	}
	h.acting(pick(h.dice,
		h.install, h.install, h.install, h.destroy, h.destroy, h.reuseName, h.hibernateOrResume, h.scaleToZero, h.outage, h.openPort,
		h.meddle, h.meddle, h.link, h.link, h.protect, h.reportByMistake, h.forge, h.forge,
	))(ctx)
}

// acting tells the oracle that the world is about to change, and keeps two changes from sharing an instant.
func (h *history) acting(act func(context.Context)) func(context.Context) {
	return func(ctx context.Context) {
		h.account.Advance(time.Second)
		h.truth.noteWhatMayChange()
		act(ctx)
		h.account.Advance(time.Second)
	}
}

// furnishCustomers builds what nobody uses and no cluster owns, under names that look like a cluster's.
func (h *history) furnishCustomers() {
	a := h.account
	name := pick(h.dice, "build-worker-profile", "jenkins_2024", "nodes.prod", "nodes.cluster-api-provider-aws.sigs.k8s.io", "tools-worker")
	a.Profile(name, sandbox.Using(a.Role(customerRole)))
	for _, region := range a.Regions() {
		if group := a.Group("web-"+region, sandbox.In(region)); h.oneIn(8) {
			a.Ingress(group, fmt.Sprintf("tcp/%d", kubeletPort), sandbox.World)
		}
	}
}

// anyPart prefers the dead, whose parts are about to be removed.
func (h *history) anyPart(kinds ...snapshot.Kind) (*cluster, *sandbox.Resource) {
	c := h.anyCluster(dead)
	if c == nil || h.oneIn(5) {
		c = pick(h.dice, h.truth.clusters...)
	}
	return c, pick(h.dice, c.Remaining(kinds...)...)
}

// meddle has a customer use or protect a part of a cluster, perhaps only for a while.
func (h *history) meddle(context.Context) {
	c, part := h.anyPart(removableKinds...)
	if part == nil {
		return
	}
	c.meddled = true
	h.disturb(c.ID)
	built, ways := len(h.account.All()), holders[part.Kind]
	if h.oneIn(3) {
		ways = protections
	}
	pick(h.dice, ways...)(h.account, part)
	added := h.account.All()[built:]
	h.tell("a customer meddles: %s, and adds %s", label(h.account.Current(part)), labels(added))
	if len(added) > 0 && h.oneIn(3) {
		h.after(h.upTo(time.Hour), h.acting(func(context.Context) {
			h.tell("the customer removes %s", labels(added))
			h.account.Remove(added...)
		}))
	}
}

// link names a cluster's group in a rule of a customer's group, a default group or another cluster's.
func (h *history) link(context.Context) {
	c, named := h.anyPart(snapshot.KindGroup)
	if named == nil || h.truth.links == mostLinks {
		return
	}
	var neighbours []*sandbox.Resource
	for _, group := range h.account.All(snapshot.KindGroup) {
		if owner := h.truth.owners[group.ID]; group.VPC() == named.VPC() && owner != c && (owner == nil || h.truth.links == 0) {
			neighbours = append(neighbours, group)
		}
	}
	neighbour := pick(h.dice, neighbours...)
	h.truth.links++
	if owner := h.truth.owners[neighbour.ID]; owner != nil {
		h.disturb(owner.ID)
	}
	h.tell("%s gets a rule that names %s", neighbour.Name, named.Name)
	pick(h.dice, h.account.Ingress, h.account.Egress)(neighbour, fmt.Sprintf("tcp/%d", 8000+h.truth.links), named.ID, sandbox.Described("metrics"))
}

func (h *history) protect(ctx context.Context) {
	c, _ := h.anyPart()
	h.tell("a person protects %s", c.ID)
	h.truth.protectedNames[c.ID] = true
	h.must(h.ledger.Protect(calmly(ctx), h.account.ID, c.ID, ledger.Hold{Since: h.account.Now(), Reason: "asked"}))
}

// reportDestroyed is a person's true report, so it is not made once the name is in use again.
func (h *history) reportDestroyed(ctx context.Context, c *cluster) {
	if h.truth.newest(c.ID) != c {
		return
	}
	h.recordReport(ctx, c)
	c.reported = true
	if h.oneIn(2) {
		h.announce(destroyedEvent(c.ID))
	} else {
		h.clean(ctx, c.ID)
	}
}

// reportByMistake names a cluster that shows life. The destroyed command then scans, which voids the report.
func (h *history) reportByMistake(ctx context.Context) {
	if c := h.anyCluster(running, hibernated); c != nil {
		h.recordReport(ctx, c)
		h.scanInGoodWeather(ctx, c.ID)
	}
}

func (h *history) recordReport(ctx context.Context, c *cluster) {
	h.tell("a person reports %s destroyed", c.ID)
	h.must(h.ledger.RecordReport(ctx, h.account.ID, c.ID, verdict.Report{At: h.account.Now(), ByPerson: true, Source: "a person"}))
}

func (h *history) scanInGoodWeather(ctx context.Context, clusters ...string) {
	person, err := newTerminal(ctx, h.account, h.store, h.settings)
	if err == nil {
		_, err = person.scan(ctx, clusters...)
	}
	h.must(err)
}

// clean is a person at the command line. While the plan is on the screen, the world goes on.
func (h *history) clean(ctx context.Context, clusters ...string) {
	h.command(ctx, "clean", func(ctx context.Context, person terminal) error {
		planned, err := person.scan(ctx, clusters...)
		if err != nil || len(planned.Steps) == 0 {
			return err
		}
		if !h.baton.shared() {
			h.acting(pick(h.dice, h.meddle, h.meddle, h.link, h.protect, h.reuseName))(ctx)
			h.account.Advance(h.upTo(pick(h.dice, 5*time.Second, 3*time.Minute)))
			processOf(ctx).informed = h.account.Now()
		}
		_, err = person.Apply(ctx, planned)
		return err
	})
}

// command runs as a process of its own. It may fail: what counts is what it did to the account.
func (h *history) command(ctx context.Context, name string, run func(context.Context, terminal) error) {
	ctx = h.start(ctx, name)
	person, err := newTerminal(ctx, h.account, h.store, h.settings)
	if err == nil {
		err = run(ctx, person)
	}
	if err != nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.tell("%s fails: %v", processOf(ctx), err)
	}
}
