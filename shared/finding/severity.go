package finding

import (
	"fmt"
	"slices"
	"strings"
)

// Severity ranks findings.
type Severity string

// The severities.
const (
	Info     Severity = "info"
	Low      Severity = "low"
	Medium   Severity = "medium"
	High     Severity = "high"
	Critical Severity = "critical"
)

// Severities lists them from least to most severe.
func Severities() []Severity { return []Severity{Info, Low, Medium, High, Critical} }

// ParseSeverity reads a severity in any letter case.
func ParseSeverity(text string) (Severity, error) {
	severity := Severity(strings.ToLower(strings.TrimSpace(text)))
	if !slices.Contains(Severities(), severity) {
		return "", fmt.Errorf("%q is not a severity; use info, low, medium, high or critical", text)
	}
	return severity, nil
}

// AtLeast reports whether s is as severe as floor.
func (s Severity) AtLeast(floor Severity) bool {
	return slices.Index(Severities(), s) >= slices.Index(Severities(), floor)
}
