package players

import (
	"cmp"
	"slices"
)

// sortedWhere returns some of a map's values in the order of their keys, so that a test's run repeats exactly.
func sortedWhere[K cmp.Ordered, V any](m map[K]V, wanted func(V) bool) []V {
	var keys []K
	for key, value := range m {
		if wanted(value) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	values := make([]V, len(keys))
	for i, key := range keys {
		values[i] = m[key]
	}
	return values
}
