package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

func TestUndoPutsEverythingBackAndProtectsTheCluster(t *testing.T) {
	w := newWorld(t)
	owned := sandbox.Owned(dead)
	role := w.Role("r", owned, sandbox.Path("/team/"), sandbox.Described("nodes"), sandbox.Inline("p", `{"Sid":"a+b c%20"}`),
		sandbox.Attached("arn:aws:iam::aws:policy/ReadOnlyAccess"), sandbox.Boundary("arn:aws:iam::aws:policy/PowerUserAccess"))
	profile := w.leak(dead, sandbox.Using(role))
	group := w.Group("closed", owned, sandbox.WithoutRules(func(sandbox.Rule) bool { return true }))
	w.Ingress(group, "icmp/3-4", "2001:db8::/32", sandbox.Described("mtu"))
	w.Ingress(group, "all", w.PrefixList("office", "192.0.2.0/24").ID)
	template := w.Template("t", owned, sandbox.Using(profile, group))
	w.TemplateVersion(template, sandbox.Described("second"))
	w.Change(template, sandbox.Edit(func(r *sandbox.Resource) { r.DefaultVersion = 2 }))
	before := w.dump()

	w.cleansExactly(role, profile, group, template)
	var notes []string
	for _, restoration := range w.undo() {
		require.Empty(t, restoration.Problem)
		notes = append(notes, restoration.Notes...)
	}
	require.Equal(t, before, w.dump())
	require.Contains(t, strings.Join(notes, " "), w.Find(snapshot.KindGroup, "closed").ID)
	require.Empty(t, w.undo())

	w.Advance(100 * grace)
	w.changesNothing()
}

func TestUndoLeavesANamesakeAlone(t *testing.T) {
	w := newWorld(t)
	owned := sandbox.Owned(dead)
	w.leak(dead, sandbox.Using(w.Role("customer")))
	w.Role("r", owned, sandbox.Inline("p", "{}"))
	w.Ingress(w.Group("g", owned), "tcp/1", "10.0.0.0/8")
	w.TemplateVersion(w.Template("t", owned))
	w.clean()
	w.leak(dead)
	w.Role("r")
	w.Group("g")
	w.Template("t")
	before := w.dump()

	restorations := w.undo()
	require.Len(t, restorations, 4)
	for _, restoration := range restorations {
		require.Contains(t, restoration.Problem, "somebody has since created another")
	}
	require.Equal(t, before, w.dump())
}

func TestUndoNamesTheInstancesThatNeedTheirProfileAgain(t *testing.T) {
	w := newWorld(t)
	profile := w.leak(dead)
	w.cleansExactly(profile)
	stranded := w.Instance(sandbox.In(sandbox.Europe), sandbox.Using(profile))
	require.Contains(t, strings.Join(w.undo()[0].Notes, " "), stranded.ID)
}

func TestUndoSaysWhatItCouldNotRestoreAndCanBeRepeated(t *testing.T) {
	w := newWorld(t)
	role := w.Role("customer")
	w.cleansExactly(w.leak(dead, sandbox.Using(role)))
	w.Remove(role)
	require.Contains(t, w.undo()[0].Problem, "role customer could not be put back")
	w.Role("customer")
	require.Empty(t, w.undo()[0].Problem)
	require.Len(t, w.Find(snapshot.KindProfile, dead+"-worker-profile").Used(snapshot.KindRole), 1)
}

func TestUndoOfTheRunThatFinishedARemovalCoversTheOneThatBeganIt(t *testing.T) {
	w := newWorld(t)
	profile := w.leak(dead, sandbox.Using(w.Role("customer")))
	before := w.dump()
	allowDelete, allowRollback := w.Before(sandbox.On("DeleteInstanceProfile", sandbox.Deny)), w.Before(sandbox.On("AddRoleToInstanceProfile", sandbox.Deny))
	w.clean()
	allowDelete()
	allowRollback()
	w.Advance(grace)
	w.cleansExactly(profile)

	_, err := w.engine.Undo(t.Context(), w.journal()[1:])
	require.NoError(t, err)
	require.Equal(t, before, w.dump())
}

func TestAnEarlierNamesakeDoesNotTakeTheNameOfOneThatUndoFailedToRestore(t *testing.T) {
	w := newWorld(t)
	w.cleansExactly(w.leak(dead))
	w.Advance(grace)
	later := w.leak(dead, sandbox.Tags{"install": "second"})
	before := w.dump()
	w.cleansExactly(later)

	w.Before(sandbox.On("CreateInstanceProfile", sandbox.Times(1, sandbox.Deny)))
	require.Contains(t, w.undo()[1].Problem, "has to be restored first")
	w.undo()
	require.Equal(t, before, w.dump())
}

func limitedTo(rules int32) sandbox.Option {
	return sandbox.Edit(func(r *sandbox.Resource) { r.MaxRules = &rules })
}

func TestUndoGivesAGroupItsOwnLimitOfRulesAgain(t *testing.T) {
	w := newWorld(t)
	group := w.Group("large", sandbox.Owned(dead), limitedTo(100))
	for port := range 70 {
		w.Ingress(group, fmt.Sprint("tcp/", 8000+port), "10.0.0.0/8")
	}
	profile := w.leak(dead)
	before := w.dump()
	require.NotContains(t, codes(w.cleansExactly(group, profile).Findings), finding.GroupNearRuleLimit)
	w.undo()
	require.Equal(t, before, w.dump())
}
