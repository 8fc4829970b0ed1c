// Package verdict decides whether each cluster is alive or dead. It reads nothing but its arguments.
package verdict

import "time"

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
}
