// Package lists treats slices as ordered sets.
//
// Its functions keep the order of their first argument. Those that take whole lists take linear
// time, since a hundred languages have ten thousand directions.
package lists

import "slices"

// Intersect returns the items of a that are in b.
func Intersect[T comparable](a, b []T) []T {
	inB := setOf(b)
	return slices.DeleteFunc(slices.Clone(a), func(item T) bool { return !inB[item] })
}

// Without returns the items of a that are not in b.
func Without[T comparable](a, b []T) []T {
	inB := setOf(b)
	return slices.DeleteFunc(slices.Clone(a), func(item T) bool { return inB[item] })
}

// Distinct leaves out the repeats.
func Distinct[T comparable](list []T) (first []T) {
	seen := make(map[T]bool, len(list))
	for _, item := range list {
		if !seen[item] {
			seen[item] = true
			first = append(first, item)
		}
	}
	return first
}

// AppendNew appends the items that the list lacks. It searches for each, so it suits short lists.
func AppendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// Count returns how many items pass a test.
func Count[T any](list []T, passes func(T) bool) (count int) {
	for _, item := range list {
		if passes(item) {
			count++
		}
	}
	return count
}

// Sum adds the values from first to last.
func Sum[T int | int64 | float64](values []T) (total T) {
	for _, value := range values {
		total += value
	}
	return total
}

func setOf[T comparable](list []T) map[T]bool {
	set := make(map[T]bool, len(list))
	for _, item := range list {
		set[item] = true
	}
	return set
}
