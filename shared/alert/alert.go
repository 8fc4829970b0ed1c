// Package alert tells people and their own rules what clustersweep found and did.
// Render is pure; a Notifier decides what is worth saying and sees that it is delivered.
package alert

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/clustersweep/clustersweep/shared/finding"
)

// Kind is what an item tells of. It is also the detail type of the item's event.
type Kind string

// The kinds.
const (
	Found    Kind = "Finding"
	Changed  Kind = "Change"
	Restored Kind = "Restore"
	Paused   Kind = "Pause"
)

// Alert is one message's worth of news about one account.
type Alert struct {
	ID      string    `json:"id"`
	At      time.Time `json:"at"`
	Account string    `json:"account"`
	// Trigger says what made clustersweep look.
	Trigger string `json:"trigger,omitempty"`
	// Since is set on a daily digest.
	Since time.Time `json:"since,omitzero"`
	Items []Item    `json:"items"`
}

// Item is one piece of news, in the model of a finding.
type Item struct {
	Kind    Kind            `json:"kind"`
	Finding finding.Finding `json:"finding"`
	// Run is the journal's run, for a change or for the one that a restore took back.
	Run string `json:"run,omitempty"`
	// NewIDs gives the id of each restored resource, by its old id.
	NewIDs map[string]string `json:"newIds,omitempty"`
	// FirstSeen is set on a failure that repeats; the finding's count runs from then.
	FirstSeen time.Time `json:"firstSeen,omitzero"`
	// Routine items become events at once, and reach people in the daily digest.
	Routine bool `json:"routine,omitempty"`
}

// Identity is equal for two findings about the same problem, however its details have moved on.
func Identity(f finding.Finding) string {
	return digest(string(f.Code), f.Region, f.Cluster, f.Resource.Type, f.Resource.ID, f.Resource.Name)
}

// Open reports whether a finding is a problem now. What only waits may be a healthy install, and
// an orphan that is protected, or whose cluster could not be judged, is not known to be debris.
func Open(f finding.Finding) bool {
	switch f.Status {
	case finding.Waiting, finding.Removed, finding.Repaired:
		return false
	case finding.Protected, finding.Unknown:
		return f.Code.Family() != finding.OrphanRole.Family()
	}
	return true
}

// forPeople returns the items that a message shows, the most severe first.
func (a Alert) forPeople() []Item {
	items := slices.DeleteFunc(slices.Clone(a.Items), func(item Item) bool { return item.Routine })
	rank := func(item Item) int { return slices.Index(finding.Severities(), item.Finding.Severity) }
	slices.SortStableFunc(items, func(x, y Item) int { return cmp.Compare(rank(y), rank(x)) })
	return items
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}
