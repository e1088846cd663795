// Package unfused is package fused, mended.
package unfused

// Advance is the same on every processor.
func Advance(x, speed, dt float64) float64 { return x + float64(speed*dt) }
