// Package verdict decides whether each cluster is alive or dead. It reads nothing but its arguments.
package verdict

import (
	"strings"
	"time"

	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// State is a cluster's verdict.
type State string

// The verdicts.
const (
	Alive State = "alive"
	// Quiet clusters show no life, but are within their grace period.
	Quiet State = "quiet"
	// Hosted clusters show no life in the account even while they run.
	Hosted  State = "hosted"
	Unknown State = "unknown"
	Dead    State = "dead"
)

// Cluster is the verdict on one cluster.
type Cluster struct {
	Account string `json:"account"`
	ID      string `json:"id"`
	State   State  `json:"verdict"`
	// Summary is the verdict's reason in one line.
	Summary  string   `json:"summary"`
	Evidence []string `json:"evidence"`
	// Fix names what would settle a verdict that is quiet, hosted or unknown.
	Fix string `json:"fix,omitempty"`
	// GraceEnds is when a cluster that shows no life has been quiet for long enough.
	GraceEnds time.Time `json:"graceEnds,omitzero"`
	// Protection says why a person or an undo holds the cluster, if one does.
	Protection string `json:"protection,omitempty"`

	Signs    []Sign   `json:"-"`
	Sighting Sighting `json:"-"`
	// Report is the destroy report that still counts, if any.
	Report *Report `json:"-"`

	// onlyByReport is set when it would not be dead without its report.
	onlyByReport bool
}

// Key is the form in which ids compare. Folding case can only let one cluster's life spare another.
func Key(id string) string { return strings.ToLower(id) }

// Clusters holds verdicts by Key.
type Clusters map[string]*Cluster

// Owners returns the verdicts on a resource's owners.
func (cs Clusters) Owners(r *snapshot.Resource) (owners []*Cluster) {
	for _, id := range owner.Of(r) {
		owners = append(owners, cs[Key(id)])
	}
	return owners
}

// Covers reports whether a dead cluster's verdict extends to a resource. A name without a random suffix
// may have been reused, so its report covers only the undated resources that were seen before it.
func (c *Cluster) Covers(r *snapshot.Resource) bool {
	if !c.onlyByReport || r.Kind != snapshot.KindGroup || owner.IsInfraID(c.ID) {
		return true
	}
	return c.Sighting.Undated[r.ID].Before(c.Report.At)
}
