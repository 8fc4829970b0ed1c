package verdict

import (
	"time"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// observation is what one snapshot shows of one cluster.
type observation struct {
	id    string
	signs []Sign
	// activity is its newest creation or role use.
	activity event
	// launched is when its last terminated instance was launched.
	launched time.Time
	groups   []string
	hosted   bool
	// present is false for a cluster that is only asked about.
	present bool
	// gap hides the tags of a profile that may be its own.
	gap *finding.Gap
}

type event struct {
	at       time.Time
	resource *snapshot.Resource
	verb     string
}

type observations map[string]*observation

func (all observations) of(id string) *observation {
	o := all[Key(id)]
	if o == nil {
		o = &observation{id: id}
		all[Key(id)] = o
	}
	return o
}

func (o *observation) note(at time.Time, resource *snapshot.Resource, verb string) {
	o.present = true
	if at.After(o.activity.at) {
		o.activity = event{at, resource, verb}
	}
}

func observe(s *snapshot.Snapshot) observations {
	all := observations{}
	var hosted []string
	for r := range s.Ownable() {
		hosted = append(hosted, owner.HostedBy(r)...)
		for _, id := range owner.Of(r) {
			o := all.of(id)
			o.note(r.Created, r, "was created")
			if r.Kind == snapshot.KindGroup {
				o.groups = append(o.groups, r.ID)
			}
		}
	}
	for i := range s.Roles {
		for _, id := range owner.ByTags(s.Roles[i].Tags) {
			all.of(id).note(s.Roles[i].LastUsed, &s.Roles[i].Resource, "was last used")
		}
	}
	for _, signs := range FindLife(s) {
		o := all.of(signs[0].Cluster)
		o.signs, o.present = signs, true
	}
	for _, region := range s.Regions {
		for i := range region.Instances {
			hosted = append(hosted, owner.HostedBy(&region.Instances[i].Resource)...)
			all.noteEndedLaunch(&region.Instances[i])
		}
	}
	for _, id := range hosted {
		if o := all[Key(id)]; o != nil {
			o.hosted = true
		}
	}
	return all
}

func (all observations) noteEndedLaunch(instance *snapshot.Instance) {
	if instance.State != snapshot.Terminated {
		return
	}
	for _, id := range owner.Mentioned(instance.Tags) {
		if o := all[Key(id)]; o != nil {
			o.launched = latest(o.launched, instance.Created)
		}
	}
}

// sighting adds the observation to what the ledger knew. complete says that no source of life had a gap.
func (o *observation) sighting(memory Memory, now time.Time, complete bool) Sighting {
	known := memory.Sightings[Key(o.id)]
	seen := Sighting{
		FirstSeen: now, LastActivity: o.activity.at, LastStir: o.launched, Hosted: o.hosted,
		VoidsReportsBefore: latest(o.activity.at, o.launched), Undated: map[string]time.Time{},
	}
	if o.present || known.LastSeen.IsZero() {
		seen.LastSeen = now.Truncate(24 * time.Hour)
	}
	if complete {
		seen.LastChecked = now
	}
	for _, sign := range o.signs {
		seen.LastAlive = now
		if !sign.Ending {
			// A report that is already in the ledger is earlier than this life, whatever the clocks say.
			seen.VoidsReportsBefore = latest(seen.VoidsReportsBefore, now, memory.Reports[Key(o.id)].At.Add(time.Nanosecond))
		}
	}
	lastFullLook := latest(memory.LastCompleteScan, known.LastChecked)
	for _, id := range o.groups {
		seen.Undated[id] = now
		// Even after only incomplete scans, a group that is new to a known cluster may be a reinstall's.
		if _, old := known.Undated[id]; !old && (!lastFullLook.IsZero() || !known.FirstSeen.IsZero()) {
			seen.LastStir = latest(seen.LastStir, now)
			seen.VoidsReportsBefore = latest(seen.VoidsReportsBefore, lastFullLook)
		}
	}
	return known.Merge(seen)
}
