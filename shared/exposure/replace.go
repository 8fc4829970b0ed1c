package exposure

import (
	"net/netip"
	"slices"

	"go4.org/netipx"

	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// Replacement returns the rules that keep the trusted part of what rule admits, but for those among present.
func Replacement(rule snapshot.Rule, lists map[string]snapshot.PrefixList, trusted []netip.Prefix, present []snapshot.Rule) (add []snapshot.Rule) {
	var kept netipx.IPSetBuilder
	kept.AddSet(setOf(trusted))
	kept.Intersect(setOf(ranges(rule, lists)))
	for _, prefix := range built(&kept).Prefixes() {
		narrow := rule
		narrow.ID, narrow.PrefixList, narrow.Range = "", "", prefix
		if !slices.ContainsFunc(present, func(r snapshot.Rule) bool { return r.Traffic() == narrow.Traffic() }) {
			add = append(add, narrow)
		}
	}
	return add
}

// Trusted reports whether a rule admits nothing but trusted addresses. Such a rule may be standing in for a replacement.
func Trusted(rule snapshot.Rule, lists map[string]snapshot.PrefixList, trusted []netip.Prefix) bool {
	set := setOf(trusted)
	return !slices.ContainsFunc(ranges(rule, lists), func(prefix netip.Prefix) bool { return !set.ContainsPrefix(prefix) })
}

// Load is what the rules of one direction count for against the quota, which applies to IPv4 and IPv6 apart.
func Load(rules []snapshot.Rule, lists map[string]snapshot.PrefixList, egress bool) int {
	var v4, v6 int
	for _, rule := range rules {
		list := lists[rule.PrefixList]
		switch weight := max(list.Weight, 1); {
		case rule.Egress != egress:
		case rule.PeerGroup != "":
			v4, v6 = v4+1, v6+1
		case list.IPv6 || rule.Range.Addr().Is6():
			v6 += weight
		default:
			v4 += weight
		}
	}
	return max(v4, v6)
}
