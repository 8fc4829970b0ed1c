package verdict

import (
	"maps"
	"time"
)

// Sighting is what earlier readings showed of one cluster. Every field only moves forward,
// so that readings made at the same time can be merged in any order.
type Sighting struct {
	FirstSeen time.Time `json:"firstSeen"`
	// LastSeen is the day on which anything of it was last seen.
	LastSeen  time.Time `json:"lastSeen"`
	LastAlive time.Time `json:"lastAlive,omitzero"`
	// LastActivity is the newest creation date or role use that its resources ever carried.
	LastActivity time.Time `json:"lastActivity,omitzero"`
	// LastStir is the last hint of activity that is no resource's date: a new group, or a launch that has ended.
	LastStir time.Time `json:"lastStir,omitzero"`
	// VoidsReportsBefore is the last moment at which it was in use and not merely being torn down.
	VoidsReportsBefore time.Time `json:"voidsReportsBefore,omitzero"`
	// LastChecked is the last complete reading of this cluster alone.
	LastChecked time.Time `json:"lastChecked,omitzero"`
	// Undated gives the first sighting of each group, by id.
	Undated map[string]time.Time `json:"undated,omitempty"`
	Hosted  bool                 `json:"hosted,omitempty"`
}

// Merge combines two records of one cluster.
func (s Sighting) Merge(other Sighting) Sighting {
	merged := Sighting{
		FirstSeen:          earliest(s.FirstSeen, other.FirstSeen),
		LastSeen:           latest(s.LastSeen, other.LastSeen),
		LastAlive:          latest(s.LastAlive, other.LastAlive),
		LastActivity:       latest(s.LastActivity, other.LastActivity),
		LastStir:           latest(s.LastStir, other.LastStir),
		VoidsReportsBefore: latest(s.VoidsReportsBefore, other.VoidsReportsBefore),
		LastChecked:        latest(s.LastChecked, other.LastChecked),
		Undated:            make(map[string]time.Time, len(s.Undated)),
		Hosted:             s.Hosted || other.Hosted,
	}
	maps.Copy(merged.Undated, s.Undated)
	for id, seen := range other.Undated {
		merged.Undated[id] = earliest(merged.Undated[id], seen)
	}
	return merged
}

// Report says that a cluster was destroyed.
type Report struct {
	// At is when the report, or the call that CloudTrail confirmed, was made.
	At time.Time `json:"at"`
	// ByPerson is set by the destroyed command. Only such a report ends a hosted cluster.
	ByPerson bool   `json:"byPerson,omitempty"`
	Source   string `json:"source"`
	// CcoctlName links ccoctl's roles and OIDC provider to the cluster.
	CcoctlName string `json:"ccoctlName,omitempty"`
}

// Memory is what a verdict needs from the ledger. Clusters are filed under their Key.
type Memory struct {
	Sightings map[string]Sighting `json:"sightings,omitempty"`
	Reports   map[string]Report   `json:"reports,omitempty"`
	// LastCompleteScan is when the whole account was last read without a gap.
	LastCompleteScan time.Time `json:"lastCompleteScan,omitzero"`
	// BlindScans counts the scans running, before this one, in which a gap hid signs of life.
	BlindScans int `json:"blindScans,omitempty"`
}

func latest(times ...time.Time) (last time.Time) {
	for _, t := range times {
		if t.After(last) {
			last = t
		}
	}
	return last
}

// earliest passes over a zero time.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
