package report

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/safetext"
)

// writeCSV gives a row to each finding and then to each gap, so that an incomplete sheet says so.
func (r Report) writeCSV(w io.Writer) error {
	rows := [][]string{{
		"code", "severity", "status", "account", "region", "cluster", "resource_type", "resource_id", "resource_name",
		"summary", "evidence", "fix", "count", "held_by",
	}}
	for _, f := range r.Findings {
		rows = append(rows, csvRow(f))
	}
	for _, gap := range r.Gaps {
		rows = append(rows, csvRow(finding.Finding{
			Code: "gap", Status: finding.Unknown, Account: gap.Account, Region: gap.Region, Count: 1,
			Resource: finding.Resource{Type: gap.Source, Name: gap.Resource}, Summary: gap.Reason, Fix: gap.Fix,
		}))
	}
	return WriteCSV(w, rows)
}

// WriteCSV writes rows that are safe to open in a spreadsheet. It rewrites their cells in place.
func WriteCSV(w io.Writer, rows [][]string) error {
	for _, row := range rows {
		for i, cell := range row {
			row[i] = inertCell(cell)
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func csvRow(f finding.Finding) []string {
	return []string{
		string(f.Code), string(f.Severity), string(f.Status), f.Account, f.Region, f.Cluster, f.Resource.Type, f.Resource.ID, f.Resource.Name,
		f.Summary, strings.Join(f.Evidence, " | "), f.Fix, strconv.Itoa(f.Count), holders(f),
	}
}

// inertCell puts an apostrophe, a spreadsheet's mark of plain text, before what it would run as a formula.
// Where the semicolon separates columns, each part after one is a cell too.
func inertCell(cell string) string {
	parts := strings.Split(safetext.Line(cell), ";")
	for i, part := range parts {
		start := strings.TrimLeftFunc(part, func(r rune) bool { return unicode.IsSpace(r) || r == '"' })
		if strings.IndexAny(start, "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
