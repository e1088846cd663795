package world

import (
	"time"

	"github.com/orrery/orrery/internal/ecs"
	"github.com/orrery/orrery/internal/tick"
)

// RewindUnits is how many parts of a tick Kind.Rewind counts in.
const RewindUnits = tick.SeenUnits

// commanding is the command whose handler is running, or zero.
type commanding struct {
	player       ecs.ID
	number, seen uint64
}

// obey runs a command's handler.
func (w *World) obey(at occasion, p *player, act tick.Act) error {
	w.commanding = commanding{p.entity, act.Number, act.Seen}
	err := w.handle(at, p.entity, act.Value)
	w.commanding = commanding{}
	return err
}

// Command returns the sender and the number of the command whose handler is running, or zeros.
func (w *World) Command() (player ecs.ID, number uint64) {
	return w.commanding.player, w.commanding.number
}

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

// Teleports returns a number that changes whenever the entity in a slot is teleported.
func (w *World) Teleports(slot ecs.Slot) uint8 {
	if column := w.columns[teleportsColumn]; column.Present().Has(slot) {
		return (*teleports)(column.At(slot)).Count
	}
	return 0
}
