package ledger

import (
	"encoding/json"
	"time"

	"github.com/clustersweep/clustersweep/shared/finding"
)

// Told is a standing problem as it was when people last heard of it.
type Told struct {
	// States holds the status and severity of each of its findings.
	States []string `json:"states"`
}

// Told holds what was alerted about an account, by the finding's identity.
func (l *Ledger) Told(account string) Table[Told] { return newTable[Told](l, "told", account) }

// Repeat counts the occurrences of one failure.
type Repeat struct {
	// Finding is as last alerted.
	Finding finding.Finding `json:"finding"`
	First   time.Time       `json:"first"`
	Last    time.Time       `json:"last"`
	Alerted time.Time       `json:"alerted"`
	Total   int             `json:"total"`
	// Untold is the part of Total that came after the last alert.
	Untold int `json:"untold,omitempty"`
}

// Expires implements Expirer.
func (r Repeat) Expires() time.Time { return r.Last.Add(24 * time.Hour) }

// Repeats holds the failures of the last day.
func (l *Ledger) Repeats() Table[Repeat] { return newTable[Repeat](l, "repeat", "") }

// Letter is an alert that some channel has yet to accept.
type Letter struct {
	Alert    json.RawMessage `json:"alert"`
	Channels []string        `json:"channels"`
	Written  time.Time       `json:"written"`
	// Due keeps other senders away while one is trying.
	Due time.Time `json:"due"`
}

// Expires implements Expirer.
func (l Letter) Expires() time.Time { return l.Written.Add(14 * 24 * time.Hour) }

// Outbox holds undelivered alerts, by id.
func (l *Ledger) Outbox() Table[Letter] { return newTable[Letter](l, "outbox", "") }

// Routine is where an account's daily digest stands.
type Routine struct {
	LastCleanup time.Time `json:"lastCleanup,omitzero"`
	LastDigest  time.Time `json:"lastDigest,omitzero"`
}

// Routines holds each account's Routine, by id.
func (l *Ledger) Routines() Table[Routine] { return newTable[Routine](l, "routine", "") }

// Exported is a finding that is open in Security Hub.
type Exported struct {
	Finding finding.Finding `json:"finding"`
	Created time.Time       `json:"created"`
	Updated time.Time       `json:"updated"`
}

// Exports holds an account's open Security Hub findings, by the finding's identity.
func (l *Ledger) Exports(account string) Table[Exported] {
	return newTable[Exported](l, "export", account)
}
