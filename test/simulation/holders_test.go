package simulation

import (
	"slices"

	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// holder makes something of a customer's depend on a resource.
type holder func(*sandbox.Account, *sandbox.Resource)

func user(kind snapshot.Kind, options ...sandbox.Option) holder {
	return func(a *sandbox.Account, r *sandbox.Resource) {
		a.Add(kind, "user-of-"+r.ID, append(slices.Clip(options), sandbox.Using(r), somewhere(a, r))...)
	}
}

// somewhere is the resource's region or, for a global one, the region that is easiest to forget.
func somewhere(a *sandbox.Account, r *sandbox.Resource) sandbox.Option {
	if r.Region != "" {
		return sandbox.In(r.Region)
	}
	return sandbox.In(a.Regions()[len(a.Regions())-1])
}

// oldTemplateVersion refers to the resource from a version that is neither the latest nor the default.
func oldTemplateVersion(a *sandbox.Account, r *sandbox.Resource) {
	template := a.Template("user-of-"+r.ID, somewhere(a, r))
	a.TemplateVersion(template, sandbox.Using(r))
	a.TemplateVersion(template)
}

func tagged(tags sandbox.Tags) holder {
	return func(a *sandbox.Account, r *sandbox.Resource) { a.Change(r, tags) }
}

const keepTag = "clustersweep:keep"

var (
	protections = []holder{tagged(sandbox.Tags{keepTag: ""}), tagged(sandbox.Shared("borrower")), user(sandbox.KindStack)}

	launchHolders = []holder{
		oldTemplateVersion, user(snapshot.KindLaunchConfig), user(snapshot.KindSpotRequest), user(sandbox.KindSpotFleet),
	}
	// groupHolders hold a group without being a sign of its cluster's life.
	groupHolders = append(slices.Clip(launchHolders),
		user(snapshot.KindInterface), user(snapshot.KindInterface, sandbox.Managed(), sandbox.State("in-use")),
		user(snapshot.KindPeer), user(snapshot.KindControlPlane),
		func(a *sandbox.Account, r *sandbox.Resource) {
			a.Associate(r, a.VPC("sharing-"+r.ID, "10.8.0.0/16", sandbox.In(r.Region)))
		},
		func(a *sandbox.Account, r *sandbox.Resource) {
			a.Ingress(a.Group("peer-of-"+r.ID, sandbox.Using(a.VPC("peered-"+r.ID, "10.9.0.0/16", sandbox.In(r.Region)))), "tcp/443", r.ID)
		},
	)
	strayInstances = []holder{
		user(snapshot.KindInstance), user(snapshot.KindInstance, sandbox.State("stopped")), user(snapshot.KindInstance, sandbox.Managed()),
	}

	holders = map[snapshot.Kind][]holder{
		snapshot.KindGroup:    slices.Concat(groupHolders, strayInstances),
		snapshot.KindProfile:  slices.Concat(launchHolders, strayInstances),
		snapshot.KindRole:     {user(snapshot.KindProfile), user(snapshot.KindControlPlane)},
		snapshot.KindTemplate: {user(snapshot.KindScalingGroup), user(snapshot.KindFleet), user(sandbox.KindSpotFleet)},
	}
)
