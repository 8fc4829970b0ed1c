package engine

import (
	"crypto/rand"
	"strings"
	"time"
)

const runStart = "20060102-150405-"

func runName(now time.Time) string {
	return now.UTC().Format(runStart) + strings.ToLower(rand.Text()[:4])
}

// RunBegun is when a run began, if its name is of the usual form.
func RunBegun(name string) (time.Time, bool) {
	begun, err := time.Parse(runStart, name[:min(len(name), len(runStart))])
	return begun, err == nil
}
