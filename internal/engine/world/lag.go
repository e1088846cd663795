package world

import (
	"time"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/tick"
)

// RewindUnits is how many parts of a tick Kind.Rewind counts in.
const RewindUnits = tick.SeenUnits

// Lag returns the time from the moment that the running command's player saw to that of this tick, within the cap.
func (w *World) Lag() time.Duration {
	kind, seen, now := w.config.Kind, w.commanding.seen, w.tick*tick.SeenUnits
	if seen == 0 || seen >= now {
		return 0
	}
	units := min(now-seen, kind.Rewind(kind.MaxRewind)+1) // before it is scaled, which could overflow
	return min(time.Duration(units)*time.Second/time.Duration(kind.TickRate*tick.SeenUnits), kind.MaxRewind)
}

// Rewind returns a lag, within the cap, to the nearest 1/RewindUnits of a tick. It undoes Lag's rounding.
func (k *Kind) Rewind(lag time.Duration) uint64 {
	lag = min(max(lag, 0), k.MaxRewind)
	return uint64((lag*time.Duration(k.TickRate*tick.SeenUnits) + time.Second/2) / time.Second)
}

// RewindTicks is MaxRewind in whole ticks, rounded up.
func (k *Kind) RewindTicks() uint64 { return (k.Rewind(k.MaxRewind) + RewindUnits - 1) / RewindUnits }

// Teleports returns a number that changes whenever the entity in a slot is teleported.
func (w *World) Teleports(slot ecs.Slot) uint8 {
	if column := w.columns[teleportsColumn]; column.Present().Has(slot) {
		return (*teleports)(column.At(slot)).Count
	}
	return 0
}
