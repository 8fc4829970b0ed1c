package report

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/safetext"
)

var formats = []Format{Table, JSON, CSV, HTML}

func TestTable(t *testing.T) {
	assert.Equal(t, `poc1221-9q8l5 [dead] quiet since 2026-02-27 09:00 UTC
  removable  orphan/instance-profile poc1221-9q8l5-bootstrap-profile
  removable  orphan/role poc1221-9q8l5-worker-role
             left behind by a dead cluster
  held       orphan/security-group poc1221-9q8l5-node (eu-west-1)
             a protected group names it in a rule
             held by: security-group poc1221-9q8l5-lb <- network-interface eni-1
             fix: Remove that rule first.
  reported   orphan/volume data
             left behind by a dead cluster, but it could not be put back
             fix: aws ec2 delete-volume --volume-id vol-0123456789abcdef0 --region ap-southeast-2

prod-x7k2p [alive] 6 running instances
  repairable group/open-control-port prod-x7k2p-master (critical, us-east-1)
             tcp/2379 from 0.0.0.0/0 is open to the world

5 findings in account 123456789012
  status     2 removable, 1 repairable, 1 held, 1 reported
  severity   1 critical, 4 medium
  clusters   1 dead, 1 alive
`, render(t, sample(), Table, Style{Width: 80}))
}

func TestOnlyACommandRunsPastTheWidth(t *testing.T) {
	r := large(1000)
	r.Detailed = true
	for _, width := range []int{60, 80} {
		for line := range strings.Lines(render(t, r, Table, Style{Width: width})) {
			if !strings.Contains(line, "fix: aws ") && !strings.Contains(line, "fix: `clustersweep ") {
				require.LessOrEqual(t, len(line)-1, width, line)
			}
		}
	}
}

func TestColourChangesNothingElse(t *testing.T) {
	coloured := render(t, sample(), Table, Style{Width: 50, Colour: true})
	assert.Contains(t, coloured, "\x1b[31m")
	assert.Equal(t, render(t, sample(), Table, Style{Width: 50}), ansi.Strip(coloured))
}

func TestOutputDoesNotDependOnTheOrderOfFindings(t *testing.T) {
	reversed := sample()
	slices.Reverse(reversed.Findings)
	for _, format := range formats {
		assert.Equal(t, render(t, sample(), format, Style{}), render(t, reversed, format, Style{}))
	}
}

func TestNoFormatLetsAControlCharacterThrough(t *testing.T) {
	r := withHostileNames(sample())
	r.Detailed = true
	for _, format := range formats {
		out := render(t, r, format, Style{})
		assert.Contains(t, out, "forged line", format)
		assert.NotContains(t, out, "\nforged line", format)
		assert.False(t, strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }), format)
	}
}

func TestJSONKeepsNamesExactly(t *testing.T) {
	var decoded Report
	require.NoError(t, json.Unmarshal([]byte(render(t, withHostileNames(Report{}), JSON, Style{})), &decoded))
	assert.Equal(t, hostile, decoded.Findings[0].Resource.Name)
}

func TestJSONListsAreNeverNull(t *testing.T) {
	assert.JSONEq(t, `{"version": 1, "findings": [], "gaps": []}`, render(t, Report{}, JSON, Style{}))
	assert.NotContains(t, render(t, Report{Findings: []finding.Finding{{}}}, JSON, Style{}), "null")
}

func TestCSVStartsNoFormula(t *testing.T) {
	r := withHostileNames(sample())
	for _, name := range []string{"+1", "-1", "@a", " =1", "\t=1", "＝1", `a;"=1`} {
		r.Findings = append(r.Findings, finding.Finding{Resource: finding.Resource{Name: name}})
	}
	rows, err := csv.NewReader(strings.NewReader(render(t, r, CSV, Style{}))).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 1+len(r.Findings)+len(r.Gaps))
	assert.Equal(t, "gap", rows[len(rows)-1][0])
	for _, cell := range slices.Concat(rows...) {
		assert.NotRegexp(t, `(^|;)[\s"]*[-=+@＝]`, cell)
	}
}

func TestHTMLHoldsOnlyItsOwnMarkup(t *testing.T) {
	page, err := html.Parse(strings.NewReader(render(t, withHostileNames(sample()), HTML, Style{})))
	require.NoError(t, err)
	counts := map[string]int{}
	for node := range page.Descendants() {
		counts[node.Data]++
		for _, attribute := range node.Attr {
			assert.NotRegexp(t, `^(on|src)`, attribute.Key)
		}
	}
	assert.Equal(t, 1, counts["script"])
	assert.Zero(t, counts["img"])
	assert.Equal(t, 2, counts["meter"])
	assert.Positive(t, counts[safetext.Line(hostile)])
}

func TestEqualGapsAreSaidOnce(t *testing.T) {
	var r Report
	for i := range 17 {
		region := fmt.Sprint("region-", i)
		gap := finding.Gap{Account: account, Region: region, Source: "instances", Reason: "it is denied", Fix: "allow it in " + region}
		if i >= 15 {
			gap.RegionDenied, gap.Fix = true, "--ignore-regions "+region
		}
		r.Gaps = append(r.Gaps, gap)
	}
	assert.Equal(t, `Could not be read
  gap        instances in region-0, region-1, region-2 and 12 more (account 123456789012)
             it is denied
             fix: allow it in <region>
  gap        instances in region-15, region-16 (account 123456789012)
             it is denied
             fix: --ignore-regions region-15,region-16

No findings in what could be read.
`, render(t, r, Table, Style{}))
}

func TestAClosedRegionIsOneGap(t *testing.T) {
	denied := func(region, kind string) finding.Gap {
		action := "ec2:Get" + kind
		return finding.Gap{Region: region, Source: strings.ToLower(kind), Reason: action + " is denied", Fix: "allow " + action + " in " + region}
	}
	r := Report{Gaps: []finding.Gap{denied("north", "Keys")}}
	for _, kind := range []string{"Disks", "Fleets", "Groups", "Hosts", "Images"} {
		r.Gaps = append(r.Gaps, denied("south", kind))
	}
	assert.Equal(t, `Could not be read
  gap        keys in north
             ec2:GetKeys is denied
             fix: allow ec2:GetKeys in north
  gap        disks, fleets, groups and 2 more in south
             each of ec2:GetDisks, ec2:GetFleets, ec2:GetGroups and 2 more is denied
             - ec2:GetDisks, ec2:GetFleets, ec2:GetGroups, ec2:GetHosts, ec2:GetImages
             fix: allow them in south

No findings in what could be read.
`, render(t, r, Table, Style{}))
}

func TestCommandsAndTimesAreNeverBroken(t *testing.T) {
	trick := safetext.Inline(safetext.Command("aws", "tag", "it's` or `rm -rf ~` "))
	for text, want := range map[string][]string{
		"aws s3 rb s3://b --force":     {"aws s3 rb s3://b --force"},
		"it's (`a  b`), then":          {"it's", "(`a  b`),", "then"},
		"a`b  c":                       {"a`b", "c"},
		"at 2026-03-02 09:00 UTC, too": {"at", "2026-03-02 09:00 UTC,", "too"},
		"run " + trick + " now":        {"run", trick, "now"},
	} {
		assert.Equal(t, want, unbreakable(text))
	}
}

func TestAFailedWriteIsReported(t *testing.T) {
	reader, writer := io.Pipe()
	require.NoError(t, reader.CloseWithError(os.ErrClosed))
	for _, format := range formats {
		assert.ErrorIs(t, sample().Write(writer, format, Style{}), os.ErrClosed, format)
	}
}

func BenchmarkWrite(b *testing.B) {
	for _, format := range formats {
		for _, findings := range []int{10, 1000, 10000} {
			b.Run(fmt.Sprintf("%s/%d", format, findings), func(b *testing.B) {
				r := large(findings)
				for b.Loop() {
					require.NoError(b, r.Write(io.Discard, format, Style{Width: 80, Colour: true}))
				}
			})
		}
	}
}
