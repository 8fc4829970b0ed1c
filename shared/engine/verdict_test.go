package engine_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

func TestEverySignOfLifeKeepsAClusterAlive(t *testing.T) {
	owned, abroad := sandbox.Owned(other), sandbox.In(sandbox.Europe)
	for name, live := range map[string]func(w *world){
		"running instance":               func(w *world) { w.Instance(owned, abroad) },
		"stopped instance":               func(w *world) { w.Instance(owned, abroad, sandbox.State("stopped")) },
		"instance shutting down":         func(w *world) { w.Instance(owned, abroad, sandbox.State("shutting-down")) },
		"hidden instance":                func(w *world) { w.Instance(owned, abroad, sandbox.Managed()) },
		"instance tagged shared":         func(w *world) { w.Instance(sandbox.Shared(other), abroad) },
		"its profile in use":             func(w *world) { w.Instance(abroad, sandbox.Using(w.Profile(other+"-master-profile"))) },
		"its oddly named profile in use": func(w *world) { w.Instance(abroad, sandbox.Using(w.Profile("custom", owned))) },
		"its deleted profile in use": func(w *world) {
			profile := w.Profile(other + "-master-profile")
			w.Instance(sandbox.Using(profile))
			w.Remove(profile)
		},
		"its group in use":      func(w *world) { w.Instance(sandbox.Using(w.Group("g", owned, abroad))) },
		"scaling group at zero": func(w *world) { w.ScalingGroup("g", owned, abroad) },
		"scaling group that would launch its nodes": func(w *world) {
			w.ScalingGroup("g", sandbox.Using(w.TemplateVersion(w.Template("t", abroad), owned)))
		},
		"fleet":         func(w *world) { w.Add(snapshot.KindFleet, "f", owned, abroad) },
		"Spot fleet":    func(w *world) { w.Add(sandbox.KindSpotFleet, "f", owned, abroad) },
		"Spot request":  func(w *world) { w.Add(snapshot.KindSpotRequest, "s", owned, abroad) },
		"EKS, its name": func(w *world) { w.EKSCluster(other, abroad) },
		"EKS, its tag":  func(w *world) { w.EKSCluster("namespace_name", sandbox.CAPAOwned(other), abroad) },
	} {
		for scopeName, scope := range map[string]snapshot.Scope{"account": {}, "cluster": {Cluster: other}} {
			t.Run(name+"/"+scopeName, func(t *testing.T) {
				w := newWorld(t)
				w.SetPaging(sandbox.Paging{Size: 1, Empty: true})
				w.request.Scope, w.settings.Regions = scope, []string{sandbox.Home}
				w.leak(other)
				live(w)
				require.Equal(t, verdict.Alive, w.scan().Verdicts()[other].State)
				w.changesNothing()
			})
		}
	}
}

func TestWhatHasEndedIsNoLife(t *testing.T) {
	w := newWorld(t)
	profile := w.leak(dead)
	w.Instance(sandbox.Owned(dead), sandbox.Using(profile), sandbox.State("terminated"))
	w.Add(snapshot.KindSpotRequest, "s", sandbox.Owned(dead), sandbox.State("cancelled"))
	w.Add(snapshot.KindFleet, "f", sandbox.Owned(dead), sandbox.State("deleted"))
	w.cleansExactly(profile)
}

func TestGraceRunsFromTheLatestActivity(t *testing.T) {
	owned := sandbox.Owned(dead)
	for name, stir := range map[string]func(w *world){
		"newest resource":     func(w *world) { w.Role("new", owned, sandbox.Age(0), sandbox.Tags{"clustersweep:keep": ""}) },
		"newest leftover":     func(w *world) { w.Add(snapshot.KindVolume, "v", owned, sandbox.Age(0)) },
		"own role's last use": func(w *world) { w.Role("used", owned, sandbox.LastUsed(0)) },
		"failed launch":       func(w *world) { w.Instance(owned, sandbox.Age(0), sandbox.State("terminated")) },
		"last seen alive": func(w *world) {
			instance := w.Instance(owned)
			w.scan()
			w.Remove(instance)
		},
		"group that an earlier complete scan lacked": func(w *world) {
			w.scan()
			w.Group("new", owned)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			profile := w.leak(dead)
			stir(w)
			require.Equal(t, w.Now().Add(grace), w.scan().NextCheck())
			w.Advance(grace - time.Second)
			require.Equal(t, finding.Waiting, w.findingOn(w.changesNothing().Findings, profile).Status)
			w.Advance(time.Second)
			w.clean()
			require.False(t, w.Exists(profile))
		})
	}
}

func TestACustomersRoleInUseDoesNotHoldTheProfile(t *testing.T) {
	w := newWorld(t)
	w.cleansExactly(w.leak(dead, sandbox.Using(w.Role("customer", sandbox.LastUsed(0)))))
}

func TestUndatedClusterIsQuietFromItsFirstSighting(t *testing.T) {
	w := newWorld(t)
	group := w.Group("node", sandbox.CAPAOwned("fresh"))
	w.changesNothing()
	w.Advance(grace)
	w.cleansExactly(group)
}

func TestRemovingDatedResourcesDoesNotRestartGrace(t *testing.T) {
	w := newWorld(t)
	group := w.Group("node", sandbox.Owned(dead))
	holder := w.Interface(sandbox.Using(group))
	w.cleansExactly(w.leak(dead))
	w.Remove(holder)
	w.cleansExactly(group)
}

func TestHostedClusterIsDeadOnlyOnAPersonsReport(t *testing.T) {
	for name, mark := range map[string]func(w *world) *sandbox.Resource{
		"tag": func(w *world) *sandbox.Resource {
			return w.Role("r", sandbox.Tags{"hypershift.openshift.io/infra-id": dead})
		},
		"profile": func(w *world) *sandbox.Resource { return w.Profile(dead + "-worker") },
		"group":   func(w *world) *sandbox.Resource { return w.Group(dead + "-default-sg") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			profile, marker := w.leak(dead), mark(w)
			w.changesNothing()
			w.Remove(marker)
			w.Advance(100 * grace)
			w.reportDestroyed(dead, false)
			w.changesNothing()
			w.reportDestroyed(dead, true)
			w.cleansExactly(profile)
		})
	}
}

func TestDestroyReportWaivesGrace(t *testing.T) {
	w := newWorld(t)
	w.leak(other, sandbox.Age(time.Minute))
	profile, group := w.leak(dead, sandbox.Age(time.Minute)), w.Group("g", sandbox.Owned(dead))
	w.reportDestroyed(dead, false)
	w.cleansExactly(profile, group)
}

func TestDestroyReportNeverOverridesLifeAndLaterLifeVoidsIt(t *testing.T) {
	w := newWorld(t)
	w.leak(dead)
	instance := w.Instance(sandbox.Owned(dead))
	w.reportDestroyed(dead, true)
	w.changesNothing()
	w.Remove(instance)
	w.changesNothing()
}

func TestAControlPlaneThatIsBeingDeletedDoesNotVoidItsReport(t *testing.T) {
	w := newWorld(t)
	profile, plane := w.leak(dead), w.EKSCluster(dead, sandbox.State("DELETING"))
	w.reportDestroyed(dead, false)
	w.changesNothing()
	w.Remove(plane)
	w.cleansExactly(profile)
}

func TestLaterCreationVoidsADestroyReport(t *testing.T) {
	for name, create := range map[string]func(w *world){
		"dated": func(w *world) { w.Role("new", sandbox.Owned(dead), sandbox.Age(0)) },
		"undated": func(w *world) {
			w.scan()
			w.Group("new", sandbox.Owned(dead))
		},
		"undated, after a check of the cluster alone": func(w *world) {
			w.request.Scope.Cluster = dead
			w.scan()
			w.Group("new", sandbox.Owned(dead))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.leak(dead, sandbox.Age(time.Minute))
			w.reportDestroyed(dead, true)
			create(w)
			w.changesNothing()
		})
	}
}

func TestReportOnAReusableNameCoversOnlyGroupsSeenBeforeIt(t *testing.T) {
	w := newWorld(t)
	old := w.Group("old", sandbox.CAPAOwned("staging"))
	w.scan()
	w.Advance(time.Minute)
	w.Group("of-the-next-install", sandbox.CAPAOwned("staging"))
	w.reportDestroyed("staging", true)
	w.cleansExactly(old)
}

func TestAGapHoldsBackWhatDependsOnIt(t *testing.T) {
	all := []snapshot.Kind{snapshot.KindProfile, snapshot.KindRole, snapshot.KindGroup, snapshot.KindTemplate}
	for operation, held := range map[string][]snapshot.Kind{
		"DescribeRegions": all, "DescribeInstances": all, "DescribeAutoScalingGroups": all, "DescribeFleets": all,
		"DescribeSpotFleetRequests": all, "DescribeSpotInstanceRequests": all, "ListClusters": all, "ListStacks": all,
		"ListInstanceProfiles": all, "GetAccountAuthorizationDetails": all, "DescribeSecurityGroups": all, "ListInstanceProfileTags": all,
		"DescribeLaunchTemplateVersions":       all,
		"DescribeLaunchConfigurations":         {snapshot.KindProfile, snapshot.KindGroup},
		"DescribeNetworkInterfaces":            {snapshot.KindGroup},
		"DescribeSecurityGroupRules":           {snapshot.KindGroup},
		"DescribeSecurityGroupReferences":      {snapshot.KindGroup},
		"DescribeSecurityGroupVpcAssociations": {snapshot.KindGroup},
		"DescribeVolumes":                      nil, "ListBuckets": nil, "GetAccountSummary": nil,
	} {
		t.Run(operation, func(t *testing.T) {
			w := newWorld(t)
			owned := sandbox.Owned(dead)
			going := slices.DeleteFunc([]*sandbox.Resource{w.leak(dead), w.Role("r", owned), w.Group("g", owned), w.Template("t", owned)},
				func(r *sandbox.Resource) bool { return slices.Contains(held, r.Kind) })
			w.Before(sandbox.On(operation, sandbox.Deny))
			gaps := w.cleansExactly(going...).Gaps
			require.NotEmpty(t, gaps)
			require.Contains(t, gaps[0].Reason, "denied")
		})
	}
}

func TestUnreadTagsOfAProfileInUseHoldEveryCluster(t *testing.T) {
	w := newWorld(t)
	w.Role("r", sandbox.Owned(dead))
	w.Instance(sandbox.Using(w.Profile("custom", sandbox.Owned(dead))))
	w.Before(sandbox.On("ListInstanceProfileTags", sandbox.Deny))
	w.changesNothing()
}

func TestAProfileWithUnreadTagsIsNotPlanned(t *testing.T) {
	w := newWorld(t)
	profile := w.Profile("custom", sandbox.Path("/karpenter/us-east-1/gone/1/"), sandbox.Tags{"clustersweep:keep": ""})
	w.Before(sandbox.On("ListInstanceProfileTags", sandbox.Deny))
	require.Equal(t, finding.Unknown, w.findingOn(w.scan().Findings, profile).Status)
}

func TestADeniedRegionBlindsTheAccountUntilItIsIgnored(t *testing.T) {
	w := newWorld(t)
	profile := w.leak(dead)
	w.Before(sandbox.InRegion(sandbox.Europe, sandbox.DenyByOrganization))
	require.NotContains(t, codes(w.changesNothing().Findings), finding.AccountBlind)
	w.scan()
	third := w.changesNothing()
	require.Contains(t, codes(third.Findings), finding.AccountBlind)
	require.True(t, third.Gaps[0].RegionDenied)
	require.Contains(t, third.Gaps[0].Fix, "ignore_regions: [eu-west-1]")

	w.settings.IgnoreRegions = []string{sandbox.Europe}
	require.Empty(t, w.cleansExactly(profile).Gaps)
}

func TestThrottledCallsGetEightAttempts(t *testing.T) {
	w := newWorld(t)
	w.Before(sandbox.On("ListInstanceProfiles", sandbox.Times(7, sandbox.Throttle)))
	w.Before(sandbox.On("DeleteInstanceProfile", sandbox.Times(7, sandbox.Throttle)))
	w.cleansExactly(w.leak(dead))
}
