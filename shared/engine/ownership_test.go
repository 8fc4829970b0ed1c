package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

func TestLeakedBootstrapProfileGoesAndTheCustomersRoleStays(t *testing.T) {
	w := newWorld(t)
	role := w.Role("provision-role")
	w.Instance(sandbox.Using(w.Profile("provision-host", sandbox.Using(role))))
	w.cleansExactly(w.Profile("poc1221-9q8l5-bootstrap-profile", sandbox.Using(role)))
}

func TestOwnershipComesFromEachInstallersTag(t *testing.T) {
	for name, tags := range map[string]sandbox.Tags{
		"kubernetes": sandbox.Owned(dead), "cluster api": sandbox.CAPAOwned(dead),
		"kops": {"KubernetesCluster": dead}, "load balancer controller": {"elbv2.k8s.aws/cluster": dead},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.cleansExactly(w.Role("some-role", tags))
		})
	}
}

func TestNoOwnerNoChange(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{
		"build-worker-profile", "jenkins_2024", "nodes.prod", "vowel-aeiou-worker-profile", "x-7xk2p-worker-profile-old",
		"a-name-longer-than-21-chars-7xk2p-worker-profile", dead + "-bastion-profile",
	} {
		w.Profile(name)
	}
	w.Role(dead + "-worker-role")
	w.Group(dead + "-node")
	w.Role("odd-value", sandbox.Tags{"kubernetes.io/cluster/" + dead: "true"})
	w.Role("eks-tag-only", sandbox.Tags{"eks:cluster-name": dead})
	w.cleansExactly(w.leak(dead), w.Profile("UPPER-7XK2P-Master-Profile"), w.Profile("k_1", sandbox.Path("/karpenter/us-east-1/k/1/")))
}

func TestMarksOnlyReport(t *testing.T) {
	w := newWorld(t)
	marked := []*sandbox.Resource{
		w.Role("ccoctl-role", sandbox.Tags{"openshift.io/cloud-credential-operator/old": "owned"}),
		w.Role("uuid-role", sandbox.Tags{"openshiftClusterID": "1234"}),
		w.Role("rosa-role", sandbox.Tags{"rosa_cluster_id": "abcd"}),
	}
	w.Role("live-ccoctl-role", sandbox.Tags{"openshift.io/cloud-credential-operator/prod": "owned"})
	w.Instance(sandbox.Owned(other))
	findings := w.changesNothing().Findings
	require.Len(t, findings, len(marked))
	for _, role := range marked {
		require.Contains(t, w.findingOn(findings, role).Fix, "aws iam delete-role --role-name "+role.Name)
	}
}

func TestIDsCompareWhole(t *testing.T) {
	w := newWorld(t)
	w.Instance(sandbox.Owned("prod"))
	w.Role("live", sandbox.Owned("prod"))
	w.cleansExactly(w.Role("longer", sandbox.Owned("prod2")), w.Role("shorter", sandbox.Owned("pro")))
}

func TestEveryOwnerMustBeDead(t *testing.T) {
	w := newWorld(t)
	w.Instance(sandbox.Owned(other))
	w.Role("two-owners", sandbox.Owned(dead), sandbox.Owned(other))
	w.Profile(other+"-master-profile", sandbox.Owned(dead))
	w.cleansExactly(w.leak(dead))
}

func TestProtectedWhoeverOwnsIt(t *testing.T) {
	owned := sandbox.Owned(dead)
	for name, build := range map[string]func(w *world) *sandbox.Resource{
		"keep tag": func(w *world) *sandbox.Resource {
			return w.Profile(dead+"-edge-profile", sandbox.Tags{"clustersweep:keep": ""})
		},
		"keep tag, any case": func(w *world) *sandbox.Resource {
			return w.Role("r", owned, sandbox.Tags{"ClusterSweep:Keep": "false"})
		},
		"shared": func(w *world) *sandbox.Resource { return w.Profile(dead+"-edge-profile", sandbox.Shared(other)) },
		"stack tag": func(w *world) *sandbox.Resource {
			return w.Group("g", owned, sandbox.Tags{"aws:cloudformation:stack-name": "s"})
		},
		"stack member in another region": func(w *world) *sandbox.Resource {
			profile := w.Profile(dead + "-edge-profile")
			w.Stack("upi", sandbox.In(sandbox.Europe), sandbox.Using(profile))
			return profile
		},
		"default group":       func(w *world) *sandbox.Resource { return w.Change(w.All(snapshot.KindGroup)[0], owned) },
		"service-linked role": func(w *world) *sandbox.Resource { return w.Role("r", owned, sandbox.Path("/aws-service-role/eks/")) },
		"profile of EKS":      func(w *world) *sandbox.Resource { return w.Profile("eks-"+dead, owned) },
		"group of EKS": func(w *world) *sandbox.Resource {
			return w.Group("g", owned, sandbox.Tags{"aws:eks:cluster-name": dead})
		},
		"managed template": func(w *world) *sandbox.Resource { return w.Template("t", owned, sandbox.Managed()) },
		"ROSA by tag":      func(w *world) *sandbox.Resource { return w.Role("r", owned, sandbox.Tags{"red-hat-managed": "true"}) },
		"ROSA by name":     func(w *world) *sandbox.Resource { return w.Role("ManagedOpenShift-Worker-Role", owned) },
		"clusterawsadm":    func(w *world) *sandbox.Resource { return w.Role("nodes.cluster-api-provider-aws.sigs.k8s.io", owned) },
		"group with a kept rule": func(w *world) *sandbox.Resource {
			group := w.Group("g", owned)
			w.Ingress(group, "tcp/1", "10.0.0.0/8", sandbox.Tags{"clustersweep:keep": ""})
			return group
		},
		"excluded by name": func(w *world) *sandbox.Resource {
			w.settings.Exclude.Resources = []string{"audit-*"}
			return w.Role("audit-role", owned)
		},
		"excluded by tag": func(w *world) *sandbox.Resource {
			w.settings.Exclude.Tags = []string{"team=pay*"}
			return w.Role("r", owned, sandbox.Tags{"team": "payments"})
		},
		"excluded cluster": func(w *world) *sandbox.Resource {
			w.settings.Exclude.Clusters = []string{"prod-*"}
			return w.leak(other)
		},
		"protected cluster": func(w *world) *sandbox.Resource {
			require.NoError(w.t, w.engine.Ledger.Protect(w.t.Context(), w.ID, other, ledger.Hold{}))
			return w.leak(other)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			protected := build(w)
			require.Equal(t, finding.Protected, w.findingOn(w.cleansExactly(w.leak(dead)).Findings, protected).Status)
		})
	}
}

func TestAnExclusionThatMatchesNothingDrawsAWarning(t *testing.T) {
	w := newWorld(t)
	w.leak(dead)
	w.settings.Exclude.Clusters = []string{"gone-*", "porduction"}
	warnings := w.scan().Warnings
	require.Len(t, warnings, 1)
	require.Contains(t, warnings[0], "porduction")
}
