// Package space is the geometry of a world.
package space

// Map is an immutable set of walls. A nil Map has none.
type Map struct{}
