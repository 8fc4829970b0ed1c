package settings

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/clustersweep/clustersweep/shared/finding"
)

// Mode is how far clustersweep goes with a finding.
type Mode string

// The modes, from the safest.
const (
	Off     Mode = "off"
	Report  Mode = "report"
	Enforce Mode = "enforce"
)

var safestFirst = []Mode{Off, Report, Enforce}

// changing holds the codes that can change something. It is true for those that enforce covers without
// naming them. That set is frozen: add a code as false, so that no upgrade changes more than before.
var changing = map[finding.Code]bool{
	finding.OrphanInstanceProfile: true,
	finding.OrphanRole:            true,
	finding.OrphanSecurityGroup:   true,
	finding.OrphanLaunchTemplate:  true,
	finding.GroupOpenControlPort:  true,
	finding.GroupOpenAdminPort:    true,
	finding.GroupBootstrapSSH:     true,
}

// ChangingCodes lists the codes that can be enforced, sorted.
func ChangingCodes() []finding.Code { return slices.Sorted(maps.Keys(changing)) }

// Decision is a mode and the setting that chose it.
type Decision struct {
	Mode Mode `json:"mode"`
	// Source names the setting, such as accounts.123456789012.mode.
	Source string `json:"source"`
}

// ModeFor is the one place where a mode is resolved. rule is the scheduled rule being run, or nil;
// fallback applies when no setting does. What the rule does not select is off.
//
// A setting overrides another only if it is at least as specific in every way: account, code and rule.
// Of the settings that nothing overrides, the safest wins.
func (s *Settings) ModeFor(account Account, code finding.Code, rule *Rule, fallback Mode) Decision {
	switch {
	case rule != nil && !rule.Covers(account):
		return Decision{Off, "rules." + rule.Name + ".accounts"}
	case rule != nil && !Selects(rule.Codes, string(code)):
		return Decision{Off, "rules." + rule.Name + ".codes"}
	}
	claims := slices.DeleteFunc(append(s.claims(account), rule.claims(account)...), func(c claim) bool {
		return c.Mode == "" || c.codes != "" && !Match(c.codes, string(code))
	})
	decision := Decision{fallback, "default"}
	if len(claims) > 0 {
		decision = prevailing(claims)
	}
	named := slices.ContainsFunc(claims, func(c claim) bool { return c.Mode == Enforce && c.codes == string(code) })
	if decision.Mode == Enforce && !changing[code] && !named {
		return Decision{Report, decision.Source + ", whose enforce does not cover this code"}
	}
	return decision
}

// MayEnforce reports whether any code or rule is enforced in the account by a deployment.
func (s *Settings) MayEnforce(account Account) bool { return len(s.EnforcedCodes(account)) > 0 }

// EnforcedCodes lists the codes that a deployment enforces in the account, on events or by some rule.
func (s *Settings) EnforcedCodes(account Account) []finding.Code {
	return slices.DeleteFunc(ChangingCodes(), func(code finding.Code) bool {
		enforces := func(rule *Rule) bool { return s.ModeFor(account, code, rule, Report).Mode == Enforce }
		return !enforces(nil) && !slices.ContainsFunc(s.Rules, func(rule Rule) bool { return enforces(&rule) })
	})
}

// claim is one setting of a mode, with how specific it is.
type claim struct {
	Decision
	// distance is 0 for the account itself, and grows with each unit above it.
	distance int
	// codes is a code or a glob; empty means all.
	codes  string
	ofRule bool
}

const everyAccount = math.MaxInt

func (s *Settings) claims(account Account) []claim {
	var claims []claim
	add := func(prefix string, distance int, mode Mode, codes map[string]Mode) {
		for _, glob := range slices.Sorted(maps.Keys(codes)) {
			claims = append(claims, claim{Decision: Decision{codes[glob], prefix + "codes." + glob}, distance: distance, codes: glob})
		}
		claims = append(claims, claim{Decision: Decision{mode, prefix + "mode"}, distance: distance})
	}
	for distance, place := range account.places() {
		add("accounts."+place+".", distance, s.Accounts[place].Mode, s.Accounts[place].Codes)
	}
	add("", everyAccount, s.Mode, s.Codes)
	return claims
}

func (r *Rule) claims(account Account) []claim {
	if r == nil {
		return nil
	}
	whole := claim{Decision: Decision{r.Mode, "rules." + r.Name + ".mode"}, distance: everyAccount, ofRule: true}
	if len(r.Accounts) > 0 {
		whole.distance = account.distanceTo(r.Accounts)
	}
	claims := []claim{whole}
	for _, glob := range r.Codes {
		claims = append(claims, claim{whole.Decision, whole.distance, glob, true})
	}
	return claims
}

func (c claim) asSpecificAs(other claim) bool {
	return c.distance <= other.distance && (c.ofRule || !other.ofRule) &&
		(other.codes == "" || c.codes != "" && Match(other.codes, c.codes))
}

func prevailing(claims []claim) Decision {
	standing := slices.DeleteFunc(slices.Clone(claims), func(c claim) bool {
		return slices.ContainsFunc(claims, func(other claim) bool { return other.asSpecificAs(c) && !c.asSpecificAs(other) })
	})
	return slices.MinFunc(standing, func(a, b claim) int {
		return cmp.Compare(slices.Index(safestFirst, a.Mode), slices.Index(safestFirst, b.Mode))
	}).Decision
}
