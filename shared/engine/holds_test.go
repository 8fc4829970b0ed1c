package engine_test

import (
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

// nearMiss builds an account in which one step is planned, and returns the single fact that must stop it.
type nearMiss func(w *world) (stop func())

func checkNearMisses(t *testing.T, cases map[string]nearMiss) {
	t.Helper()
	for name, build := range cases {
		for _, stopped := range []bool{false, true} {
			t.Run(name+"/"+strconv.FormatBool(stopped), func(t *testing.T) {
				w := newWorld(t)
				if stop := build(w); stopped {
					stop()
					require.Empty(t, w.scan().Steps)
				} else {
					require.NotEmpty(t, w.scan().Steps)
				}
			})
		}
	}
}

// deadGroup is dated by a profile that is kept, so that it is the only thing to go.
func (w *world) deadGroup() *sandbox.Resource {
	w.leak(dead, sandbox.Tags{"clustersweep:keep": ""})
	return w.Group(dead+"-node", sandbox.Owned(dead))
}

func (w *world) openGroup() *sandbox.Resource {
	group := w.liveGroup()
	w.Ingress(group, "tcp/10250", sandbox.World)
	return group
}

func (w *world) denying(operation string) func() {
	return func() { w.Before(sandbox.On(operation, sandbox.Deny)) }
}

func (w *world) templateOf(data sandbox.TemplateData) {
	w.Change(w.Template("batch"), sandbox.Edit(func(r *sandbox.Resource) { r.Versions[0].Data = &data }))
}

func TestIndirectReferencesHold(t *testing.T) {
	heldBy := func(target func(*world) *sandbox.Resource, use func(*world, *sandbox.Resource)) nearMiss {
		return func(w *world) func() {
			held := target(w)
			return func() { use(w, held) }
		}
	}
	group, profile := (*world).deadGroup, func(w *world) *sandbox.Resource { return w.leak(dead) }
	role := func(w *world) *sandbox.Resource { return w.Role(dead+"-worker-role", sandbox.Owned(dead)) }
	template := func(w *world) *sandbox.Resource { return w.Template("nodes", sandbox.Owned(dead)) }
	inNodeGroup := func(w *world, r *sandbox.Resource) { w.NodeGroup(w.EKSCluster("eks"), "nodes", sandbox.Using(r)) }
	checkNearMisses(t, map[string]nearMiss{
		"a node group's group":    heldBy(group, inNodeGroup),
		"a node group's template": heldBy(template, inNodeGroup),
		"Auto Mode's node role":   heldBy(role, func(w *world, r *sandbox.Resource) { w.EKSCluster("eks", sandbox.Using(w.Role("plane"), r)) }),
		"a Spot fleet's template": heldBy(template, func(w *world, r *sandbox.Resource) { w.Add(sandbox.KindSpotFleet, "", sandbox.Using(r)) }),
		"a mixed policy's template": heldBy(template, func(w *world, r *sandbox.Resource) {
			w.ScalingGroup("mixed", sandbox.Using(r, w.Template("arm")))
		}),
		"an override's template": heldBy(template, func(w *world, r *sandbox.Resource) {
			w.ScalingGroup("mixed", sandbox.Using(w.Template("x86"), r))
		}),
		"a managed template's profile": heldBy(profile, func(w *world, r *sandbox.Resource) { w.Template("auto", sandbox.Managed(), sandbox.Using(r)) }),
		"a managed interface's group":  heldBy(group, func(w *world, r *sandbox.Resource) { w.Interface(sandbox.Managed(), sandbox.Using(r)) }),
		"a load balancer's group": heldBy(group, func(w *world, r *sandbox.Resource) {
			w.Add(snapshot.KindLoadBalancer, "api", sandbox.Owned(dead), sandbox.Using(r))
		}),
		"a template's group by name": heldBy(group, func(w *world, r *sandbox.Resource) {
			w.templateOf(sandbox.TemplateData{SecurityGroups: []string{r.Name}})
		}),
		"the group of a template's interface": heldBy(group, func(w *world, r *sandbox.Resource) {
			w.templateOf(sandbox.TemplateData{NetworkInterfaces: []types.LaunchTemplateInstanceNetworkInterfaceSpecification{{Groups: []string{r.ID}}}})
		}),
		"a profile named in capitals": heldBy(profile, func(w *world, r *sandbox.Resource) {
			w.templateOf(sandbox.TemplateData{IamInstanceProfile: &types.LaunchTemplateIamInstanceProfileSpecification{Name: new(strings.ToUpper(r.Name))}})
		}),
		"a peered rule that EC2 does not report": heldBy(group, func(w *world, r *sandbox.Resource) {
			w.Ingress(w.Group("peer", sandbox.Using(w.VPC("peered", "10.9.0.0/16"))), "tcp/443", r.ID)
			sandbox.Handle(w.Account, func(*sandbox.Call, *ec2.DescribeSecurityGroupReferencesInput) (*ec2.DescribeSecurityGroupReferencesOutput, error) {
				return &ec2.DescribeSecurityGroupReferencesOutput{}, nil
			})
		}),
		"a peer, while another group goes": heldBy(group, func(w *world, r *sandbox.Resource) {
			w.PeerReference(r)
			going := w.Group(dead+"-lb", sandbox.Owned(dead), sandbox.Tags{"clustersweep:keep": ""})
			w.Before(sandbox.On("DescribeSecurityGroupReferences", func(*sandbox.Call) error {
				w.Remove(going)
				return nil
			}))
		}),
		"a stranger's profile, in a check of one cluster": func(w *world) func() {
			w.request.Scope.Cluster = dead
			held := role(w)
			return func() { w.Profile("bastion", sandbox.Using(held)) }
		},
		"a stack, where only tags name the cluster": func(w *world) func() {
			held := w.Profile("nodes.example.com", sandbox.Tags{"KubernetesCluster": "example.com"})
			return func() { w.Stack("iam", sandbox.Using(held)) }
		},
	})
}

func TestAnUnreadSourceHoldsThePlan(t *testing.T) {
	checkNearMisses(t, map[string]nearMiss{
		"rules": func(w *world) func() {
			w.deadGroup()
			return w.denying("DescribeSecurityGroupRules")
		},
		"a template's versions": func(w *world) func() {
			w.Template("nodes", sandbox.Owned(dead))
			return w.denying("DescribeLaunchTemplateVersions")
		},
		"stacks, for a repair": func(w *world) func() {
			w.openGroup()
			return w.denying("ListStacks")
		},
		"prefix lists, for a repair": func(w *world) func() {
			w.Ingress(w.openGroup(), "tcp/443", w.PrefixList("offices", "10.1.0.0/16").ID)
			return w.denying("GetManagedPrefixListEntries")
		},
		"every region": func(w *world) func() {
			w.leak(dead)
			return func() { w.settings.IgnoreRegions = w.Regions() }
		},
		"a listing without end": func(w *world) func() {
			w.leak(dead)
			var pages atomic.Int64
			return func() {
				sandbox.Handle(w.Account, func(*sandbox.Call, *ec2.DescribeFleetsInput) (*ec2.DescribeFleetsOutput, error) {
					return &ec2.DescribeFleetsOutput{NextToken: new(strconv.FormatInt(pages.Add(1), 10))}, nil
				})
			}
		},
	})
}

func TestLessUsualProtections(t *testing.T) {
	// Each builds a protected resource in place of a plain one.
	replacing := func(kind snapshot.Kind, name string, options ...sandbox.Option) nearMiss {
		return func(w *world) func() {
			plain := w.leak(dead)
			return func() {
				w.Remove(plain)
				w.Add(kind, name, options...)
			}
		}
	}
	owned := sandbox.Owned(dead)
	checkNearMisses(t, map[string]nearMiss{
		"a reserved role":                replacing(snapshot.KindRole, "sso", owned, sandbox.Path("/aws-reserved/sso.amazonaws.com/")),
		"a ROSA role by its tag":         replacing(snapshot.KindRole, "acme-Worker-Role", owned, sandbox.Tags{"rosa_role_type": "instance_worker"}),
		"a hosted ROSA role":             replacing(snapshot.KindRole, "acme-HCP-ROSA-Worker-Role", owned),
		"a ROSA service profile":         replacing(snapshot.KindProfile, "rosa-service-managed-"+dead+"-worker-profile", owned),
		"a role with a profile's name":   replacing(snapshot.KindRole, dead+"-master-profile"),
		"a role that trusts all but one": replacing(snapshot.KindRole, "open", owned, sandbox.Trusting(`{"Statement":{"Effect":"Allow","NotPrincipal":{"AWS":"1"}}}`)),
		"a live cluster's name on a dead one's profile": func(w *world) func() {
			w.Profile(other+"-worker-profile", owned)
			w.request.Deep = true
			return func() { w.Instance(sandbox.Owned(other)) }
		},
		"a group that another account shares": func(w *world) func() {
			w.deadGroup()
			return func() { w.After(sandbox.On("DescribeSecurityGroups", giveGroupsAway)) }
		},
		"an open group in a stack": func(w *world) func() {
			group := w.openGroup()
			return func() { w.Stack("network", sandbox.Using(group)) }
		},
		"an open group that a person holds": func(w *world) func() {
			group := w.Group("web")
			w.Ingress(group, "tcp/10250", sandbox.World)
			w.settings.Groups.EnforceUnowned = true
			return func() { require.NoError(w.t, w.engine.Ledger.Protect(w.t.Context(), w.ID, group.ID, ledger.Hold{})) }
		},
		"a cluster protected in capitals": func(w *world) func() {
			w.leak(dead)
			return func() {
				require.NoError(w.t, w.engine.Ledger.Protect(w.t.Context(), w.ID, strings.ToUpper(dead), ledger.Hold{}))
			}
		},
		"a repair outside the run's clusters": func(w *world) func() {
			w.openGroup()
			return func() { w.request.Policy.Clusters = []string{dead} }
		},
		"a group outside the rule's regions": func(w *world) func() {
			w.deadGroup()
			w.request.Policy.Rule = &settings.Rule{Name: "nightly"}
			return func() { w.request.Policy.Rule.Regions = []string{sandbox.Europe} }
		},
	})
}

func giveGroupsAway(c *sandbox.Call) error {
	groups := c.Output.(*ec2.DescribeSecurityGroupsOutput).SecurityGroups
	for i := range groups {
		groups[i].OwnerId = new("111122223333")
	}
	return nil
}

func TestFaintSignsOfLifeOrActivity(t *testing.T) {
	ended := sandbox.State("terminated")
	checkNearMisses(t, map[string]nearMiss{
		"its group on an instance's second interface": func(w *world) func() {
			w.leak(dead)
			return func() { w.Interface(sandbox.Using(w.Instance(), w.Group("node", sandbox.Owned(dead)))) }
		},
		"an old bastion in the group of an install": func(w *world) func() {
			group := w.Group(other+"-controlplane", sandbox.CAPAOwned(other))
			w.Ingress(group, "tcp/22", sandbox.World, sandbox.Described("Bootstrap SSH Access"))
			machine := w.Instance(sandbox.Owned(other), sandbox.Using(group))
			return func() { w.Change(machine, sandbox.Edit(func(r *sandbox.Resource) { r.Tags = nil })) }
		},
		"a new group, when every earlier scan had a gap": func(w *world) func() {
			w.Group("old", sandbox.CAPAOwned("reused"))
			allow := w.Before(sandbox.On("DescribeFleets", sandbox.Deny))
			w.scan()
			allow()
			w.Advance(grace)
			return func() { w.Group("new", sandbox.CAPAOwned("reused")) }
		},
		"a template's new version": func(w *world) func() {
			template := w.Template("nodes", sandbox.Owned(dead))
			return func() { w.TemplateVersion(template, sandbox.Age(time.Minute)) }
		},
		"HyperShift's tag on an instance that ended": func(w *world) func() {
			w.leak(dead)
			return func() { w.Instance(ended, sandbox.Tags{"hypershift.openshift.io/infra-id": dead}) }
		},
		"a launch after the report, already ended": func(w *world) func() {
			w.leak(dead, sandbox.Age(time.Minute))
			w.reportDestroyed(dead, true)
			return func() { w.Instance(ended, sandbox.Owned(dead), sandbox.Age(0)) }
		},
		"life before a report from a clock that is ahead": func(w *world) func() {
			w.leak(dead, sandbox.Age(time.Minute))
			require.NoError(w.t, w.engine.Ledger.RecordReport(w.t.Context(), w.ID, dead, verdict.Report{At: w.Now().Add(time.Hour), ByPerson: true}))
			return func() { w.seeAliveOnce(dead) }
		},
		"life seen in a check of another cluster": func(w *world) func() {
			w.leak(dead)
			return func() {
				w.request.Scope.Cluster = other
				w.seeAliveOnce(dead)
				w.request.Scope.Cluster = ""
			}
		},
		"a group that a check of the cluster did not have": func(w *world) func() {
			w.leak(dead)
			return func() {
				w.request.Scope.Cluster = dead
				w.scan()
				w.request.Scope.Cluster = ""
				w.Group("node", sandbox.Owned(dead))
			}
		},
	})
}

func (w *world) seeAliveOnce(cluster string) {
	instance := w.Instance(sandbox.Owned(cluster))
	w.scan()
	w.Remove(instance)
	w.Advance(time.Minute)
}

func TestAClusterOutsideTheCheckIsUnknown(t *testing.T) {
	w := newWorld(t)
	w.deadGroup()
	w.Role("dated", sandbox.Owned(dead))
	w.request.Policy.Clusters = []string{other}
	require.Equal(t, verdict.Unknown, w.scan().Verdicts()[dead].State)
}

func TestASweepThatMayEnforceNoticesThatATagWasRemoved(t *testing.T) {
	w := newWorld(t)
	w.settings.Mode, w.request.Recall = settings.Enforce, true
	profile := w.leak(dead, sandbox.Tags{"clustersweep:keep": ""})
	w.changesNothing()
	w.cleansExactly(w.Change(profile, sandbox.Edit(func(r *sandbox.Resource) { r.Tags = sandbox.Owned(dead) })))
}
