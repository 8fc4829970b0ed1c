package ledger

import "time"

// Member is an account of the organization, as it was last discovered.
type Member struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	// Units are its organizational units, nearest first, ending with the root.
	Units []string `json:"units,omitempty"`
	// Management is set for the management account, which StackSets pass over.
	Management bool `json:"management,omitempty"`
}

// Members holds the organization's active accounts, by id, so that only the schedule function asks Organizations.
func (l *Ledger) Members() Table[Member] { return newTable[Member](l, "member", "") }

// Sweeps is how a deployment's sweeps of one account went.
type Sweeps struct {
	FirstAsked   time.Time `json:"firstAsked,omitzero"`
	LastFinished time.Time `json:"lastFinished,omitzero"`
}

// Sweeps holds each swept account's record, by id.
func (l *Ledger) Sweeps() Table[Sweeps] { return newTable[Sweeps](l, "sweeps", "") }
