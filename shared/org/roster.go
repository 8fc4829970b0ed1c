package org

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/settings"
)

// ErrNotOurs means that the deployment does not cover an account.
var ErrNotOurs = errors.New("the account is not one of the deployment's")

// Roster is the list of a deployment's accounts, which it keeps in the ledger.
type Roster struct {
	Home string
	// HomeUnits place the home account when there is no Organization to discover.
	HomeUnits []string
	// Organization is nil when the deployment covers the home account alone.
	Organization *settings.Organization
	Ledger       *ledger.Ledger
}

// Find places an account in its organization, or returns ErrNotOurs.
func (r Roster) Find(ctx context.Context, id string) (settings.Account, error) {
	if r.Organization == nil || !accountID.MatchString(id) {
		if id != r.Home {
			return settings.Account{}, ErrNotOurs
		}
		return settings.Account{ID: id, Units: r.HomeUnits}, nil
	}
	row, err := r.Ledger.Members().Get(ctx, id)
	switch {
	case err != nil:
		return settings.Account{}, err
	case row.Version == 0 && id == r.Home:
		// Without its units, a unit's safer mode would be missed.
		return settings.Account{}, fmt.Errorf("the organizational units of account %s have not been discovered yet", id)
	case row.Version == 0 || !r.covers(row.Value):
		return settings.Account{}, ErrNotOurs
	}
	return place(row.Value), nil
}

// List gives every account of the deployment, in the order of their ids.
func (r Roster) List(ctx context.Context) ([]settings.Account, error) {
	if r.Organization == nil {
		return []settings.Account{{ID: r.Home, Units: r.HomeUnits}}, nil
	}
	rows, err := r.Ledger.Members().List(ctx, "", "")
	var accounts []settings.Account
	for _, row := range rows {
		if r.covers(row.Value) {
			accounts = append(accounts, place(row.Value))
		}
	}
	return accounts, err
}

// Discovered reports whether the roster has ever been filled.
func (r Roster) Discovered(ctx context.Context) (bool, error) {
	if r.Organization == nil {
		return true, nil
	}
	row, err := r.Ledger.Members().Get(ctx, r.Home)
	return row.Version != 0, err
}

// Replace stores a fresh discovery, and writes only what changed. The home account comes last, to mark the roster as filled.
func (r Roster) Replace(ctx context.Context, members []ledger.Member) error {
	stored, err := r.Ledger.Members().All(ctx)
	if err != nil {
		return err
	}
	home := slices.IndexFunc(members, func(m ledger.Member) bool { return m.ID == r.Home })
	if home < 0 {
		return fmt.Errorf("the home account %s is not an active member of the organization", r.Home)
	}
	for _, member := range slices.Concat(members[home+1:], members[:home+1]) {
		if old := stored[member.ID]; old.Name != member.Name || !slices.Equal(old.Units, member.Units) {
			if err := r.Ledger.Members().Put(ctx, member.ID, member); err != nil {
				return err
			}
		}
		delete(stored, member.ID)
	}
	for left := range stored {
		if err := r.Ledger.Members().Delete(ctx, left, 0); err != nil {
			return err
		}
	}
	return nil
}

func (r Roster) covers(member ledger.Member) bool {
	account, organization := place(member), r.Organization
	if account.In(organization.Exclude) {
		return false
	}
	return member.ID == r.Home || !member.Management && selected(account, organization.Units) && selected(account, organization.Include)
}

func place(member ledger.Member) settings.Account {
	return settings.Account{ID: member.ID, Units: member.Units}
}

// selected treats an empty list as everything.
func selected(account settings.Account, ids []string) bool { return len(ids) == 0 || account.In(ids) }
