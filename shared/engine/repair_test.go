package engine_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

func trustedOn(ports string, extra ...string) (rules []string) {
	for _, cidr := range append([]string{"10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16"}, extra...) {
		rules = append(rules, "in "+ports+" "+cidr)
	}
	return rules
}

func TestAnOpenControlPortIsNarrowedToTrustedRanges(t *testing.T) {
	for name, world4 := range map[string]func(w *world) []string{
		"whole":       func(*world) []string { return []string{sandbox.World} },
		"halves":      func(*world) []string { return []string{"0.0.0.0/1", "128.0.0.0/1"} },
		"IPv6 halves": func(*world) []string { return []string{sandbox.World, "::/1", "8000::/1"} },
		"both":        func(*world) []string { return []string{sandbox.World, "0.0.0.0/1", "128.0.0.0/1"} },
		"prefix list": func(w *world) []string { return []string{w.PrefixList("all", "0.0.0.0/1 128.0.0.0/1").ID} },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			group := w.liveGroup(sandbox.Using(w.VPC("v", "10.1.0.0/16 44.1.0.0/16 2600:1f18::/56")))
			for _, source := range append(world4(w), "::/0", "52.0.0.0/8", "10.0.0.0/8") {
				w.Ingress(group, "tcp/2379-2380", source)
			}
			before := w.dump()

			w.clean()
			require.ElementsMatch(t, trustedOn("tcp/2379-2380", "44.1.0.0/16", "2600:1f18::/56", "52.0.0.0/8"), w.rules(group))
			writes := w.Writes()
			require.Equal(t, len(writes)-1, slices.Index(writes, "RevokeSecurityGroupIngress"), "the replacement comes first")
			w.changesNothing()
			w.undo()
			require.Equal(t, before, w.dump())
			w.changesNothing()
		})
	}
}

func TestOpeningsThatAreOnlyReported(t *testing.T) {
	open := func(ports string, options ...sandbox.Option) func(w *world) {
		return func(w *world) { w.Ingress(w.liveGroup(), ports, sandbox.World, options...) }
	}
	for name, arrange := range map[string]func(w *world){
		"all traffic":              open("all"),
		"spans the API server":     open("tcp/2379-6443"),
		"spans node ports":         open("tcp/22623-30000"),
		"admin port":               open("tcp/3389"),
		"load balancer's listener": open("tcp/2379", sandbox.Described("kubernetes.io/rule/nlb/client=a1")),
		"protected rule":           open("tcp/2379", sandbox.Tags{"clustersweep:keep": ""}),
		"half the internet":        func(w *world) { w.Ingress(w.liveGroup(), "tcp/2379", "128.0.0.0/1") },
		"no owner":                 func(w *world) { w.Ingress(w.Group("customer"), "tcp/2379", sandbox.World) },
		"protected group":          func(w *world) { w.Ingress(w.liveGroup(sandbox.Shared("x")), "tcp/2379", sandbox.World) },
		"unreadable VPC": func(w *world) {
			open("tcp/2379")(w)
			w.Before(sandbox.On("DescribeVpcs", sandbox.Deny))
		},
		"spans an allowed port": func(w *world) {
			open("tcp/10250-10259")(w)
			w.settings.Groups.Allow = []settings.Exception{{Group: "*", Ports: []int32{10250}}}
		},
		"no room for the replacement": func(w *world) {
			group := w.liveGroup()
			w.Ingress(group, "tcp/2379", sandbox.World)
			for port := range 56 {
				w.Ingress(group, fmt.Sprintf("tcp/%d", 7000+port), "10.0.0.0/8")
			}
		},
		"held-back orphan": func(w *world) {
			group := w.Group("g", sandbox.Owned(dead))
			w.Add(snapshot.KindVolume, "dates-the-cluster", sandbox.Owned(dead))
			w.Interface(sandbox.Using(group))
			w.Ingress(group, "tcp/2379", sandbox.World)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			arrange(w)
			found := codes(w.changesNothing().Findings)
			require.True(t, slices.Contains(found, finding.GroupOpenControlPort) || slices.Contains(found, finding.GroupOpenAdminPort), found)
		})
	}
}

func TestWhatIsOpenByDesignIsNoFinding(t *testing.T) {
	w := newWorld(t)
	group := w.liveGroup()
	for _, traffic := range []string{"tcp/6443", "tcp/443", "tcp/30000-32767", "udp/2379", "icmp/3-4", "tcp/22"} {
		w.Ingress(group, traffic, sandbox.World)
	}
	w.settings.Groups.Allow = []settings.Exception{{Group: "prod-*", Ports: []int32{22}}}
	require.Empty(t, w.changesNothing().Findings)
}

func TestSettingsPutPortsAndOtherGroupsUnderEnforcement(t *testing.T) {
	w := newWorld(t)
	group := w.Group("customer")
	w.Ingress(group, "tcp/22", sandbox.World)
	w.settings.Groups.EnforcePorts = []int32{22}
	w.changesNothing()
	w.settings.Groups.EnforceUnowned = true
	w.clean()
	require.ElementsMatch(t, trustedOn("tcp/22-22"), w.rules(group))
	w.undo()
	w.changesNothing()
}

func TestBootstrapSSHGoesOnlyWhenTheInstallIsOver(t *testing.T) {
	w := newWorld(t)
	group := w.Group(other+"-controlplane", sandbox.CAPAOwned(other))
	w.Ingress(group, "tcp/22", sandbox.World, sandbox.Described("Bootstrap SSH Access"))
	w.changesNothing()
	w.Instance(sandbox.Owned(other), sandbox.Age(0))
	w.changesNothing()
	bootstrap := w.Instance(sandbox.Owned(other), sandbox.Tags{"Name": other + "-bootstrap"}, sandbox.Age(0))
	w.Advance(grace)
	w.changesNothing()
	w.Remove(bootstrap)
	see := w.Before(sandbox.InRegion(sandbox.Home, sandbox.On("DescribeInstances", sandbox.Deny)))
	require.Contains(t, w.findingOn(w.changesNothing().Findings, group).Evidence, "not repaired: instances in us-east-1 could not be read")
	see()
	w.clean()
	require.Empty(t, w.rules(group))
}

func TestARuleThatKeepsComingBackIsLeftAfterTheSecondTime(t *testing.T) {
	w := newWorld(t)
	group := w.liveGroup()
	w.request.Scope, w.request.OpenedBy = snapshot.Scope{Region: sandbox.Home, Group: group.Name}, "role/controller"
	for range 2 {
		w.Ingress(group, "tcp/10250", sandbox.World)
		require.Equal(t, engine.Done, w.clean().Steps[0].Result)
		w.Advance(10 * time.Minute)
	}
	require.Zero(t, w.iamCalls(), "a group's check does not read the account")
	w.Ingress(group, "tcp/10250", sandbox.World)
	f := w.findingOn(w.changesNothing().Findings, group)
	require.Equal(t, finding.Held, f.Status)
	require.Contains(t, f.Evidence, "not repaired: it was removed 2 times, and role/controller put it back")
}

func TestARevokeIsReadBack(t *testing.T) {
	w := newWorld(t)
	w.Ingress(w.liveGroup(), "tcp/10250", sandbox.World)
	sandbox.Handle(w.Account, func(*sandbox.Call, *ec2.RevokeSecurityGroupIngressInput) (*ec2.RevokeSecurityGroupIngressOutput, error) {
		return &ec2.RevokeSecurityGroupIngressOutput{}, nil
	})
	require.Equal(t, engine.Failed, w.clean().Steps[0].Result)
}

func TestTheOpenRuleStaysWhenItsReplacementFails(t *testing.T) {
	w := newWorld(t)
	w.Ingress(w.liveGroup(), "tcp/10250", sandbox.World)
	before := w.dump()
	w.Before(sandbox.On("AuthorizeSecurityGroupIngress", sandbox.Deny))
	require.Equal(t, engine.Failed, w.clean().Steps[0].Result)
	require.Equal(t, before, w.dump())
}

func TestTheReplacementStaysWhenTheReadBackFails(t *testing.T) {
	w := newWorld(t)
	group := w.liveGroup()
	w.Ingress(group, "tcp/10250", sandbox.World)
	w.After(sandbox.On("RevokeSecurityGroupIngress", func(*sandbox.Call) error {
		w.Before(sandbox.On("DescribeSecurityGroupRules", sandbox.Deny))
		return nil
	}))
	require.Equal(t, engine.Failed, w.clean().Steps[0].Result)
	require.ElementsMatch(t, trustedOn("tcp/10250-10250"), w.rules(group))
	require.True(t, w.journal()[0].Undoable())
}

func TestATrustedPieceOfTheWorldStays(t *testing.T) {
	w := newWorld(t)
	group := w.liveGroup()
	w.settings.Groups.TrustedRanges = []netip.Prefix{netip.MustParsePrefix("128.0.0.0/1")}
	w.Ingress(group, "tcp/2379", "0.0.0.0/1")
	w.Ingress(group, "tcp/2379", "128.0.0.0/1")
	w.clean()
	require.Equal(t, []string{"in tcp/2379-2379 128.0.0.0/1"}, w.rules(group))
}

func TestTheReplacementTakesOneCallForEachSetOfTags(t *testing.T) {
	w := newWorld(t)
	group := w.liveGroup()
	w.Ingress(group, "tcp/2379", sandbox.World, sandbox.Tags{"team": "etcd"})
	w.Ingress(group, "tcp/10250", sandbox.World)
	w.Ingress(group, "tcp/22623", sandbox.World)
	w.clean()
	require.Equal(t, []string{"AuthorizeSecurityGroupIngress", "AuthorizeSecurityGroupIngress", "RevokeSecurityGroupIngress"}, w.Writes())
	require.ElementsMatch(t, slices.Concat(trustedOn("tcp/2379-2379"), trustedOn("tcp/10250-10250"), trustedOn("tcp/22623-22623")), w.rules(group))
	for _, rule := range w.Current(group).Rules {
		require.Equal(t, strings.Contains(rule.String(), "2379"), rule.Tags["team"] == "etcd", rule)
	}
}

func TestAReplacementThatSomebodyAddedMeanwhileDoesNotLoseTheOthers(t *testing.T) {
	w := newWorld(t)
	group := w.liveGroup()
	w.Ingress(group, "tcp/10250", sandbox.World)
	addOne := sync.OnceFunc(func() { w.Ingress(group, "tcp/10250", "172.16.0.0/12") })
	w.Before(sandbox.On("AuthorizeSecurityGroupIngress", func(*sandbox.Call) error { addOne(); return nil }))
	require.Equal(t, engine.Done, w.clean().Steps[0].Result)
	require.ElementsMatch(t, trustedOn("tcp/10250-10250"), w.rules(group))
}

func TestAReplacementThatExceedsTheGroupsOwnLimitIsNotTried(t *testing.T) {
	w := newWorld(t)
	group := w.liveGroup(limitedTo(3))
	w.Ingress(group, "tcp/10250", sandbox.World)
	require.Equal(t, finding.Reported, w.findingOn(w.changesNothing().Findings, group).Status)
}
