package settings

import (
	"slices"

	"github.com/clustersweep/clustersweep/shared/sorted"
)

// Account places an account in its organization.
type Account struct {
	ID string `json:"id"`
	// Units are its organizational units, nearest first, ending with the root.
	Units []string `json:"units,omitempty"`
}

// places lists the ids by which settings can name the account, nearest first.
func (a Account) places() []string { return append([]string{a.ID}, a.Units...) }

// In reports whether one of the ids is the account's, or that of a unit above it.
func (a Account) In(ids []string) bool { return a.distanceTo(ids) >= 0 }

// distanceTo is 0 if the ids hold the account's own, 1 for its nearest unit and so on, or -1.
func (a Account) distanceTo(ids []string) int {
	return slices.IndexFunc(a.places(), func(place string) bool { return slices.Contains(ids, place) })
}

// Covers reports whether the rule runs in the account.
func (r *Rule) Covers(account Account) bool { return len(r.Accounts) == 0 || account.In(r.Accounts) }

// RuleNamed finds a scheduled rule, or returns nil.
func (s *Settings) RuleNamed(name string) *Rule {
	if i := slices.IndexFunc(s.Rules, func(rule Rule) bool { return rule.Name == name }); i >= 0 {
		return &s.Rules[i]
	}
	return nil
}

// MaxChangesFor is the account's hourly cap: the one set nearest to it.
func (s *Settings) MaxChangesFor(account Account) int {
	for _, place := range account.places() {
		if limit := s.Accounts[place].MaxChanges; limit != nil {
			return *limit
		}
	}
	return s.MaxChanges
}

// IgnoredRegionsFor lists the regions that are left unread in the account. The lists add up,
// as the organization's policies that deny regions do.
func (s *Settings) IgnoredRegionsFor(account Account) []string {
	regions := slices.Clone(s.IgnoreRegions)
	for _, place := range account.places() {
		regions = append(regions, s.Accounts[place].IgnoreRegions...)
	}
	return sorted.Set(regions)
}
