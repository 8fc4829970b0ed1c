// Package org knows which accounts are ours, and the way into each.
package org

import (
	"slices"
	"sync"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/settings"
)

// A function keeps clients and credentials for this many accounts between invocations.
const keptAccounts = 16

// Access is the way into accounts: the home account directly, the others through roles.
type Access struct {
	Home *cloud.Account
	// ReadRole and ChangeRole are paths and names without a leading slash. Without a ChangeRole, ReadRole makes the changes.
	ReadRole, ChangeRole string
	Ledger               *ledger.Ledger
	Clock                engine.Clock
	// Actor is written into journal entries.
	Actor string

	mu      sync.Mutex
	assumed []assumption
}

type assumption struct {
	role    string
	account *cloud.Account
}

// Engine works on one account. It makes no call: a role is assumed when it is first used,
// and so the change role only where something is changed.
func (a *Access) Engine(account settings.Account) *engine.Engine {
	e := &engine.Engine{Reader: a.Reader(account.ID), Units: account.Units, Ledger: a.Ledger, Clock: a.Clock, Actor: a.Actor}
	if account.ID != a.Home.ID && a.ChangeRole != "" {
		e.Changer = a.assume(account.ID, a.ChangeRole)
	}
	return e
}

// Reader reads one account.
func (a *Access) Reader(id string) *cloud.Account {
	if id == a.Home.ID {
		return a.Home
	}
	return a.assume(id, a.ReadRole)
}

func (a *Access) assume(id, role string) *cloud.Account {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, known := range a.assumed {
		if known.account.ID == id && known.role == role {
			return known.account
		}
	}
	if len(a.assumed) == keptAccounts {
		a.assumed = slices.Delete(a.assumed, 0, 1)
	}
	account := a.Home.Assume(id, role)
	a.assumed = append(a.assumed, assumption{role, account})
	return account
}
