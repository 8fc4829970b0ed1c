package ledger

import "time"

// A look is taken again after an hour at the latest.
const lookLifetime = 2 * time.Hour

// MissingLook is what launch-failed last found out about a profile or group that launches miss.
type MissingLook struct {
	At time.Time `json:"at"`
	// ProfileCreated is set if the profile existed.
	ProfileCreated time.Time `json:"profileCreated,omitzero"`
	// RemovedBy is the run that removed it, at Removed.
	RemovedBy string    `json:"removedBy,omitempty"`
	Removed   time.Time `json:"removed,omitzero"`
}

// Expires implements Expirer.
func (l MissingLook) Expires() time.Time { return l.At.Add(lookLifetime) }

// MissingLooks holds an account's looks, by region, kind and name.
func (l *Ledger) MissingLooks(account string) Table[MissingLook] {
	return newTable[MissingLook](l, "missing", account)
}

// DeathLook paces the listings of a region's terminated instances.
type DeathLook struct {
	// Reads listings were made since Window began, the last At.
	At     time.Time `json:"at"`
	Window time.Time `json:"window"`
	Reads  int       `json:"reads"`
	// Counted are the instances of the last listing that died at launch.
	Counted []string `json:"counted,omitempty"`
}

// Expires implements Expirer.
func (l DeathLook) Expires() time.Time { return l.At.Add(lookLifetime) }

// DeathLooks holds an account's looks, by region.
func (l *Ledger) DeathLooks(account string) Table[DeathLook] {
	return newTable[DeathLook](l, "deaths", account)
}
