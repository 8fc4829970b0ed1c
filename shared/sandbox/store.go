package sandbox

import (
	"slices"
	"strings"
	"time"

	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// store keeps every state that each resource has had, so that a read can lag.
type store struct {
	byID    map[string]*history
	shelves map[shelf][]*history
	// tokens holds the answer given for each idempotency token.
	tokens map[string]Version
}

// shelf holds a kind's resources in a region, oldest first; with a name in lower case, only those of that name.
type shelf struct {
	kind         snapshot.Kind
	region, name string
}

type history struct{ states []state }

// state has no resource once that is deleted.
type state struct {
	since    time.Time
	resource *Resource
}

func newStore() store {
	return store{byID: map[string]*history{}, shelves: map[shelf][]*history{}, tokens: map[string]Version{}}
}

func (h *history) latest() *Resource { return h.states[len(h.states)-1].resource }

func (h *history) at(moment time.Time) *Resource {
	for _, s := range slices.Backward(h.states) {
		if !s.since.After(moment) {
			return s.resource
		}
	}
	return nil
}

// view is the account as one call sees it. Its methods need the organization's lock.
type view struct {
	a      *Account
	call   *Call
	region string
	asOf   time.Time
	// fresh views see the latest state. Writing ones do too, but only of resources that existed at asOf.
	fresh, writing bool
}

func (a *Account) view(region string) view { return view{a: a, region: region, fresh: true} }

// current is the view without lag, in which conflicts are checked.
func (v view) current() view {
	v.fresh = true
	return v
}

func (v view) see(h *history) *Resource {
	switch {
	case v.fresh:
		return h.latest()
	case !v.writing:
		return h.at(v.asOf)
	case h.states[0].since.After(v.asOf):
		return nil
	}
	return h.latest()
}

func (v view) shelf(kind snapshot.Kind, name string) shelf {
	if isGlobal(kind) {
		return shelf{kind, "", strings.ToLower(name)}
	}
	return shelf{kind, v.region, strings.ToLower(name)}
}

func (v view) list(s shelf) []*Resource {
	found := make([]*Resource, 0, len(v.a.shelves[s]))
	for _, h := range v.a.shelves[s] {
		if r := v.see(h); r != nil {
			found = append(found, r)
		}
	}
	return found
}

func (v view) all(kind snapshot.Kind) []*Resource { return v.list(v.shelf(kind, "")) }

// namesakes ignores case.
func (v view) namesakes(kind snapshot.Kind, name string) []*Resource {
	if name == "" {
		return nil
	}
	return v.list(v.shelf(kind, name))
}

// named ignores case only where AWS does.
func (v view) named(kind snapshot.Kind, name string) *Resource {
	for _, r := range v.namesakes(kind, name) {
		if isIAM(kind) || r.Name == name {
			return r
		}
	}
	return nil
}

func (v view) get(kind snapshot.Kind, id string) *Resource {
	if h := v.a.byID[id]; h != nil {
		if r := v.see(h); r != nil && r.Kind == kind && (isGlobal(kind) || r.Region == v.region) {
			return r
		}
	}
	return nil
}

func (v view) nextSerial() int {
	v.a.org.serial++
	return v.a.org.serial
}

// insert gives the resource its id and stores it, as of r.Created or else now.
func (v view) insert(r *Resource) *Resource {
	r.serial = v.nextSerial()
	r.ID = newID(idPrefixes[r.Kind], r.serial)
	r.Region = v.shelf(r.Kind, "").region
	if r.Created.IsZero() {
		r.Created = v.a.Now()
	}
	h := &history{[]state{{r.Created, r}}}
	v.a.byID[r.ID] = h
	for _, name := range slices.Compact([]string{"", r.Name}) {
		s := v.shelf(r.Kind, name)
		v.a.shelves[s] = append(v.a.shelves[s], h)
	}
	return r
}

// update stores an edited copy of the resource's latest state. It returns nil if the resource is gone.
func (v view) update(r *Resource, edit func(*Resource)) *Resource {
	h := v.a.byID[r.ID]
	if h.latest() == nil {
		return nil
	}
	edited := h.latest().clone()
	edit(edited)
	h.states = append(h.states, state{v.a.Now(), edited})
	return edited
}

func (v view) remove(r *Resource) {
	h := v.a.byID[r.ID]
	h.states = append(h.states, state{since: v.a.Now()})
}

func (v view) defaultVPC() *Resource { return v.current().named(snapshot.KindVPC, defaultName) }
