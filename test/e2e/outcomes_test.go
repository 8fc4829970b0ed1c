//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/ledger"
)

func (s story) journal(t testing.TB) []ledger.Entry {
	return must(s.ledger(t).History(t.Context(), s.ID, time.Time{}))
}

func (s story) assertJournalled(t *testing.T, namesOrIDs ...string) {
	t.Helper()
	var done []string
	for _, entry := range s.journal(t) {
		for _, target := range entry.Step.Targets {
			if entry.State == ledger.Done {
				done = append(done, target.Name, target.ID)
			}
		}
	}
	assert.Subset(t, done, namesOrIDs)
}

// alertsOf gives the text of the alerts that something causes, on the topics and on the bus.
func (s story) alertsOf(cause func()) string {
	published := func() (texts []string) {
		for _, c := range slices.Concat(s.gateway.callsOf("sns:Publish"), s.gateway.callsOf("events:PutEvents")) {
			if c.form != nil {
				texts = append(texts, c.form.Get("Message"))
			} else if c.input.Entries[0].Source == "clustersweep.alerts" {
				texts = append(texts, c.body)
			}
		}
		return texts
	}
	before := published()
	cause()
	return strings.Join(slices.DeleteFunc(published(), func(text string) bool { return slices.Contains(before, text) }), "\n")
}

// updateAll lets a test bring times forward instead of waiting for them.
func updateAll[T any](t *testing.T, table ledger.Table[T], change func(*T)) {
	t.Helper()
	rows := must(table.All(t.Context()))
	require.NotEmpty(t, rows)
	for key, row := range rows {
		change(&row)
		require.NoError(t, table.Put(t.Context(), key, row))
	}
}
