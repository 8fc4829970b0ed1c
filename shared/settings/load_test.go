package settings

import (
	"fmt"
	"io/fs"
	"net/netip"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func parse(t *testing.T, text string) *Settings {
	t.Helper()
	settings, err := Parse(FileName, []byte(text))
	require.NoError(t, err)
	return settings
}

const everything = `# Größe
mode: report
codes: {group/*: off}
grace: 1d12h
max_changes: 20
regions: [us-east-1]
ignore_regions: [me-south-1]
iam_concurrency: 4
exclude:
  clusters: [prod-*]
  resources: [sg-1]
  tags: [team=db, keep]
groups:
  trusted_ranges: [203.0.113.0/24]
  enforce_ports: [22]
  enforce_unowned: true
  allow:
    - {group: bastion, ports: [22]}
  rule_quota: 120
accounts:
  012345678901: {mode: enforce, max_changes: 0}
rules:
  - name: nightly
    schedule: cron(0 3 * * ? *)
    time_zone: Europe/Berlin
    accounts: [000000000017]
    grace: 0
alerts:
  emails: [team@example.com]
  mute:
    - {code: launch/*, until: 2030-01-31}
deploy:
  role_path: /platform/
  tags: {Cost Center: 0042}
  organization: {id: o-a1b2c3d4e5, units: [r-ab12]}
`

func TestEverySectionIsRead(t *testing.T) {
	assert.Equal(t, &Settings{
		Mode: Report, Codes: map[string]Mode{"group/*": Off}, Grace: 36 * time.Hour, MaxChanges: 20,
		Regions: []string{"us-east-1"}, IgnoreRegions: []string{"me-south-1"}, IAMConcurrency: 4,
		Exclude: Exclude{Clusters: []string{"prod-*"}, Resources: []string{"sg-1"}, Tags: []string{"team=db", "keep"}},
		Groups: Groups{
			TrustedRanges: []netip.Prefix{netip.MustParsePrefix("203.0.113.0/24")}, EnforcePorts: []int32{22},
			EnforceUnowned: true, Allow: []Exception{{Group: "bastion", Ports: []int32{22}}}, RuleQuota: 120,
		},
		Accounts: map[string]Override{"012345678901": {Mode: Enforce, MaxChanges: new(0)}},
		Rules: []Rule{{
			Name: "nightly", Schedule: "cron(0 3 * * ? *)", TimeZone: "Europe/Berlin",
			Accounts: []string{"000000000017"}, Grace: new(time.Duration(0)),
		}},
		Alerts: Alerts{
			Emails: []string{"team@example.com"},
			Mute:   []Mute{{Code: "launch/*", Until: time.Date(2030, 1, 31, 0, 0, 0, 0, time.UTC)}},
		},
		Deploy: Deploy{
			Stack: "clustersweep", RolePath: "/platform/", Tags: map[string]string{"Cost Center": "0042"},
			Organization: &Organization{ID: "o-a1b2c3d4e5", Units: []string{"r-ab12"}},
		},
	}, parse(t, everything))
}

func TestSpellingsThatMeanTheSame(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(everything)
	require.NoError(t, err)
	for typed, clean := range map[string]string{
		"\ufeff" + strings.ReplaceAll(everything, "\n", "\r\n"): everything,
		wide:                                   everything,
		"---\n" + everything + "...\n---\n":    everything,
		"# nothing\nexclude:\ngroups:\nrules:": "",
		"mode: ' Enforce '":                    "mode: enforce",
		"codes: {Orphan/Role: OFF}":            "codes: {orphan/role: 'off'}",
		"regions: US-East-1":                   "regions: [us-east-1]",
		"grace: 1.5 Hours":                     "grace: 90m",
		"grace: 1w":                            "grace: 168h0m0s",
		"max_changes: '010'":                   "max_changes: 10",
		"alerts: {chat: Yes}":                  "alerts: {chat: true}",
		"exclude: {tags: ['team = db']}":       "exclude: {tags: [team=db]}",
		"accounts: {0123-4567-8901: }":         "accounts: {'012345678901': {}}",
		`{"mode": "off"}`:                      "mode: off",

		"alerts: {mute: [{cluster: a, until: 2030/1/31 02:00 +02:00}]}":   "alerts: {mute: [{cluster: a, until: 2030-01-31}]}",
		"alerts: {mute: [{cluster: a, until: 31 Jan 2030}]}":              "alerts: {mute: [{cluster: a, until: 2030-01-31}]}",
		"rules: [{name: a, schedule: Rate(2  Hour)}]":                     "rules: [{name: a, schedule: rate(2 hours)}]",
		"rules: [&a {name: a, schedule: rate(1 day)}, {<<: *a, name: b}]": "rules: [{name: a, schedule: rate(1 day)}, {name: b, schedule: rate(1 day)}]",
	} {
		assert.Equal(t, parse(t, clean), parse(t, typed), typed)
	}
	assert.Equal(t, Default(), parse(t, ""))
}

var refusals = map[string]string{
	"grace: 2h\nmod: enforce":          `:2: unknown key "mod"; did you mean "mode"?`,
	"maxChanges: 3":                    `:1: unknown key "maxChanges"; did you mean "max_changes"?`,
	"exclude:\nclusters: [a]":          `:2: unknown key "clusters"; check its indentation, since it belongs under exclude or under rules`,
	"exclude:\n  banana: [a]":          `:2: exclude: unknown key "banana"; the keys here are clusters, resources, tags`,
	"mode: enforced":                   `:1: mode: "enforced" is not a mode; did you mean "enforce"?`,
	"mode: false":                      `use off, report or enforce`,
	"mode:":                            `:1: mode: has no value`,
	"mode: [report]":                   `must be a single value`,
	"mode:report":                      `:1: must hold lines of the form "key: value"`,
	"mode: report\n\nmode: enforce":    `:3: "mode" is already set on line 1`,
	"mode: report\n---\nmode: enforce": `:3: a second document begins`,
	"codes:\n  orphan/roles: off":      `:2: codes: "orphan/roles" matches no finding code; did you mean "orphan/role"?`,
	"codes: {orphan: off}":             `did you mean "orphan/*"?`,
	"codes:\n  orphan/volume: enforce": `:2: codes.orphan/volume: such findings are only ever reported`,
	"grace: 2":                         `"2" is not a duration`,
	"grace: -2h":                       `"-2h" is not a duration`,
	"grace: 1M":                        `minutes or months`,
	"grace: 99999999999d":              `longer than the limit`,
	"max_changes: -1":                  `not a whole number from 0 to 100000`,
	"iam_concurrency: 0":               `from 1 to 64`,
	"regions: [us-esat-1]":             `regions[0]: "us-esat-1" is not a region; did you mean "us-east-1"?`,
	"regions: [eu-west-2a]":            `did you mean "eu-west-2"?`,
	"regions: [us-east1]":              `did you mean "us-east-1"?`,
	"ignore_regions: [us-east-1]\nregions: us-east-1":  `:2: regions: us-east-1 is both`,
	"exclude:\n  clusters: prod-*, stage-*":            `:2: exclude.clusters: must be a list`,
	"exclude:\n  clusters:\n    -prod\n    -stage":     `must be a list`,
	"exclude:\n  clusters:\n    - a\n    - *-prod":     `:4: not valid YAML: a * or & begins an alias or anchor that is not valid; put quotes`,
	"exclude:\n  clusters:\n    - !prod":               `:3: exclude.clusters[0]: YAML reads a leading !`,
	"exclude:\n  clusters:\n    -":                     `exclude.clusters[0]: has no value`,
	"exclude:\n\tclusters: [a]":                        `:2: not valid YAML: the line is indented with a tab`,
	"exclude: {clusters: [“prod-*”]}":                  `typographic quotes`,
	"exclude: {clusters: [\"prod\\u200b\"]}":           `invisible character`,
	"exclude: {clusters: ['prod-.*']}":                 `is not a glob`,
	"exclude: {clusters: ['prod-[a']}":                 `not a valid glob`,
	"exclude: {tags: ['=x']}":                          `key is empty`,
	"exclude: {tags: {team: db}}":                      `must be a list`,
	"groups: {trusted_ranges: [0.0.0.0/0]}":            `too wide to trust`,
	"groups: {trusted_ranges: [10.1.2.3/16]}":          `did you mean "10.1.0.0/16"?`,
	"groups: {trusted_ranges: [10.1.2.3]}":             `did you mean "10.1.2.3/32"?`,
	"groups: {enforce_ports: [70000]}":                 `from 1 to 65535`,
	"groups: {enforce_unowned: maybe}":                 `neither true nor false`,
	"groups:\n  allow:\n    - ports: [22]":             `:3: groups.allow[0]: group is missing`,
	"accounts: {12345678901: {}}":                      `did you mean "012345678901"?`,
	"accounts: {prod: {}}":                             `neither an account id`,
	"accounts:\n  012345678901:\n  0123-4567-8901:":    `:3: accounts: "012345678901" is already set on line 2`,
	"alerts: {emails: [team]}":                         `not a plain email address`,
	"alerts: {mute: [{cluster: a}]}":                   `until is missing`,
	"alerts: {mute: [{until: 2030-01-01}]}":            `needs a code or a cluster`,
	"alerts: {mute: [{cluster: a, until: 01/02/30}]}":  `is not a date`,
	"alerts: {mute: [{cluster: a, until: 2030-2-30}]}": `is not a date`,
	"deploy: {role_path: platform}":                    `not an IAM path`,
	"deploy: {tags: {'aws:x': y}}":                     `AWS keeps tag keys`,
	"deploy: {organization: {units: [r-ab12]}}":        `id is missing`,
	"grace: 1h\n# caf\xe9\nmode: off":                  `:2: the text is not UTF-8`,
	"exclude: &a {<<: *a}":                             `more than the limit of 200000 values`,

	"rules: [{name: a, schedule: rate(1 day), time_zone: Berlin}]":                    `not a time zone`,
	"rules: [{name: a, schedule: rate(1 day), codes: [launch/*], mode: enforce}]":     `nothing to enforce`,
	"rules:\n- {name: a, schedule: rate(1 day)}\n- {name: A, schedule: rate(2 days)}": `:3: rules[1].name: an earlier rule is already named`,
}

func TestBadSettingsNameTheirLineAndCause(t *testing.T) {
	for text, want := range refusals {
		_, err := Parse(FileName, []byte(text))
		assert.ErrorContains(t, err, want, text)
	}
}

func TestAllProblemsAreListedAtOnce(t *testing.T) {
	_, err := Parse("f", []byte("mode: x\ngrace: y\n"))
	require.Error(t, err)
	assert.Regexp(t, "^f:1: mode: .*\nf:2: grace: .*$", err.Error())
}

func TestSchedules(t *testing.T) {
	for _, good := range []string{"0/15 8-17 ? * MON-FRI *", "0 0 L * ? 2030", "0 0 15W JAN,jul ? *", "0 0 ? * 6#3 *", "*/5 * ? * 6L *"} {
		_, err := parseSchedule("cron(" + good + ")")
		assert.NoError(t, err)
	}
	for bad, want := range map[string]string{
		"0 3 * * *": "not a schedule", "cron(0 3 * * *)": "needs 6", "cron(0 3 * * * *)": "exactly one", "cron(0 3 ? * ? *)": "exactly one",
		"cron(0 24 * * ? *)": "hour", "cron(0 3 ? * 0 *)": "day of the week", "cron(*/0 3 * * ? *)": "minute",
		"cron(0 3 ? * 2#6 *)": "day of the week", "rate(0 days)": "a rate is", "rate(30 seconds)": "a rate is",
	} {
		_, err := parseSchedule(bad)
		assert.ErrorContains(t, err, want, bad)
	}
}

func TestLimits(t *testing.T) {
	_, err := Parse(FileName, make([]byte, MaxFileSize+1))
	require.ErrorContains(t, err, "larger than the limit")

	bomb := "rules: [&r {name: a, schedule: rate(1 day), clusters: [" + strings.Repeat("a,", 5000) + "]}" + strings.Repeat(",*r", 5000) + "]"
	_, err = Parse(FileName, []byte(bomb))
	require.ErrorContains(t, err, "more than the limit")

	var large strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&large, "  %012d: {mode: enforce, codes: {group/*: report}, ignore_regions: [me-south-1]}\n", i)
	}
	assert.Len(t, parse(t, "accounts:\n"+large.String()).Accounts, 5000)
}

func TestAMissingFileCanBeToldApart(t *testing.T) {
	_, err := Load(filepath.Join(t.TempDir(), FileName))
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func FuzzParse(f *testing.F) {
	f.Add(everything)
	for text := range refusals {
		f.Add(text)
	}
	located := regexp.MustCompile(`^(f:[1-9]\d*: [^\x00-\x1f]+(\n|$))+$`)
	f.Fuzz(func(t *testing.T, text string) {
		settings, err := Parse("f", []byte(text))
		if err != nil {
			require.Regexp(t, located, err.Error())
			return
		}
		require.Contains(t, safestFirst, settings.ModeFor(member, "orphan/role", nil, Report).Mode)
		require.GreaterOrEqual(t, settings.Grace, time.Duration(0))
	})
}
