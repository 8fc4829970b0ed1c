package settings

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/finding"
)

var member = Account{ID: "111111111111", Units: []string{"ou-ab12-near", "ou-ab12-far", "r-ab12"}}

// brief parses settings in which ME is the member account and RULE begins a rule named r.
func brief(t *testing.T, text string) *Settings {
	t.Helper()
	return parse(t, "{"+strings.NewReplacer("ME", member.ID, "RULE", "name: r, schedule: rate(1 day)").Replace(text)+"}")
}

func TestModeFor(t *testing.T) {
	for name, test := range map[string]struct {
		text   string
		mode   Mode
		source string
	}{
		"nothing set":                {"", Report, "default"},
		"a code beats the mode":      {"mode: report, codes: {orphan/role: enforce}", Enforce, "codes.orphan/role"},
		"a code beats a glob":        {"codes: {orphan/*: off, orphan/role: enforce}", Enforce, "codes.orphan/role"},
		"a narrow glob beats a wide": {"codes: {'*': off, orphan/*: enforce}", Enforce, "codes.orphan/*"},
		"crossing globs tie":         {"codes: {'*/role': off, orphan/*: enforce}", Off, "codes.*/role"},
		"another code":               {"mode: enforce, codes: {group/*: off}", Enforce, "mode"},
		"another account":            {"accounts: {222222222222: {mode: enforce}}", Report, "default"},
		"a unit beats the file":      {"mode: off, accounts: {r-ab12: {mode: enforce}}", Enforce, "accounts.r-ab12.mode"},
		"the nearer unit wins":       {"accounts: {ou-ab12-far: {mode: off}, ou-ab12-near: {mode: enforce}}", Enforce, "accounts.ou-ab12-near.mode"},
		"the account beats its unit": {"accounts: {ME: {mode: enforce}, ou-ab12-near: {mode: off}}", Enforce, "accounts.ME.mode"},

		"a code held back everywhere ties with an account": {"codes: {orphan/role: report}, accounts: {ME: {mode: enforce}}", Report, "codes.orphan/role"},
		"an account held back ties with a code":            {"codes: {orphan/role: enforce}, accounts: {ME: {mode: report}}", Report, "accounts.ME.mode"},
		"account and code together break the tie":          {"codes: {orphan/role: off}, accounts: {ME: {codes: {orphan/role: enforce}}}", Enforce, "accounts.ME.codes.orphan/role"},

		"a rule inherits":                        {"mode: enforce, rules: [{RULE}]", Enforce, "mode"},
		"a rule beats the file":                  {"mode: report, rules: [{RULE, mode: enforce}]", Enforce, "rules.r.mode"},
		"a rule that reports never enforces":     {"accounts: {ME: {codes: {orphan/role: enforce}}}, rules: [{RULE, mode: report}]", Report, "rules.r.mode"},
		"a rule cannot enforce unnamed accounts": {"accounts: {ME: {mode: report}}, rules: [{RULE, mode: enforce}]", Report, "accounts.ME.mode"},
		"naming the unit is not enough":          {"accounts: {ME: {mode: report}}, rules: [{RULE, mode: enforce, accounts: [ou-ab12-near]}]", Report, "accounts.ME.mode"},
		"a rule enforces an account it names":    {"accounts: {ME: {mode: report}}, rules: [{RULE, mode: enforce, accounts: [ME]}]", Enforce, "rules.r.mode"},
		"a rule cannot enforce unnamed codes":    {"codes: {orphan/role: report}, rules: [{RULE, mode: enforce, codes: [orphan/*]}]", Report, "codes.orphan/role"},
		"a rule enforces a code it names":        {"codes: {orphan/role: report}, rules: [{RULE, mode: enforce, codes: [orphan/role]}]", Enforce, "rules.r.mode"},
		"a rule for other accounts":              {"mode: enforce, rules: [{RULE, accounts: [222222222222]}]", Off, "rules.r.accounts"},
		"a rule for other codes":                 {"mode: enforce, rules: [{RULE, codes: [group/*]}]", Off, "rules.r.codes"},
	} {
		settings := brief(t, test.text)
		want := Decision{test.mode, strings.ReplaceAll(test.source, "ME", member.ID)}
		assert.Equal(t, want, settings.ModeFor(member, finding.OrphanRole, settings.RuleNamed("r"), Report), name)
	}
}

func TestOnlyAnExplicitModeStopsTheCleanCommand(t *testing.T) {
	assert.Equal(t, Enforce, Default().ModeFor(member, finding.OrphanRole, nil, Enforce).Mode)
	assert.Equal(t, Report, brief(t, "mode: report").ModeFor(member, finding.OrphanRole, nil, Enforce).Mode)
}

func TestACodeOfALaterReleaseStartsInReport(t *testing.T) {
	const later finding.Code = "orphan/later"
	blanket := &Settings{Codes: map[string]Mode{"orphan/*": Enforce}, Accounts: map[string]Override{member.ID: {Mode: Enforce}}}
	assert.Equal(t, Report, blanket.ModeFor(member, later, nil, Report).Mode)
	assert.Equal(t, Report, blanket.ModeFor(member, later, &Rule{Mode: Enforce}, Report).Mode)
	assert.Equal(t, Report, Default().ModeFor(member, later, nil, Enforce).Mode)

	blanket.Codes[string(later)] = Enforce
	assert.Equal(t, Enforce, blanket.ModeFor(member, later, nil, Report).Mode)
}

func TestWhatABlanketEnforceCoversIsFrozen(t *testing.T) {
	assert.Equal(t, []finding.Code{
		"group/bootstrap-ssh", "group/open-admin-port", "group/open-control-port",
		"orphan/instance-profile", "orphan/launch-template", "orphan/role", "orphan/security-group",
	}, brief(t, "mode: enforce").EnforcedCodes(member))
}

func TestMayEnforce(t *testing.T) {
	for text, want := range map[string]bool{
		"":                                    false,
		"codes: {orphan/role: enforce}":       true,
		"rules: [{RULE, mode: enforce}]":      true,
		"mode: enforce, codes: {'*': report}": false,
		"mode: enforce, accounts: {ou-ab12-far: {mode: report}}":         false,
		"accounts: {ME: {mode: report}}, rules: [{RULE, mode: enforce}]": false,
		"rules: [{RULE, mode: enforce, accounts: [222222222222]}]":       false,
	} {
		assert.Equal(t, want, brief(t, text).MayEnforce(member), text)
	}
}

const layered = `max_changes: 5, ignore_regions: [me-south-1], rules: [{RULE, grace: 1h, regions: [us-west-1]}], accounts: {
	ou-ab12-far: {max_changes: 7, ignore_regions: [af-south-1, me-south-1]}, ou-ab12-near: {max_changes: 0}, ME: {mode: off}}`

func TestTheNearestCapAppliesAndIgnoredRegionsAddUp(t *testing.T) {
	settings, stranger := brief(t, layered), Account{ID: "222222222222"}
	assert.Equal(t, 0, settings.MaxChangesFor(member))
	assert.Equal(t, 5, settings.MaxChangesFor(stranger))
	assert.Equal(t, []string{"af-south-1", "me-south-1"}, settings.IgnoredRegionsFor(member))
	assert.Equal(t, []string{"me-south-1"}, settings.IgnoredRegionsFor(stranger))
}

func TestFlagsBeatEveryOverride(t *testing.T) {
	settings := brief(t, layered)
	forced, err := settings.With(Flags{Regions: []string{"EU-West-1"}, IgnoreRegions: []string{}, Grace: new(time.Minute), MaxChanges: new(9)})
	require.NoError(t, err)
	assert.Equal(t, 9, forced.MaxChangesFor(member))
	assert.Empty(t, forced.IgnoredRegionsFor(member))
	assert.Equal(t, []string{"eu-west-1"}, forced.Regions)
	assert.Equal(t, time.Minute, forced.Grace)
	assert.Equal(t, []Rule{{Name: "r", Schedule: "rate(1 day)"}}, forced.Rules)
	assert.Equal(t, Off, forced.ModeFor(member, finding.OrphanRole, nil, Enforce).Mode)
	assert.Equal(t, brief(t, layered), settings, "the original is untouched")

	same, err := settings.With(Flags{})
	require.NoError(t, err)
	assert.Equal(t, settings, same)

	for want, flags := range map[string]Flags{
		"--regions": {Regions: []string{"europe"}}, "--ignore-regions": {IgnoreRegions: []string{"x"}},
		"--grace": {Grace: new(-time.Hour)}, "--max-changes": {MaxChanges: new(-1)}, "is both": {Regions: []string{"me-south-1"}},
	} {
		_, err := settings.With(flags)
		assert.ErrorContains(t, err, want)
	}
}

func TestTheManualsExampleDoesWhatItSays(t *testing.T) {
	manual, err := os.ReadFile("../../docs/settings.md")
	require.NoError(t, err)
	_, example, _ := strings.Cut(string(manual), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	settings, units := parse(t, example), []string{"ou-ab12-cdef3456"}

	orphans := []finding.Code{"orphan/instance-profile", "orphan/launch-template", "orphan/role", "orphan/security-group"}
	assert.Equal(t, orphans, settings.EnforcedCodes(Account{ID: "777777777777", Units: units}))
	assert.Equal(t, append([]finding.Code{"group/open-control-port"}, orphans...), settings.EnforcedCodes(Account{ID: "111122223333", Units: units}))
	assert.False(t, settings.MayEnforce(Account{ID: "444455556666"}))
}
