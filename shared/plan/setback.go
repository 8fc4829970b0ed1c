package plan

import "time"

// FightWindow is how long the removal of a rule is held against its return.
const FightWindow = 30 * 24 * time.Hour

// Setback is what went wrong when a resource was last changed.
type Setback struct {
	// RetryAfter defers a removal that AWS refused.
	RetryAfter time.Time `json:"retryAfter,omitzero"`
	// Revoked gives the times at which a group's rule was removed, by its traffic.
	Revoked map[string][]time.Time `json:"revoked,omitempty"`
	// OpenedBy is who last added a rule, if an event told.
	OpenedBy string `json:"openedBy,omitempty"`
}
