// Package inventory reads an account into a snapshot. It changes nothing, and a failed read is a gap, not an error.
package inventory

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/prose"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

// regionalReads bounds the listings in flight; IAM has a limit of its own.
const regionalReads = 64

// Options say what to read.
type Options struct {
	Scope snapshot.Scope
	// Focus holds cluster globs; tags are not read for the sake of other clusters.
	Focus         []string
	IgnoreRegions []string
	// Suspects are clusters that the ledger knows; they are suspected dead unless they show life.
	Suspects []string
	// Deep reads every profile's tags and every kind of leftover.
	Deep bool
	// Explain names a profile whose tags are read whatever its name suggests.
	Explain string
	// Known spares the calls for what was read before.
	Known snapshot.Recollection
	// Previous makes this a reading of life and references alone; what is only reported is taken from it.
	Previous *snapshot.Snapshot
	Progress func(message string)
}

// reading is one snapshot in the making.
type reading struct {
	Options
	account *cloud.Account
	slots   chan struct{}

	// mu guards what several listings add to: gaps, launchers, peers and leftovers.
	mu       sync.Mutex
	snapshot *snapshot.Snapshot
}

func newReading(account *cloud.Account, now time.Time, options Options) *reading {
	if options.Progress == nil {
		options.Progress = func(string) {}
	}
	return &reading{
		Options: options, account: account, slots: make(chan struct{}, regionalReads),
		snapshot: &snapshot.Snapshot{
			Account: account.ID, Partition: account.Partition, Taken: now, Scope: options.Scope, Focus: options.Focus,
		},
	}
}

// Read takes a snapshot: first what shows life and ownership, then, only where a cluster may be dead,
// everything that could use or protect its resources.
func Read(ctx context.Context, account *cloud.Account, now time.Time, options Options) *snapshot.Snapshot {
	r := newReading(account, now, options)
	if options.Scope.Group != "" {
		r.readOneGroup(ctx)
		return r.finish()
	}
	together(func() { r.readIAM(ctx) }, func() { r.inEnabledRegions(ctx, r.readLife) })
	r.recallTags()

	life := verdict.FindLife(r.snapshot)
	suspected, wanted := r.suspects(life), r.wantingTags(life)
	if suspected {
		together(func() { r.readTags(ctx, wanted) }, func() { r.readDetails(ctx, life, true) })
	} else { // The tags may yet raise a suspicion.
		r.readTags(ctx, wanted)
		life = verdict.FindLife(r.snapshot)
		suspected = r.suspects(life)
		r.readDetails(ctx, life, suspected)
	}
	if suspected {
		r.readProfilesInUse(ctx, life)
	}
	if r.postponesBulk() {
		r.readBulk(ctx, suspected)
	}
	return r.finish()
}

// RefreshLife returns a copy of a snapshot with its signs of life read anew.
func RefreshLife(ctx context.Context, account *cloud.Account, now time.Time, old *snapshot.Snapshot) *snapshot.Snapshot {
	r := newReading(account, now, Options{})
	*r.snapshot = *old
	r.snapshot.Taken, r.snapshot.Gaps = now, slices.Clone(old.Gaps)
	r.snapshot.Regions = convert(old.Regions, func(region *snapshot.Region) *snapshot.Region {
		fresh := *region
		fresh.Instances = nil
		fresh.Launchers = slices.DeleteFunc(slices.Clone(region.Launchers), func(l snapshot.Launcher) bool { return l.Kind != snapshot.KindLaunchConfig })
		return &fresh
	})
	r.inEachRegion(func(region *regional) { region.list(ctx, region.lifeListings()...) })
	return r.finish()
}

// Instances lists the instances of every enabled region.
func Instances(ctx context.Context, account *cloud.Account, now time.Time) *snapshot.Snapshot {
	r := newReading(account, now, Options{})
	r.inEnabledRegions(ctx, func(ctx context.Context, region *regional) {
		region.list(ctx, listing{snapshot.Instances, region.allInstances})
	})
	return r.finish()
}

// doubted reports whether a cluster is one that this reading is about and that shows no life.
func (r *reading) doubted(life verdict.Life, cluster string) bool {
	return cluster != "" && !life.Alive(cluster) && r.snapshot.Examines(cluster)
}

func (r *reading) suspects(life verdict.Life) bool {
	doubted := func(cluster string) bool { return r.doubted(life, cluster) }
	return r.Deep || slices.ContainsFunc(r.Suspects, doubted) || slices.ContainsFunc(r.snapshot.Named(), doubted) || r.anyOwner(doubted)
}

// anyOwner reports whether something that was read so far belongs to a matching cluster.
func (r *reading) anyOwner(matches func(cluster string) bool) bool {
	for resource := range r.snapshot.Ownable() {
		if slices.ContainsFunc(owner.Of(resource), matches) {
			return true
		}
	}
	return false
}

func (r *reading) readDetails(ctx context.Context, life verdict.Life, suspected bool) {
	if suspected {
		r.Progress("Reading what refers to the resources of clusters that show no life")
	}
	together(
		func() { r.readGlobalLeftovers(ctx, suspected) },
		func() { r.inEachRegion(func(region *regional) { region.readDetails(ctx, life, suspected) }) },
	)
}

// postponesBulk holds for a check of one cluster, which mostly finds that nothing is left of it, and then
// needs no call for each of the account's stacks and buckets. The reading before a change postpones nothing.
func (r *reading) postponesBulk() bool { return r.Scope.Cluster != "" && r.Previous == nil }

func (r *reading) readBulk(ctx context.Context, suspected bool) {
	if suspected {
		r.gap("", snapshot.Buckets, "", r.buckets(ctx))
	}
	if r.anyOwner(r.snapshot.Examines) {
		r.inEachRegion(func(region *regional) { region.list(ctx, region.stackListings(suspected)...) })
	}
}

func (r *reading) inEachRegion(read func(*regional)) {
	forEach(r.snapshot.Regions, len(r.snapshot.Regions), func(region *snapshot.Region) { read(r.in(region)) })
}

func (r *reading) inEnabledRegions(ctx context.Context, read func(context.Context, *regional)) {
	enabled, err := cloud.Client(r.account, "", ec2.NewFromConfig).DescribeRegions(ctx, &ec2.DescribeRegionsInput{})
	if err != nil {
		r.gap("", snapshot.Regions, "", err)
		return
	}
	for _, region := range enabled.Regions {
		if name := aws.ToString(region.RegionName); slices.Contains(r.IgnoreRegions, name) {
			r.snapshot.IgnoredRegions = append(r.snapshot.IgnoredRegions, name)
		} else {
			r.snapshot.Regions = append(r.snapshot.Regions, &snapshot.Region{Name: name})
		}
	}
	if len(r.snapshot.Regions) == 0 {
		r.record(finding.Gap{Source: string(snapshot.Regions), Reason: "no region is left to read", Fix: "Ignore fewer regions."})
	}
	r.Progress("Reading " + prose.Count(len(r.snapshot.Regions), "region") + " of account " + r.account.ID)
	r.inEachRegion(func(region *regional) { read(ctx, region) })
}

// finish puts everything in a stable order, whichever listing answered first.
func (r *reading) finish() *snapshot.Snapshot {
	s := r.snapshot
	byID := func(a, b snapshot.Leftover) int { return cmp.Compare(a.ID, b.ID) }
	slices.SortFunc(s.Leftovers, byID)
	slices.SortFunc(s.Profiles, func(a, b snapshot.Profile) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(s.Roles, func(a, b snapshot.Role) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(s.Quotas, func(a, b snapshot.Quota) int { return cmp.Compare(a.Kind, b.Kind) })
	slices.SortFunc(s.Regions, func(a, b *snapshot.Region) int { return cmp.Compare(a.Name, b.Name) })
	slices.Sort(s.IgnoredRegions)
	for _, region := range s.Regions {
		slices.SortFunc(region.Leftovers, byID)
		slices.SortFunc(region.Instances, func(a, b snapshot.Instance) int { return cmp.Compare(a.ID, b.ID) })
		slices.SortFunc(region.Launchers, func(a, b snapshot.Launcher) int { return cmp.Compare(a.ID, b.ID) })
		slices.SortFunc(region.Peers, func(a, b snapshot.Peer) int { return cmp.Compare(a.VPC, b.VPC) })
	}
	s.Gaps = finding.SortGaps(s.Gaps)
	return s
}
