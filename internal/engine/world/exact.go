package world

import "github.com/orrery/orrery/space"

// exact is the built-in component that gives a predicting client its own position in high
// precision. The client restarts its prediction from there. The rounding error is much less than
// the depth to which package space lets a body sink into a wall.
type exact struct {
	X, Y float64 `orrery:"step=0x1p-18,smooth"`
}

// updateExactPositions copies each predicting player's position into their exact component. It must
// run after the sweep, while the slots of players who have left are still free.
func (w *World) updateExactPositions() {
	positions, exacts := w.Positions(), w.columns[exactColumn]
	for slot := range w.predicting.All() {
		switch {
		case w.table.ID(slot) == 0:
			w.predicting.Remove(slot)
		case !positions.Present().Has(slot):
			exacts.Remove(slot)
		default:
			at := exact(*(*space.Vec)(positions.At(slot)))
			if !exacts.Present().Has(slot) || *(*exact)(exacts.At(slot)) != at {
				*(*exact)(exacts.Put(slot)) = at
			}
		}
	}
}
