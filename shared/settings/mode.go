package settings

import (
	"cmp"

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

// Account places an account in its organization.
type Account struct {
	ID string `json:"id"`
	// Units are its organizational units, nearest first, ending with the root.
	Units []string `json:"units,omitempty"`
}

// Decision is a mode and the setting that chose it.
type Decision struct {
	Mode Mode `json:"mode"`
	// Source names the setting, such as accounts.123456789012.mode.
	Source string `json:"source"`
}

// ModeFor is the one place where a mode is resolved. rule is the scheduled rule being run, or nil;
// fallback applies when no setting does.
func (s *Settings) ModeFor(account Account, code finding.Code, rule *Rule, fallback Mode) Decision {
	return Decision{Mode: cmp.Or(s.Mode, fallback), Source: "mode"}
}

// MayEnforce reports whether any code or rule is enforced in the account by a deployment.
func (s *Settings) MayEnforce(account Account) bool { return s.Mode == Enforce }

// MaxChangesFor is the account's hourly cap.
func (s *Settings) MaxChangesFor(account Account) int { return s.MaxChanges }

// IgnoredRegionsFor lists the regions that are left unread in the account.
func (s *Settings) IgnoredRegionsFor(account Account) []string { return s.IgnoreRegions }
