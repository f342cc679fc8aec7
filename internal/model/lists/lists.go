// Package lists holds the slice helpers that the standard library lacks.
package lists

import "slices"

// SameMembers ignores order.
func SameMembers(a, b []string) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(id string) bool { return !slices.Contains(b, id) })
}

// First is the first n items, or all if there are fewer.
func First[T any](items []T, n int) []T { return items[:min(len(items), n)] }

// Overlap reports whether the lists share an item.
func Overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(id string) bool { return slices.Contains(b, id) })
}

// Sorted is a sorted copy without repeats.
func Sorted(ids []string) []string { return slices.Compact(slices.Sorted(slices.Values(ids))) }

// Unique drops repeats and zero values, and keeps the order.
func Unique[T comparable](items []T) []T {
	var zero T
	seen := map[T]bool{zero: true}
	var kept []T
	for _, item := range items {
		if !seen[item] {
			seen[item] = true
			kept = append(kept, item)
		}
	}
	return kept
}

// Groups gathers whatever shares a cause, in the order that the causes were first seen.
type Groups[K comparable, V any] struct {
	Keys  []K
	Items map[K][]V
}

// GroupBy gathers the items that have the same key.
func GroupBy[K comparable, V any](items []V, keyOf func(V) K) *Groups[K, V] {
	var groups Groups[K, V]
	for _, item := range items {
		groups.Add(keyOf(item), item)
	}
	return &groups
}

// Add puts items under a key.
func (b *Groups[K, V]) Add(cause K, items ...V) {
	if b.Items == nil {
		b.Items = map[K][]V{}
	}
	if _, seen := b.Items[cause]; !seen {
		b.Keys = append(b.Keys, cause)
	}
	b.Items[cause] = append(b.Items[cause], items...)
}

// All yields the groups in the order of their first items.
func (b *Groups[K, V]) All(yield func(K, []V) bool) {
	for _, cause := range b.Keys {
		if !yield(cause, b.Items[cause]) {
			return
		}
	}
}

// Values are in the same order.
func (b *Groups[K, V]) Values() [][]V {
	return Map(b.Keys, func(cause K) []V { return b.Items[cause] })
}

// Map converts each item.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// FlatMap joins the lists that the items give.
func FlatMap[T, U any](items []T, listOf func(T) []U) []U {
	return slices.Concat(Map(items, listOf)...)
}

// Distinct converts each item, and drops repeats and zero values.
func Distinct[T any, U comparable](items []T, convert func(T) U) []U {
	return Unique(Map(items, convert))
}

// Every is true of an empty list.
func Every[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

// Filter leaves its input as it is.
func Filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// UniqueBy keeps the first item of each key, in order.
func UniqueBy[K comparable, V any](items []V, keyOf func(V) K) []V {
	return Map(GroupBy(items, keyOf).Values(), func(alike []V) V { return alike[0] })
}
