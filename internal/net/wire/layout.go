package wire

import "github.com/orrery/orrery/internal/engine/tick"

// PrivateSlot is the slot of the cell that only this player sees.
const PrivateSlot = 0

const maxSlots = 16384

// Layout numbers the slots of a view that is Side sectors wide. A slot holds one cell. After
// PrivateSlot comes a layer for everyone and then one for each of the player's groups. Each layer
// has a slot for entities without a position, and Side × Side slots for sectors.
//
// Sector coordinates wrap around, so a sector keeps its slot while it stays in view, and has the
// same neighbouring slots for every client.
type Layout struct{ Side int }

// Slots counts the slots of a view with the given number of layers.
func (l Layout) Slots(layers int) int { return 1 + layers*(1+l.Side*l.Side) }

// Slot returns the slot of a place in a layer.
func (l Layout) Slot(layer int, place tick.Place) int {
	if !place.Placed {
		return l.Slots(layer)
	}
	return l.Slots(layer) + 1 + l.wrap(int(place.Y))*l.Side + l.wrap(int(place.X))
}

// Neighbour returns the slot at an offset from a sector's slot, or -1 if slot is not a sector's.
func (l Layout) Neighbour(slot int, offset tick.Sector) int {
	layerSize := 1 + l.Side*l.Side
	layer := (slot - 1) / layerSize
	index := (slot-1)%layerSize - 1
	if slot == PrivateSlot || index < 0 {
		return -1
	}
	at := tick.Sector{X: int32(index%l.Side) + offset.X, Y: int32(index/l.Side) + offset.Y}
	return l.Slot(layer, tick.Place{Sector: at, Placed: true})
}

func (l Layout) wrap(n int) int { return (n%l.Side + l.Side) % l.Side }
