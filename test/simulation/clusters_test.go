package simulation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

type phase int

const (
	// installing clusters are waiting for their machines, for the first time or after an outage.
	installing phase = iota
	running
	hibernated
	// idle clusters live on without an instance.
	idle
	dead
)

type installer struct {
	name  string
	build sandbox.Installer
	// suffixed ids end in five random characters, and so are never used again.
	suffixed, hosted bool
	// idles is set when its clusters can live without an instance.
	idles bool
}

var installers = []installer{
	{name: "openshift", build: sandbox.OpenShift, suffixed: true},
	{name: "terraform", build: sandbox.Terraform, suffixed: true},
	{name: "upi", build: sandbox.UPI, suffixed: true},
	{name: "hypershift", build: sandbox.HyperShift, suffixed: true, hosted: true, idles: true},
	{name: "hosted", build: sandbox.HyperShift, hosted: true, idles: true},
	{name: "capa", build: sandbox.CAPA},
	{name: "kops", build: sandbox.Kops, idles: true},
	{name: "karpenter", build: sandbox.EKS, idles: true},
}

// cluster is one install. A name that is reused has several.
type cluster struct {
	*sandbox.Cluster
	installer
	region string
	phase  phase
	// reported is set when a person has told of its death, and meddled when a customer has used a part of it.
	reported, meddled bool
}

const (
	bootstrapSSH = "Bootstrap SSH Access"
	kubeletPort  = 10250
	// An install or an outage ends this long before the grace period does, whatever delays the simulation adds.
	margin = 25 * time.Minute
)

// furnish gives the account a past.
func (h *history) furnish() {
	h.furnishCustomers()
	for range 1 + h.IntN(2) {
		c := h.begin(pick(h.dice, installers...), "", sandbox.Age(sandbox.Old))
		h.launchAt(c, sandbox.Old)
		if h.oneIn(2) {
			c.Terminate()
			c.phase = dead
		}
		h.tell("%s is there from the start, dead: %t", c.ID, c.phase == dead)
	}
}

func (h *history) launchAt(c *cluster, ago time.Duration) {
	h.account.Advance(-ago)
	c.Launch()
	h.account.Advance(ago)
	c.phase = running
}

func (h *history) begin(by installer, id string, age sandbox.Age) *cluster {
	serial := len(h.truth.clusters)
	if id == "" {
		if id = fmt.Sprintf("%s%d", by.name, serial); by.suffixed {
			id += "-7xk2p"
		}
	}
	c := &cluster{installer: by, region: pick(h.dice, h.account.Regions()...)}
	c.Cluster = h.account.Begin(by.build, id, sandbox.In(c.region), age)
	group := c.Remaining(snapshot.KindGroup)[0]
	if by.name == "openshift" {
		h.account.Ingress(group, "tcp/22", sandbox.World, sandbox.Described(bootstrapSSH))
	}
	switch h.IntN(8) {
	case 0:
		c.Add(snapshot.KindRole, id+"-operator", sandbox.Owned(id), sandbox.Trusting(sandbox.TrustOf("AWS", "arn:aws:iam::111122223333:root")))
	case 1:
		c.Add(snapshot.KindTemplate, id+"-secret", sandbox.Owned(id), sandbox.UserData("token"), sandbox.Using(group))
	case 2:
		c.Add(snapshot.KindProfile, "bastions."+id, sandbox.Owned(id), sandbox.Path("/clusters/"), sandbox.Using(h.account.Find(snapshot.KindRole, customerRole)))
	case 3:
		c.Add(snapshot.KindGroup, fmt.Sprintf("k8s-elb-%d", serial), sandbox.Owned(id), sandbox.Described("a service"))
	}
	h.truth.add(c)
	return c
}

func (h *history) install(ctx context.Context) { h.installAs(ctx, pick(h.dice, installers...), "") }

// installAs begins an install that will either get its machines or fail.
func (h *history) installAs(_ context.Context, by installer, id string) {
	c := h.begin(by, id, 0)
	h.tell("%s begins to install in %s", c.ID, c.region)
	h.announceCreations(c)
	wait := h.upTo(h.settings.Grace - margin)
	if c.hosted && h.oneIn(4) {
		wait += h.settings.Grace
	}
	h.after(wait, h.acting(func(ctx context.Context) {
		if h.oneIn(4) {
			h.end(ctx, c)
			return
		}
		h.tell("%s gets its machines", c.ID)
		h.launchAt(c, 0)
	}))
}

func (h *history) destroy(ctx context.Context) {
	if c := h.anyCluster(running, hibernated, idle); c != nil {
		h.end(ctx, c)
	}
}

// end leaks everything, or a random part.
func (h *history) end(_ context.Context, c *cluster) {
	before := c.Remaining()
	if c.phase = dead; h.oneIn(3) {
		h.tell("%s is abandoned", c.ID)
		c.Terminate()
	} else {
		h.tell("%s is destroyed", c.ID)
		c.Destroy(slices.DeleteFunc(slices.Clone(before), func(*sandbox.Resource) bool { return h.oneIn(2) })...)
	}
	h.disturb(c.ID)
	h.announceDeletions(c, before)
	if h.oneIn(3) || c.hosted && h.oneIn(2) {
		h.after(longestLag+h.upTo(10*time.Minute), func(ctx context.Context) { h.reportDestroyed(ctx, c) })
	}
	if !c.suffixed && h.oneIn(2) {
		h.after(h.upTo(pick(h.dice, time.Minute, 20*time.Minute)), h.acting(func(ctx context.Context) { h.reinstall(ctx, c) }))
	}
}

func (h *history) reuseName(ctx context.Context) {
	if c := h.anyCluster(dead); c != nil && !c.suffixed {
		h.reinstall(ctx, c)
	}
}

// reinstall first clears away the leftovers whose names it needs. IAM deletes by name, so it then waits until no
// read can show them: no caller can tell a namesake apart before that.
func (h *history) reinstall(ctx context.Context, old *cluster) {
	if old.meddled || h.truth.newest(old.ID) != old {
		return
	}
	h.count("name reused")
	old.Destroy(slices.DeleteFunc(old.Remaining(), func(r *sandbox.Resource) bool { return r.Description != "a service" })...)
	h.disturb(old.ID)
	h.account.Advance(longestLag + time.Second)
	h.installAs(ctx, old.installer, old.ID)
}

func (h *history) hibernateOrResume(context.Context) {
	switch c := h.anyCluster(running, hibernated); {
	case c == nil:
	case c.phase == running:
		h.tell("%s hibernates", c.ID)
		c.Hibernate()
		c.phase = hibernated
	default:
		h.tell("%s resumes", c.ID)
		c.Resume()
		c.phase = running
	}
}

func (h *history) scaleToZero(context.Context) {
	if c := h.anyCluster(running); c != nil && c.idles {
		h.tell("%s scales to zero", c.ID)
		c.ScaleToZero()
		c.phase = idle
	}
}

// outage takes all machines of a cluster away for less than the grace period. Only an earlier sighting can tell
// that from a death, so a scan comes first.
func (h *history) outage(ctx context.Context) {
	c := h.anyCluster(running)
	if c == nil || c.idles {
		return
	}
	h.scanInGoodWeather(ctx)
	h.tell("%s loses its machines", c.ID)
	c.ScaleToZero()
	c.phase = installing
	h.after(h.upTo(h.settings.Grace-margin), h.acting(func(context.Context) {
		h.tell("%s has machines again", c.ID)
		h.launchAt(c, 0)
	}))
}

// openPort exposes a kubelet, once for each cluster: a rule that keeps coming back is rightly left alone.
func (h *history) openPort(context.Context) {
	c := h.anyCluster(running, hibernated, idle)
	if c == nil || h.truth.opened[c] {
		return
	}
	group := c.Remaining(snapshot.KindGroup)[0]
	h.truth.opened[c] = true
	h.tell("the kubelet port of %s is opened to the world", group.Name)
	h.account.Ingress(group, fmt.Sprintf("tcp/%d", kubeletPort), sandbox.World)
	h.announce(groupEvent("AuthorizeSecurityGroupIngress", group))
}

func (h *history) anyCluster(phases ...phase) *cluster {
	return pick(h.dice, slices.DeleteFunc(slices.Clone(h.truth.clusters), func(c *cluster) bool { return !slices.Contains(phases, c.phase) })...)
}
