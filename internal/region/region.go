// Package region lets the engine read the walls of a space.Map in the form that clients are sent. As a method, that
// form would be part of what games are promised.
package region

// JSON returns all that a body within a rectangle can meet in a *space.Map, exactly, as docs/formats.md describes it.
// Package space sets it.
var JSON func(walls any, minX, minY, maxX, maxY float64) []byte
