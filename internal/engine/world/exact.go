package world

import "github.com/orrery/orrery/space"

// exact is the position of a player whose client predicts, which restarts from it. Half its step is well within how
// far package space lets a body sink into a wall.
type exact struct {
	X, Y float64 `orrery:"step=0x1p-18,smooth"`
}

// keepExact comes after the sweep, while the slots of those who have left are free.
func (w *World) keepExact() {
	positions, exacts := w.columns[positionColumn], w.columns[exactColumn]
	for slot := range w.predicting.All() {
		if w.table.ID(slot) == 0 {
			w.predicting.Remove(slot)
		} else if !positions.Present().Has(slot) {
			exacts.Remove(slot)
		} else if at := *(*space.Vec)(positions.At(slot)); !exacts.Present().Has(slot) || *(*space.Vec)(exacts.At(slot)) != at {
			*(*space.Vec)(exacts.Put(slot)) = at
		}
	}
}
