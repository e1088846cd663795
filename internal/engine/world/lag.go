package world

import (
	"time"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/tick"
)

// Lag returns the time from the moment that the running command's player saw to that of this tick, within the cap.
func (w *World) Lag() time.Duration {
	kind, seen, now := w.config.Kind, w.commanding.seen, w.tick*tick.SeenUnits
	if seen == 0 || seen >= now {
		return 0
	}
	units := min(now-seen, kind.Rewind(kind.MaxRewind)+1) // before it is scaled, which could overflow
	return min(time.Duration(units)*time.Second/time.Duration(kind.TickRate*tick.SeenUnits), kind.MaxRewind)
}

// Teleports returns a number that changes whenever the entity in a slot is teleported.
func (w *World) Teleports(slot ecs.Slot) uint8 {
	if column := w.columns[teleportsColumn]; column.Present().Has(slot) {
		return (*teleports)(column.At(slot)).Count
	}
	return 0
}
