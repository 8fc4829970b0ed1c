package report

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

func TestAPlanReadsLikeADiff(t *testing.T) {
	group := func(id, name string) []snapshot.Resource {
		return []snapshot.Resource{{Kind: snapshot.KindGroup, ID: id, Name: name, Region: "us-east-1"}}
	}
	etcd := func(from string) []snapshot.Rule {
		return []snapshot.Rule{{Group: "sg-3", Protocol: "tcp", FromPort: 2379, ToPort: 2379, Range: netip.MustParsePrefix(from)}}
	}
	steps := []plan.Step{
		{Action: plan.RepairRules, Clusters: []string{"prod"}, Targets: group("sg-3", "master"), Add: etcd("10.0.0.0/16"), Revoke: etcd("0.0.0.0/0")},
		{
			Action: plan.RemoveGroups, Clusters: []string{"old"}, Targets: group("sg-1", "node"), Neighbours: group("sg-2", "db"),
			Revoke: []snapshot.Rule{{Group: "sg-2", Protocol: "-1", PeerGroup: "sg-1"}, {Group: "sg-1", Protocol: "-1", PeerGroup: "sg-1"}},
		},
	}
	const forward = `old
  - security-group node (sg-1) in us-east-1
  ~ security-group db (sg-2) in us-east-1
      - all traffic from sg-1

prod
  ~ security-group master (sg-3) in us-east-1
      + tcp/2379 from 10.0.0.0/16
      - tcp/2379 from 0.0.0.0/0
`
	for direction, want := range map[Direction]string{
		Forward: forward, Backward: strings.NewReplacer(" - ", " + ", " + ", " - ").Replace(forward),
	} {
		var out strings.Builder
		text := NewText(&out, Style{Width: 80})
		text.Plan(steps, direction)
		require.NoError(t, text.Flush())
		assert.Equal(t, want, out.String())
	}
}
