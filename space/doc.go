// Package space is the geometry of a world: vectors, angles, walls, and bodies that slide along
// them.
//
// Lengths are in pixels and angles in radians. Every result is the same, bit for bit, on every
// processor: the package uses only operations that IEEE 754 defines exactly, and wraps each product
// in a conversion so that the compiler cannot fuse it with a sum. No function panics or hangs on
// NaN or an infinity.
package space
