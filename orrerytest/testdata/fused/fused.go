// Package fused has the mistake that CheckUnfused looks for.
package fused

// Advance differs between processors.
func Advance(x, speed, dt float64) float64 { return x + speed*dt }

// Retreat does too.
func Retreat(x, speed, dt float32) float32 { return x - speed*dt }
