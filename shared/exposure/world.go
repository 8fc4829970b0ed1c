package exposure

import (
	"cmp"
	"net/netip"
	"slices"
	"sync"

	"go4.org/netipx"

	"github.com/clustersweep/clustersweep/shared/snapshot"
)

const (
	// A range this wide is worth a report even when the rest of the world stays out.
	wideBits = 4
	// No set of rules within a group's quota covers the world without a range at least this wide.
	coveringBits = 8
)

// worlds are the public unicast addresses of IPv4 and of IPv6.
var worlds = sync.OnceValue(func() []*netipx.IPSet {
	var v4 netipx.IPSetBuilder
	v4.AddPrefix(netip.MustParsePrefix("0.0.0.0/0"))
	for _, reserved := range []string{
		"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24",
		"192.0.2.0/24", "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "224.0.0.0/3",
	} {
		v4.RemovePrefix(netip.MustParsePrefix(reserved))
	}
	return []*netipx.IPSet{built(&v4), setOf([]netip.Prefix{netip.MustParsePrefix("2000::/3")})}
})

var families = sync.OnceValue(func() []*netipx.IPSet {
	return []*netipx.IPSet{setOf([]netip.Prefix{netip.MustParsePrefix("0.0.0.0/0")}), setOf([]netip.Prefix{netip.MustParsePrefix("::/0")})}
})

// Opening is a rule through which the internet reaches watched ports.
type Opening struct {
	Rule  snapshot.Rule
	Ports []Port
	// Partial is set when the rule admits much of the internet, but no set of rules admits all of it.
	Partial bool
}

// MayBeOpen is a quick test that needs no prefix list: false means that the group has no Opening.
func MayBeOpen(group *snapshot.Group) bool {
	return slices.ContainsFunc(group.Rules, func(rule snapshot.Rule) bool {
		return !rule.Egress && (rule.PrefixList != "" ||
			rule.Range.IsValid() && rule.Range.Bits() <= coveringBits && !rule.Range.Masked().Addr().IsPrivate())
	})
}

// Find lists a group's openings, in the order of its rules.
func Find(group *snapshot.Group, lists map[string]snapshot.PrefixList, ports []Port) (openings []Opening) {
	if !MayBeOpen(group) {
		return nil
	}
	whole, partial := map[string][]Port{}, map[string][]Port{}
	for _, port := range ports {
		for _, world := range worlds() {
			covering, rest := coverWorld(world, sourcesReaching(group, lists, port, world))
			note(whole, covering, port)
			note(partial, wide(rest), port)
		}
		// A piece such as 8000::/1 holds no public address, yet is plainly part of "everything".
		for _, everything := range families() {
			covering, _ := coverWorld(everything, wide(sourcesReaching(group, lists, port, everything)))
			note(whole, covering, port)
		}
	}
	for _, rule := range group.Rules {
		if open := whole[rule.ID]; open != nil {
			openings = append(openings, Opening{Rule: rule, Ports: open})
		} else if open := partial[rule.ID]; open != nil {
			openings = append(openings, Opening{Rule: rule, Ports: open, Partial: true})
		}
	}
	return openings
}

func note(byRule map[string][]Port, sources []source, port Port) {
	for _, s := range sources {
		if !slices.Contains(byRule[s.rule], port) {
			byRule[s.rule] = append(byRule[s.rule], port)
		}
	}
}

func wide(sources []source) []source {
	return slices.DeleteFunc(sources, func(s source) bool { return s.bits > wideBits })
}

// source is the addresses that one rule admits, and the length of its widest range.
type source struct {
	rule      string
	addresses *netipx.IPSet
	bits      int
}

// sourcesReaching returns the rules that admit part of the world to a port, widest first.
func sourcesReaching(group *snapshot.Group, lists map[string]snapshot.PrefixList, port Port, world *netipx.IPSet) (sources []source) {
	for _, rule := range group.Rules {
		if !Reaches(rule, port.Number) {
			continue
		}
		if addresses := setOf(ranges(rule, lists)); addresses.Overlaps(world) {
			widest := slices.MinFunc(addresses.Prefixes(), func(a, b netip.Prefix) int { return cmp.Compare(a.Bits(), b.Bits()) })
			sources = append(sources, source{rule.ID, addresses, widest.Bits()})
		}
	}
	slices.SortStableFunc(sources, func(a, b source) int { return cmp.Compare(a.bits, b.bits) })
	return sources
}

// coverWorld takes away sets of sources that together admit the whole world, until those that remain do not.
// A source that adds nothing to the wider ones before it is somebody's deliberate rule, and remains.
func coverWorld(world *netipx.IPSet, sources []source) (covering, rest []source) {
	uncovered := world
	var taken []source
	for i, s := range sources {
		if !s.addresses.Overlaps(uncovered) {
			rest = append(rest, s)
			continue
		}
		taken = append(taken, s)
		var left netipx.IPSetBuilder
		left.AddSet(uncovered)
		left.RemoveSet(s.addresses)
		if uncovered = built(&left); len(uncovered.Ranges()) == 0 {
			more, rest := coverWorld(world, append(rest, sources[i+1:]...))
			return append(taken, more...), rest
		}
	}
	return nil, sources
}

func ranges(rule snapshot.Rule, lists map[string]snapshot.PrefixList) []netip.Prefix {
	if rule.Range.IsValid() {
		return []netip.Prefix{rule.Range}
	}
	return lists[rule.PrefixList].Ranges
}

func setOf(prefixes []netip.Prefix) *netipx.IPSet {
	var builder netipx.IPSetBuilder
	for _, prefix := range prefixes {
		builder.AddPrefix(prefix)
	}
	return built(&builder)
}

func built(builder *netipx.IPSetBuilder) *netipx.IPSet {
	set, _ := builder.IPSet() // The error only lists invalid prefixes, which the set leaves out.
	return set
}
