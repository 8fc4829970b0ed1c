// Package sorted makes lists whose order does not depend on how they were gathered.
package sorted

import (
	"cmp"
	"slices"
)

// Set returns a sorted copy of the items, without repeats.
func Set[T cmp.Ordered](items []T) []T {
	set := slices.Clone(items)
	slices.Sort(set)
	return slices.Compact(set)
}
