package infra

import (
	"maps"
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/sorted"
)

// placement says which accounts get something. It is worked out from the settings alone, since synthesis
// has no credentials: it knows the accounts and units that they name, but not what lies inside what.
type placement struct {
	// byDefault is set if an account gets it when no setting names the account or a unit above it.
	byDefault bool
	// units get it and notUnits do not, in so far as the unit decides.
	units, notUnits []string
	// accounts get it by a setting of their own, and notAccounts get it in no unit.
	accounts, notAccounts []string
}

func place(s *settings.Settings, wants func(settings.Account) bool) placement {
	accounts, units := namedPlaces(s)
	// Every account lies under the root, so a setting for it counts for all.
	root := slices.DeleteFunc(slices.Clone(units), func(unit string) bool { return !isRoot(unit) })
	units = slices.DeleteFunc(units, isRoot)
	gets := func(a settings.Account) bool {
		return wants(settings.Account{ID: a.ID, Units: slices.Concat(a.Units, root)})
	}

	p := placement{byDefault: gets(settings.Account{})}
	for _, unit := range units {
		if gets(settings.Account{Units: []string{unit}}) {
			p.units = append(p.units, unit)
		} else if overrides(unit, units, gets) {
			p.notUnits = append(p.notUnits, unit)
		}
	}
	for _, id := range accounts {
		switch {
		case !inSomeUnit(units, func(in []string) bool { return gets(settings.Account{ID: id, Units: in}) }):
			p.notAccounts = append(p.notAccounts, id)
		case inSomeUnit(units, func(in []string) bool {
			return gets(settings.Account{ID: id, Units: in}) && !gets(settings.Account{Units: in})
		}):
			p.accounts = append(p.accounts, id)
		}
	}
	return p
}

// overrides reports whether the unit takes away what its accounts would get from above.
func overrides(unit string, units []string, gets func(settings.Account) bool) bool {
	return inSomeUnit(units, func(above []string) bool {
		return gets(settings.Account{Units: above}) && !gets(settings.Account{Units: append([]string{unit}, above...)})
	})
}

// inSomeUnit tries each of the units, and none.
func inSomeUnit(units []string, holds func(units []string) bool) bool {
	return holds(nil) || slices.ContainsFunc(units, func(unit string) bool { return holds([]string{unit}) })
}

func isRoot(unit string) bool { return strings.HasPrefix(unit, "r-") }

func isUnit(id string) bool { return isRoot(id) || strings.HasPrefix(id, "ou-") }

// namedPlaces lists the accounts and the units that the settings mention.
func namedPlaces(s *settings.Settings) (accounts, units []string) {
	named := slices.Collect(maps.Keys(s.Accounts))
	for _, rule := range s.Rules {
		named = append(named, rule.Accounts...)
	}
	if organization := s.Deploy.Organization; organization != nil {
		named = slices.Concat(named, organization.Units, organization.Include, organization.Exclude)
	}
	slices.Sort(named)
	for _, id := range slices.Compact(named) {
		if isUnit(id) {
			units = append(units, id)
		} else {
			accounts = append(accounts, id)
		}
	}
	return accounts, units
}

// enforcedAnywhere lists the codes that some account may enforce. No role gets the actions of the others.
func enforcedAnywhere(s *settings.Settings) []finding.Code {
	accounts, units := namedPlaces(s)
	var codes []finding.Code
	for _, id := range append(accounts, "") {
		codes = append(codes, s.EnforcedCodes(settings.Account{ID: id})...)
		for _, unit := range units {
			codes = append(codes, s.EnforcedCodes(settings.Account{ID: id, Units: []string{unit}})...)
		}
	}
	return sorted.Set(codes)
}

// targets are the units to deploy to, given those of the deployment.
func (p placement) targets(deployed []string) []string {
	if p.byDefault && !slices.ContainsFunc(deployed, func(unit string) bool { return slices.Contains(p.notUnits, unit) }) {
		return deployed
	}
	return p.units
}
