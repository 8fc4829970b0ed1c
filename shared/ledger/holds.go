package ledger

import (
	"context"
	"strings"
	"time"
)

// Hold stops changes until a person lifts it.
type Hold struct {
	Since  time.Time `json:"since"`
	Reason string    `json:"reason"`
}

// AllAccounts is the key in Pauses that holds every account.
const AllAccounts = "*"

// Pauses holds accounts, by id or AllAccounts.
func (l *Ledger) Pauses() Table[Hold] { return newTable[Hold](l, "pause", "") }

// Paused returns the hold that covers the account, or nil.
func (l *Ledger) Paused(ctx context.Context, account string) (*Hold, error) {
	pauses, err := l.Pauses().All(ctx)
	for _, key := range []string{AllAccounts, account} {
		if hold, paused := pauses[key]; paused {
			return &hold, nil
		}
	}
	return nil, err
}

// Protections holds clusters, and groups that belong to none, by id in lower case.
func (l *Ledger) Protections(account string) Table[Hold] {
	return newTable[Hold](l, "protection", account)
}

// Protect holds a cluster.
func (l *Ledger) Protect(ctx context.Context, account, cluster string, hold Hold) error {
	return l.Protections(account).Put(ctx, strings.ToLower(cluster), hold)
}

// Unprotect lifts a cluster's hold, and reports whether there was one.
func (l *Ledger) Unprotect(ctx context.Context, account, cluster string) (bool, error) {
	row, err := l.Protections(account).Get(ctx, strings.ToLower(cluster))
	if err != nil || row.Version == 0 {
		return false, err
	}
	return true, l.Protections(account).Delete(ctx, row.Key, 0)
}

// Resume lifts the pause of an account, or AllAccounts, and reports whether there was one.
func (l *Ledger) Resume(ctx context.Context, account string) (bool, error) {
	row, err := l.Pauses().Get(ctx, account)
	if err != nil || row.Version == 0 {
		return false, err
	}
	if err := l.forgetCappedHours(ctx, account); err != nil {
		return false, err
	}
	return true, l.Pauses().Delete(ctx, account, 0)
}
