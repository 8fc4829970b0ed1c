package simulation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/clustersweep/clustersweep/shared/ledger/memstore"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

func TestGroupGraphs(t *testing.T) {
	forEachSeed(t, func(seed uint64) error { return newGraph(seed).check(t.Context()) })
}

const (
	deadCluster      = "gone-7xk2p"
	otherDeadCluster = "old-5tq8w"
	liveCluster      = "prod-b4m9z"
)

// graph is a random set of groups, with what its builder knows of each.
type graph struct {
	dice
	account *sandbox.Account
	vpc     *sandbox.Resource
	nodes   []*node
}

type node struct {
	*sandbox.Resource
	// dead is set when it has owners and all are dead.
	dead, protected, used bool
	namedBy               []*node
}

func newGraph(seed uint64) *graph {
	a := sandbox.New(sandbox.Home)
	g := &graph{dice: newDice(seed), account: a}
	g.vpc = a.VPC("main", pick(g.dice, "10.0.0.0/16", "10.0.0.0/16 2600:1f18::/56"))
	a.Instance(sandbox.Owned(liveCluster))
	// Groups carry no date, so an old volume says since when each dead cluster has been quiet.
	a.Add(snapshot.KindVolume, "", sandbox.Owned(deadCluster), sandbox.Owned(otherDeadCluster))
	for _, group := range a.All(snapshot.KindGroup) {
		if group.VPC() == g.vpc.ID {
			g.nodes = append(g.nodes, &node{Resource: group, protected: true})
		}
	}
	for i := range 2 + g.IntN(10) {
		g.addNode("g" + strconv.Itoa(i))
	}
	for port := range g.IntN(3 * len(g.nodes)) {
		g.addRule(7000 + port)
	}
	return g
}

func (g *graph) addNode(name string) {
	n, options := &node{}, []sandbox.Option{sandbox.Using(g.vpc), sandbox.Tags{"Name": name}}
	switch g.IntN(10) {
	case 0:
	case 1:
		options = append(options, sandbox.Owned(liveCluster))
	case 2:
		options = append(options, sandbox.Owned(liveCluster), sandbox.Owned(deadCluster))
	case 3:
		n.dead, options = true, append(options, sandbox.Owned(deadCluster), sandbox.CAPAOwned(otherDeadCluster))
	default:
		tag := pick(g.dice, sandbox.Owned, sandbox.CAPAOwned)
		n.dead, options = true, append(options, tag(pick(g.dice, deadCluster, otherDeadCluster)))
	}
	if g.oneIn(4) {
		options = append(options, sandbox.Described("closed"))
	}
	n.Resource = g.account.Group(name, options...)
	if n.Description == "closed" {
		g.account.Change(n.Resource, sandbox.WithoutRules(func(r sandbox.Rule) bool { return r.Egress }))
	}
	if n.protected = g.oneIn(12); n.protected {
		pick(g.dice, protections...)(g.account, n.Resource)
	}
	if n.used = g.oneIn(10); n.used {
		pick(g.dice, groupHolders...)(g.account, n.Resource)
	}
	g.nodes = append(g.nodes, n)
}

func (g *graph) addRule(port int) {
	from, to := pick(g.dice, g.nodes...), pick(g.dice, g.nodes...)
	peer := to.ID
	switch g.IntN(8) {
	case 0:
		peer = pick(g.dice, "10.1.0.0/16", "fd00::/8", sandbox.World)
	case 1:
		peer = g.account.PrefixList("offices"+strconv.Itoa(port), "10.2.0.0/16 10.3.0.0/16").ID
	default:
		to.namedBy = append(to.namedBy, from)
	}
	labels := pick(g.dice, nil, []sandbox.Option{sandbox.Described("why")}, []sandbox.Option{sandbox.Described("why not"), sandbox.Tags{"team": "net"}})
	traffic := fmt.Sprintf("%s/%d-%d", pick(g.dice, "tcp", "udp"), port, port+g.IntN(2))
	pick(g.dice, g.account.Ingress, g.account.Egress)(from.Resource, traffic, peer, labels...)
}

// stays follows the safety rules: a group is held by a protected group that names it, or by a dead one that stays.
func (n *node) stays(visited map[*node]bool) bool {
	if visited[n] {
		return false
	}
	visited[n] = true
	return !n.dead || n.protected || n.used ||
		slices.ContainsFunc(n.namedBy, func(other *node) bool { return other.protected || other.dead && other.stays(visited) })
}

// remains lists the groups and rules by id, leaving out the groups in gone and the rules that name them.
func (g *graph) remains(gone map[string]bool) (lines []string) {
	for _, group := range g.account.All(snapshot.KindGroup) {
		if gone[group.ID] {
			continue
		}
		lines = append(lines, group.Name+" "+group.ID)
		for _, rule := range group.Rules {
			if !gone[rule.Peer] {
				lines = append(lines, group.Name+" "+rule.ID+" "+rule.String())
			}
		}
	}
	return lines
}

func (g *graph) check(ctx context.Context) error {
	orphans := map[string]bool{}
	for _, n := range g.nodes {
		orphans[n.ID] = !n.stays(map[*node]bool{})
	}
	before, want := dump(g.account), g.remains(orphans)
	person, err := newTerminal(ctx, g.account, memstore.New(), settings.Default())
	if err != nil {
		return err
	}
	if err := errors.Join(person.clean(ctx), sameLines("after the cleanup", want, g.remains(nil))); err != nil {
		return err
	}
	return errors.Join(person.undoAll(ctx), sameLines("after the undo", before, dump(g.account)))
}
