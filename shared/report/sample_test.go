package report

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

const (
	account = "123456789012"
	hostile = "=cmd|' /C calc'!A0</script><img src=x onerror=\"window.hacked=1\">\x1b[2J\u009b31m\r\nforged line\u202e;@SUM(1)"
)

func orphan(kind snapshot.Kind, name string, status finding.Status, summary, fix string) finding.Finding {
	const cluster = "poc1221-9q8l5"
	f := finding.New(finding.Code("orphan/"+kind), finding.Resource{Type: string(kind), ID: "id-" + name, Name: name},
		summary, "it belongs to "+cluster+" by its tags")
	f.Account, f.Cluster, f.Status, f.Fix = account, cluster, status, fix
	return f
}

func deadCluster(id string) *verdict.Cluster {
	return &verdict.Cluster{Account: account, ID: id, State: verdict.Dead, Summary: "quiet since 2026-02-27 09:00 UTC", Evidence: []string{}}
}

// sample has one of everything that a format must show.
func sample() Report {
	const left = "left behind by a dead cluster"
	held := orphan(snapshot.KindGroup, "poc1221-9q8l5-node", finding.Held,
		"a protected group names it in a rule", "Remove that rule first.")
	held.Region, held.HeldBy = "eu-west-1", []finding.Resource{{Type: "security-group", Name: "poc1221-9q8l5-lb"}, {Type: "network-interface", ID: "eni-1"}}
	open := finding.New(finding.GroupOpenControlPort, finding.Resource{Type: "security-group", ID: "sg-1", Name: "prod-x7k2p-master"},
		"tcp/2379 from 0.0.0.0/0 is open to the world", "rule sgr-1 exposes etcd")
	open.Account, open.Region, open.Cluster, open.Status = account, "us-east-1", "prod-x7k2p", finding.Repairable
	return Report{
		Findings: []finding.Finding{
			open, held,
			orphan(snapshot.KindRole, "poc1221-9q8l5-worker-role", finding.Removable, left, "`clustersweep clean --cluster poc1221-9q8l5`"),
			orphan(snapshot.KindProfile, "poc1221-9q8l5-bootstrap-profile", finding.Removable, left, "`clustersweep clean --cluster poc1221-9q8l5`"),
			orphan(snapshot.KindVolume, "data", finding.Reported, left+", but it could not be put back",
				"aws ec2 delete-volume --volume-id vol-0123456789abcdef0 --region ap-southeast-2"),
		},
		Clusters: []*verdict.Cluster{
			deadCluster("poc1221-9q8l5"),
			{Account: account, ID: "prod-x7k2p", State: verdict.Alive, Summary: "6 running instances", Evidence: []string{}},
		},
		Accounts: []Account{{ID: account, Read: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC), Quotas: []snapshot.Quota{
			{Kind: snapshot.KindProfile, Used: 930, Limit: 1000}, {Kind: snapshot.KindRole, Used: 410, Limit: 1000},
		}}},
	}
}

// withHostileNames adds a finding, a cluster and a gap in which every field is an attack.
func withHostileNames(r Report) Report {
	resource := finding.Resource{Type: hostile, ID: hostile, Name: hostile}
	r.Findings = append(r.Findings, finding.Finding{
		Code: finding.OrphanRole, Severity: finding.Low, Status: finding.Held, Account: account, Region: hostile, Cluster: hostile,
		Resource: resource, Summary: hostile, Evidence: []string{hostile}, Fix: "`" + hostile + "`", HeldBy: []finding.Resource{resource},
	})
	r.Clusters = append(r.Clusters, &verdict.Cluster{Account: account, ID: hostile, State: verdict.Dead, Summary: hostile, Protection: hostile})
	r.Gaps = append(r.Gaps, finding.Gap{Account: account, Region: hostile, Source: hostile, Resource: hostile, Reason: hostile, Fix: hostile})
	return r
}

// large has five findings to each cluster.
func large(findings int) Report {
	r := Report{Accounts: sample().Accounts}
	for i := range findings / 5 {
		id := fmt.Sprintf("ci-op-%05d-bcdfg", i)
		r.Clusters = append(r.Clusters, deadCluster(id))
		for _, f := range sample().Findings {
			f.Resource.Name, f.Cluster = strings.Replace(f.Resource.Name, f.Cluster, id, 1), id
			r.Findings = append(r.Findings, f)
		}
	}
	return r
}

func render(t *testing.T, r Report, format Format, style Style) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, r.Write(&out, format, style))
	return out.String()
}
