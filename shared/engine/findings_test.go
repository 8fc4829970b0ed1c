package engine_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

func TestFaultsThatAreReportedWithTheirFix(t *testing.T) {
	owned := sandbox.Owned(other)
	for name, c := range map[string]struct {
		code    finding.Code
		arrange func(w *world)
	}{
		"deleted peer": {finding.GroupStaleRule, func(w *world) { w.Ingress(w.Group("g"), "tcp/1", "sg-0123456789abcdef0") }},
		"deleted load balancer": {finding.GroupStaleRule, func(w *world) {
			group := w.Group("g")
			w.Add(snapshot.KindLoadBalancer, "present")
			w.Ingress(group, "tcp/31080", sandbox.World, sandbox.Described("kubernetes.io/rule/nlb/client=present"))
			w.Ingress(group, "tcp/31081", sandbox.World, sandbox.Described("kubernetes.io/rule/nlb/client=absent"))
		}},
		"double tagged": {finding.GroupDoubleTagged, func(w *world) {
			w.Instance(owned, sandbox.Using(w.Group("a", owned), w.Group("b", owned), w.Group("c", sandbox.CAPAOwned(other))))
		}},
		"default group": {finding.GroupDefaultOnNode, func(w *world) { w.Instance(owned, sandbox.Using(w.All(snapshot.KindGroup)[0])) }},
		"rule limit": {finding.GroupNearRuleLimit, func(w *world) {
			group := w.Group("g")
			for port := range 48 {
				w.Ingress(group, fmt.Sprintf("tcp/%d", 7000+port), "10.0.0.0/8")
			}
		}},
		"burst": {finding.AccountProfileBurst, func(w *world) {
			w.EKSCluster("busy")
			for i := range 10 {
				w.Profile(fmt.Sprint("busy_", i), sandbox.Age(time.Minute))
			}
		}},
		"expired": {finding.AccountExpiredCluster, func(w *world) {
			w.Instance(owned, sandbox.Using(w.Group("g")), sandbox.Tags{"expirationDate": "2020-01-02T03:04+00:00"})
			w.Instance(sandbox.Owned("later"), sandbox.Using(w.Group("h")), sandbox.Tags{"expirationDate": w.Now().Format(time.DateOnly)})
		}},
		"stray": {finding.AccountHeldByStrayInstance, func(w *world) { w.Instance(sandbox.Using(w.Group("g", owned))) }},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			c.arrange(w)
			findings := w.changesNothing().Findings
			require.Equal(t, []finding.Code{c.code}, codes(findings))
			require.NotEmpty(t, findings[0].Fix)
		})
	}
}

func TestACcoctlNameLinksItsRolesAndProviderToTheCluster(t *testing.T) {
	w := newWorld(t)
	mark := sandbox.Tags{"openshift.io/cloud-credential-operator/creds": "owned"}
	provider, role := w.Provider("creds.example", mark), w.Role("creds-ingress", mark, sandbox.LastUsed(time.Minute))
	w.request.Policy.Clusters = []string{dead}
	require.Empty(t, w.scan().Findings)
	require.NoError(t, w.engine.Ledger.RecordReport(t.Context(), w.ID, dead, verdict.Report{At: w.Now(), ByPerson: true, CcoctlName: "creds"}))
	findings := w.changesNothing().Findings
	require.Equal(t, dead, w.findingOn(findings, role).Cluster)
	require.Contains(t, w.findingOn(findings, provider).Fix, "delete-open-id-connect-provider")
}

func TestExplainSaysWhyAResourceGoesOrStays(t *testing.T) {
	w := newWorld(t)
	w.Instance(sandbox.Owned(other))
	reasons := map[string]string{
		w.leak(dead).Name:       "goes: left behind by a dead cluster",
		w.leak(other).Name:      "stays: it belongs to the live cluster " + other,
		w.Role("customer").Name: "stays: no cluster owns it",
		dead:                    "dead: no sign of life",
	}
	a := w.scan()
	for name, reason := range reasons {
		require.Contains(t, a.Explain(name)[0].Summary, reason)
	}
	require.Empty(t, a.Explain("nothing"))
}

func TestProfileTagsAreReadOnlyWhereADeadClusterIsSuggested(t *testing.T) {
	w := newWorld(t)
	w.Install(sandbox.OpenShift, other)
	hidden := w.Profile("custom", sandbox.Owned("unsuggested"))
	require.Empty(t, w.changesNothing().Findings)
	for _, call := range w.Calls() {
		require.NotContains(t, []string{"ListInstanceProfileTags", "DescribeVolumes", "ListBuckets"}, call.Operation)
	}
	w.cleansExactly(w.Profile("by-role", sandbox.Owned(dead), sandbox.Using(w.Role("r", sandbox.Shared(dead)))))
	w.request.Deep = true
	w.cleansExactly(hidden)
}

func TestASecondSweepInReportModeAsksIAMATenth(t *testing.T) {
	w := newWorld(t)
	w.leaks(50)
	w.request.Recall, w.request.Policy.Fallback = true, settings.Report
	first := w.scan()
	asked := w.iamCalls()
	w.Advance(time.Hour)
	w.ForgetCalls()
	require.Equal(t, first.Findings, w.scan().Findings)
	require.LessOrEqual(t, w.iamCalls()*10, asked)

	w.Advance(6 * time.Hour)
	w.ForgetCalls()
	w.scan()
	require.Equal(t, asked, w.iamCalls())
}

func TestAClusterCheckCostsTheSameInAnyAccount(t *testing.T) {
	var asked [2]int
	for i, unrelated := range []int{0, 200} {
		t.Run(fmt.Sprint(unrelated), func(t *testing.T) {
			w := newWorld(t)
			w.leaks(unrelated)
			role := w.Role("only-remembered", sandbox.Owned(dead), sandbox.Inline("p", "{}"))
			remembered := w.Profile(dead+"_123", sandbox.Owned(dead), sandbox.Using(role))
			w.Profile("customers", sandbox.Using(w.Role(dead+"-master-role", sandbox.Owned(dead))))
			w.scan()
			w.request.Scope.Cluster = dead
			w.ForgetCalls()
			w.cleansExactly(w.leak(dead), role, remembered)
			asked[i] = w.iamCalls()
		})
	}
	t.Cleanup(func() { require.Equal(t, asked[0], asked[1]) })
}

func TestAProfileIsStillFoundAfterLosingTheRoleThatSuggestedIt(t *testing.T) {
	w := newWorld(t)
	role := w.Role("customer", sandbox.Shared(dead))
	profile := w.Profile("custom", sandbox.Owned(dead), sandbox.Using(role))
	w.scan()
	w.cleansExactly(w.Change(profile, sandbox.Without(role)))
}

func TestTheSuggestedCommandSelectsOnlyItsOwnCluster(t *testing.T) {
	w := newWorld(t)
	w.leak(dead)
	role := w.Role("r", sandbox.Tags{"KubernetesCluster": "*"})
	require.Equal(t, "`clustersweep clean --cluster '\\*'`", w.findingOn(w.scan().Findings, role).Fix)
	w.request.Policy.Clusters = []string{`\*`}
	w.cleansExactly(role)
}
