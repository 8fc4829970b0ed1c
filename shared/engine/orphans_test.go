package engine_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

func TestWhatIsUsedFromOutsideIsNoOrphan(t *testing.T) {
	type build func(w *world) (held *sandbox.Resource)
	owned := sandbox.Owned(dead)
	profile := func(w *world) *sandbox.Resource { return w.Profile(dead + "-master-profile") }
	group := func(w *world) *sandbox.Resource { return w.Group("g", owned) }
	role := func(w *world) *sandbox.Resource { return w.Role("r", owned) }
	template := func(w *world) *sandbox.Resource { return w.Template("t", owned) }
	usedBy := func(used func(*world) *sandbox.Resource, kind snapshot.Kind) build {
		return func(w *world) *sandbox.Resource {
			held := used(w)
			w.Add(kind, "holder", sandbox.Using(held))
			return held
		}
	}
	for name, build := range map[string]build{
		"profile, launch configuration": usedBy(profile, snapshot.KindLaunchConfig),
		"profile, Spot request":         usedBy(profile, snapshot.KindSpotRequest),
		"profile, Spot fleet":           usedBy(profile, sandbox.KindSpotFleet),
		"group, launch configuration":   usedBy(group, snapshot.KindLaunchConfig),
		"group, interface":              usedBy(group, snapshot.KindInterface),
		"group, EKS cluster":            usedBy(group, snapshot.KindControlPlane),
		"role, EKS cluster":             usedBy(role, snapshot.KindControlPlane),
		"role, profile":                 usedBy(role, snapshot.KindProfile),
		"template, scaling group":       usedBy(template, snapshot.KindScalingGroup),
		"template, fleet":               usedBy(template, snapshot.KindFleet),
		"role, node group": func(w *world) *sandbox.Resource {
			held := role(w)
			w.NodeGroup(w.EKSCluster("live"), "holder", sandbox.Using(held))
			return held
		},
		"profile, old template version": func(w *world) *sandbox.Resource {
			held := profile(w)
			w.TemplateVersion(w.Template("holder", sandbox.In(sandbox.Europe), sandbox.Using(held)))
			return held
		},
		"group, template": func(w *world) *sandbox.Resource {
			held := group(w)
			w.Template("holder", sandbox.Using(held))
			return held
		},
		"group, peered VPC": func(w *world) *sandbox.Resource {
			held := group(w)
			w.PeerReference(held)
			return held
		},
		"group, associated VPC": func(w *world) *sandbox.Resource {
			held := group(w)
			w.Associate(held, w.VPC("second", "10.9.0.0/16"))
			return held
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			held := build(w)
			f := w.findingOn(w.cleansExactly(w.leak(dead)).Findings, held)
			require.Equal(t, finding.Held, f.Status)
			require.NotEmpty(t, f.HeldBy)
		})
	}
}

func TestOnlyWhatCanBePutBackIsRemoved(t *testing.T) {
	w := newWorld(t)
	owned := sandbox.Owned(dead)
	trusting := func(kind, name string) sandbox.Option { return sandbox.Trusting(sandbox.TrustOf(kind, name)) }
	providerARN := "arn:aws:iam::" + w.ID + ":oidc-provider/"
	w.Provider("here.example")
	reported := []*sandbox.Resource{
		w.Role("other-account", owned, trusting("AWS", "arn:aws:iam::111122223333:root")),
		w.Role("lambda", owned, trusting("Service", "lambda.amazonaws.com")),
		w.Role("provider-exists", owned, trusting("Federated", providerARN+"here.example")),
		w.Role("foreign-provider", owned, trusting("Federated", "arn:aws:iam::111122223333:oidc-provider/gone.example")),
		w.Role("anybody", owned, sandbox.Trusting(`{"Statement":{"Effect":"Allow","Principal":"*","Action":"sts:AssumeRole"}}`)),
	}
	for _, kind := range []snapshot.Kind{
		snapshot.KindVolume, snapshot.KindSnapshot, snapshot.KindLoadBalancer, sandbox.KindClassicBalancer, snapshot.KindTargetGroup,
		snapshot.KindElasticIP, snapshot.KindNATGateway, snapshot.KindInterface, snapshot.KindHostedZone, snapshot.KindBucket, snapshot.KindUser,
	} {
		reported = append(reported, w.Add(kind, "left-"+string(kind), owned))
	}
	heldRole := w.Role("held", owned)
	reported = append(reported, w.VPC("v", "10.1.0.0/16", owned),
		w.Template("with-secrets", owned, sandbox.UserData("token"), sandbox.Using(w.leak(dead, sandbox.Using(heldRole)))))

	findings := w.cleansExactly(
		w.Role("eks", owned, trusting("Service", "eks.amazonaws.com")),
		w.Role("provider-gone", owned, trusting("Federated", providerARN+"gone.example")),
	).Findings
	for _, r := range reported {
		f := w.findingOn(findings, r)
		require.Equal(t, finding.Reported, f.Status, r.Name)
		require.Contains(t, finding.Codes(), f.Code)
		require.Regexp(t, "^aws ", f.Fix)
	}
	require.Len(t, w.findingOn(findings, heldRole).HeldBy, 2)
}

func TestARoleOfAProviderThatCouldNotBeListedStays(t *testing.T) {
	w := newWorld(t)
	w.Role("r", sandbox.Owned(dead), sandbox.Trusting(sandbox.TrustOf("Federated", w.ARN(w.Provider("here.example")))))
	w.Before(sandbox.On("ListOpenIDConnectProviders", sandbox.Deny))
	w.changesNothing()
}

func TestAGroupCycleGoesAndOnlyTheNamingRuleLeavesALivingGroup(t *testing.T) {
	w := newWorld(t)
	control, node, database := w.Group("control", sandbox.Owned(dead)), w.Group("node", sandbox.Owned(dead)), w.Group("database")
	w.Ingress(control, "tcp/6443", node.ID)
	w.Ingress(control, "tcp/2379", control.ID)
	w.Egress(node, "tcp/22623", control.ID)
	w.Ingress(database, "tcp/5432", node.ID, sandbox.Described("nodes"), sandbox.Tags{"ticket": "7"})
	w.Ingress(database, "tcp/5432", "10.9.0.0/16")
	profile := w.leak(dead)
	before := w.dump()

	w.cleansExactly(profile, control, node)
	require.Equal(t, []string{"in tcp/5432-5432 10.9.0.0/16"}, w.rules(database))
	w.undo()
	require.Equal(t, before, w.dump())
}

func TestAGroupNamedByARuleThatMustStayIsHeldBack(t *testing.T) {
	for name, naming := range map[string]func(w *world, named *sandbox.Resource){
		"protected group": func(w *world, named *sandbox.Resource) {
			w.Ingress(w.Group("kept", sandbox.Tags{"clustersweep:keep": ""}), "tcp/1", named.ID)
		},
		"protected rule": func(w *world, named *sandbox.Resource) {
			w.Ingress(w.Group("plain"), "tcp/1", named.ID, sandbox.Tags{"clustersweep:keep": ""})
		},
		"held-back orphan": func(w *world, named *sandbox.Resource) {
			held := w.Group("held", sandbox.Owned(dead))
			w.Interface(sandbox.Using(held))
			w.Egress(held, "tcp/1", named.ID)
		},
		"group in a peered VPC": func(w *world, named *sandbox.Resource) {
			w.Ingress(w.Group("peer", sandbox.Using(w.VPC("second", "10.9.0.0/16"))), "tcp/1", named.ID)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			named := w.Group("named", sandbox.Owned(dead))
			naming(w, named)
			w.cleansExactly(w.leak(dead))
			require.Equal(t, []string{"DeleteInstanceProfile"}, w.Writes())
		})
	}
}

func TestRegionsLimitRegionalChangesOnly(t *testing.T) {
	w := newWorld(t)
	w.settings.Regions = []string{sandbox.Europe}
	w.Group("home", sandbox.Owned(dead))
	w.cleansExactly(w.leak(dead), w.Group("europe", sandbox.Owned(dead), sandbox.In(sandbox.Europe)))
}

func TestClusterGlobsLimitChanges(t *testing.T) {
	w := newWorld(t)
	w.request.Policy.Clusters = []string{"gone-*"}
	w.leak(other)
	w.Role("both", sandbox.Owned(dead), sandbox.Owned(other))
	w.Ingress(w.Group("unowned"), "tcp/2379", sandbox.World)
	w.settings.Groups.EnforceUnowned = true
	w.cleansExactly(w.leak(dead))
	require.Equal(t, []string{"DeleteInstanceProfile"}, w.Writes())
}

func TestReportModeJournalsOnceAndChangesNothing(t *testing.T) {
	w := newWorld(t)
	w.request.Policy.Fallback = settings.Report
	profile := w.leak(dead)
	first := w.changesNothing()
	require.Len(t, first.Would, 1)
	require.Equal(t, finding.Removable, w.findingOn(first.Findings, profile).Status)
	require.Empty(t, w.changesNothing().Would)
	require.Empty(t, w.journal())
}

func TestWhatOnlyReportsHoldsWhatItUses(t *testing.T) {
	w := newWorld(t)
	w.settings.Codes = map[string]settings.Mode{string(finding.OrphanInstanceProfile): settings.Report}
	w.leak(dead, sandbox.Using(w.Role("held", sandbox.Owned(dead))))
	w.cleansExactly(w.Role("free", sandbox.Owned(dead)))
}

func TestZonesAreReadTenAtATimeAndOneThatIsGoneHidesNoOther(t *testing.T) {
	w := newWorld(t)
	var zones []*sandbox.Resource
	for i := range 32 {
		zones = append(zones, w.Add(snapshot.KindHostedZone, fmt.Sprintf("zone-%d.example.com.", i), sandbox.Owned(dead)))
	}
	w.leak(dead)
	w.Before(sandbox.On("ListTagsForResources", sandbox.Times(1, func(c *sandbox.Call) error {
		gone := slices.IndexFunc(zones, func(zone *sandbox.Resource) bool {
			return zone.ID == c.Input.(*route53.ListTagsForResourcesInput).ResourceIds[3]
		})
		w.Remove(zones[gone])
		zones = slices.Delete(zones, gone, gone+1)
		return nil
	})))
	found := w.scan()
	require.Empty(t, found.Facts.Snapshot.Gaps)
	require.Len(t, found.Findings, 31+1)
	for _, zone := range zones {
		require.Equal(t, zone.Name, w.findingOn(found.Findings, zone).Resource.Name)
	}
	require.Equal(t, 3, w.callsOf("ListTagsForResources"))
	require.Equal(t, 10+2, w.callsOf("ListTagsForResource"))
}
