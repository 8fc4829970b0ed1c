package demo

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/report"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// played returns the stage as a chapter left it, and its text on one line.
func played(t *testing.T, name string) (*stage, string) {
	var out strings.Builder
	text := report.NewText(&out, report.Style{Width: 80})
	chapters := Chapters()
	s, err := chapters[slices.IndexFunc(chapters, func(c Chapter) bool { return c.Name == name })].perform(t.Context(), text)
	require.NoError(t, err)
	require.NoError(t, text.Flush())
	for line := range strings.Lines(out.String()) {
		if !strings.Contains(line, " --") { // a command is never broken
			assert.LessOrEqual(t, len(line), 81, line)
		}
	}
	return s, strings.Join(strings.Fields(out.String()), " ")
}

func changes(t *testing.T, s *stage) (all []string) {
	entries, err := s.journal()
	require.NoError(t, err)
	for _, entry := range entries {
		for _, target := range entry.Step.Targets {
			all = append(all, string(entry.State)+" "+target.Name)
		}
	}
	return all
}

func codes(s *stage) (all []finding.Code) {
	for _, f := range s.shown {
		all = append(all, f.Code)
	}
	return all
}

func TestTheLeakedProfileGoesAndIsPutBack(t *testing.T) {
	s, text := played(t, "profiles")
	assert.Equal(t, []string{"undone poc1221-9q8l5-bootstrap-profile"}, changes(t, s))
	assert.Contains(t, text, "gone instance-profile poc1221-9q8l5-bootstrap-profile there role acme-node-role")
	assert.Regexp(t, "dev-m5w8c quiet .* lab-7tq9d alive stopped .* prod-4xk2m alive running", text)
	assert.Len(t, s.Find(snapshot.KindProfile, "poc1221-9q8l5-bootstrap-profile").Used(snapshot.KindRole), 1)
	require.Len(t, s.shown, 1)
	assert.Equal(t, finding.Protected, s.shown[0].Status)
}

func TestTheDeadCycleGoesAndThePortIsClosed(t *testing.T) {
	s, text := played(t, "groups")
	assert.ElementsMatch(t, []string{"done ci-8hv3n-controlplane", "done ci-8hv3n-node", "done prod-4xk2m-node"}, changes(t, s))
	assert.Regexp(t, "held orphan/security-group ci-8hv3n-db .*RDSNetworkInterface", text)
	assert.Contains(t, text, "user/debug-script")
	rules := s.Find(snapshot.KindGroup, "prod-4xk2m-node").Rules
	assert.False(t, slices.ContainsFunc(rules, func(rule sandbox.Rule) bool { return !rule.Egress && rule.Peer == sandbox.World }))
}

func TestTheFailedLaunchIsExplainedOnceAndTheMistakeRepaired(t *testing.T) {
	s, text := played(t, "launches")
	assert.Equal(t, 1, strings.Count(text, "Email: [high] launch/empty-group-id"))
	assert.Contains(t, text, "additionalSecurityGroups: [{id: "+s.Find(snapshot.KindGroup, "edge-2rj6p-node").ID)
	assert.Equal(t, []string{"undone burst-6kd4z-worker-profile"}, changes(t, s))
	assert.Contains(t, text, "Email: [high] restored instance-profile")
}

func TestADestroyReportWaivesGraceButNotLife(t *testing.T) {
	s, text := played(t, "destroy")
	assert.ElementsMatch(t, []string{"done ci-3fz7w-worker", "done ci-3fz7w-worker-profile", "done ci-3fz7w-worker-role"}, changes(t, s))
	assert.Equal(t, []finding.Code{finding.OrphanVolume}, codes(s))
	assert.Contains(t, text, "prod-4xk2m alive")
}

func TestBothChecksFindTheirFault(t *testing.T) {
	s, _ := played(t, "checks")
	assert.ElementsMatch(t, []finding.Code{
		finding.CredentialsUnlistedRequest, finding.CredentialsMissingSecret, finding.CredentialsWrongNamespace, finding.BootstrapStaleCA,
	}, codes(s))
}
