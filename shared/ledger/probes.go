package ledger

import "time"

// Probe records that a test event reached a function.
type Probe struct {
	Arrived time.Time `json:"arrived"`
}

// Expires implements Expirer.
func (p Probe) Expires() time.Time { return p.Arrived.Add(time.Hour) }

// Probes holds the test events that arrived, by their id.
func (l *Ledger) Probes() Table[Probe] { return newTable[Probe](l, "probe", "") }
