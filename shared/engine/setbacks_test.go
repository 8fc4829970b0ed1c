package engine_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// once runs an action ahead of the first call that matches.
func (w *world) once(matches func(input any) bool, action func()) {
	first := sandbox.Times(1, func(*sandbox.Call) error {
		action()
		return nil
	})
	w.Before(func(c *sandbox.Call) error {
		if !matches(c.Input) {
			return nil
		}
		return first(c)
	})
}

func TestARoleThatGainedAUserSinceThePlanIsNotTouched(t *testing.T) {
	w := newWorld(t)
	role := w.Role(dead+"-worker-role", sandbox.Owned(dead), sandbox.Inline("node", "{}"))
	planned := w.scan()
	w.leak(dead, sandbox.Using(role))
	w.apply(planned)
	require.Empty(t, w.Writes())
}

func TestARuleTaggedAtTheLastMomentStays(t *testing.T) {
	w := newWorld(t)
	group := w.openGroup()
	w.once(func(input any) bool {
		rules, is := input.(*ec2.DescribeSecurityGroupRulesInput)
		return is && len(rules.Filters) > 0
	}, func() {
		w.Change(group, sandbox.Edit(func(r *sandbox.Resource) { r.Rules[1].Tags = sandbox.Tags{"clustersweep:keep": ""} }))
	})
	require.Len(t, w.changesNothing().Steps, 1)
}

func TestATemplateThatGainsAVersionAtTheLastMomentStays(t *testing.T) {
	w := newWorld(t)
	template := w.Template("nodes", sandbox.Owned(dead))
	w.once(func(input any) bool {
		templates, is := input.(*ec2.DescribeLaunchTemplatesInput)
		return is && len(templates.LaunchTemplateNames) > 0
	}, func() { w.TemplateVersion(template, sandbox.Age(0)) })
	require.Len(t, w.changesNothing().Steps, 1)
}

func TestARoleThatCannotGoGetsItsPoliciesBack(t *testing.T) {
	w := newWorld(t)
	w.Role(dead+"-worker-role", sandbox.Owned(dead), sandbox.Inline("node", "{}"), sandbox.Attached("arn:aws:iam::aws:policy/ReadOnlyAccess"))
	before := w.dump()
	w.denying("DeleteRole")()
	w.clean()
	require.Contains(t, w.Writes(), "DeleteRolePolicy")
	require.Equal(t, before, w.dump())
}

func TestACycleThatIsHalfRemovedCanBeUndone(t *testing.T) {
	w := newWorld(t)
	node, control := w.deadGroup(), w.Group(dead+"-controlplane", sandbox.Owned(dead))
	w.Ingress(node, "tcp/10250", control.ID)
	w.Ingress(control, "tcp/6443", node.ID)
	before := w.dump()
	w.Before(sandbox.On("DeleteSecurityGroup", func(*sandbox.Call) error {
		if w.Exists(node) && w.Exists(control) {
			return nil
		}
		return sandbox.Error("DependencyViolation", "resource has a dependent object")
	}))
	w.clean()
	require.NotEqual(t, w.Exists(node), w.Exists(control))
	w.undo()
	require.Equal(t, before, w.dump())
}

func TestUndoRestoresTheLaterOfTwoNamesakes(t *testing.T) {
	w := newWorld(t)
	for _, install := range []string{"first", "second"} {
		w.cleansExactly(w.leak(dead, sandbox.Tags{"install": install}))
		w.Advance(time.Hour)
	}
	w.undo()
	require.Equal(t, "second", w.Find(snapshot.KindProfile, dead+"-worker-profile").Tags["install"])
}

func TestUndoRestoresATemplateOnlyOnceItsGroupIsBack(t *testing.T) {
	w := newWorld(t)
	group := w.deadGroup()
	template := w.Template("nodes", sandbox.Owned(dead), sandbox.Using(group))
	before := w.dump()
	w.cleansExactly(group, template)

	allow := w.Before(sandbox.On("CreateSecurityGroup", sandbox.Deny))
	w.undo()
	require.Nil(t, w.Find(snapshot.KindTemplate, "nodes"))
	allow()
	w.undo()
	require.Equal(t, before, w.dump())
}

func TestARepairIsUndoneForGoodOnlyOnceItsGroupIsWhole(t *testing.T) {
	w := newWorld(t)
	group := w.openGroup()
	w.Egress(group, "tcp/443", "10.0.0.0/8")
	want := w.Describe(w.Current(group))
	w.clean()
	w.Remove(w.All(snapshot.KindInstance)...)
	w.Advance(grace)
	w.cleansExactly(group)

	allow := w.Before(sandbox.On("AuthorizeSecurityGroupEgress", sandbox.Deny))
	w.undo()
	allow()
	w.undo()
	require.ElementsMatch(t, want, w.Describe(w.Find(snapshot.KindGroup, group.Name), owner.RestoredTag))
}
