package world

import (
	"time"

	"github.com/orrery/orrery/internal/engine/ecs"
)

// Clock is the resource that gives world time, which stands still in a pause while ticks go on. It changes only when
// a pause begins or ends, so clients have it for nothing.
type Clock struct {
	Paused  bool
	Since   int // the tick at which the last pause began or ended
	Elapsed int // world time then, in ticks
}

// Ticks returns world time at a tick, in ticks.
func (c Clock) Ticks(tick uint64) int64 {
	if c.Paused {
		return int64(c.Elapsed)
	}
	return int64(c.Elapsed) + int64(tick) - int64(c.Since)
}

// Millis returns world time at a tick, in milliseconds.
func (c Clock) Millis(tick uint64, tickRate int) int64 { return c.Ticks(tick) * 1000 / int64(tickRate) }

// Clock returns the world's clock.
func (w *World) Clock() Clock { return *(*Clock)(w.columns[clockColumn].At(ecs.ResourceSlot)) }

// Tick returns the number of the tick in progress, from 1.
func (w *World) Tick() uint64 { return w.tick }

// Now returns world time in milliseconds.
func (w *World) Now() int64 { return w.Clock().Millis(w.tick, w.config.Kind.TickRate) }

// Date returns the date that came with this tick's inbox.
func (w *World) Date() time.Time { return time.UnixMilli(w.date).UTC() }

// Paused reports whether the game has paused the world.
func (w *World) Paused() bool { return w.paused }

func (w *World) pausedSince() uint64 { return uint64(w.Clock().Since) }

// SetPaused stops or starts world time, and with it the systems and the timers.
func (w *World) SetPaused(paused bool) {
	w.paused = paused
	w.setClock()
}

func (w *World) setClock() {
	if old, paused := w.Clock(), w.paused || w.stalled() || w.pause.stops(); old.Paused != paused {
		*(*Clock)(w.columns[clockColumn].Put(ecs.ResourceSlot)) = Clock{paused, int(w.tick), int(old.Ticks(w.tick))}
	}
}

// TicksIn rounds a duration up to whole ticks, and to one at least.
func (w *World) TicksIn(d time.Duration) int64 {
	rate := int64(w.config.Kind.TickRate)
	seconds, rest := int64(d/time.Second), int64(d%time.Second)
	return max(1, seconds*rate+(rest*rate+int64(time.Second)-1)/int64(time.Second))
}

// Saves hold world time in milliseconds, so that a game can change its tick rate. These two undo each other.

func (w *World) toMillis(ticks int64) int64 { return ticks * 1000 / int64(w.config.Kind.TickRate) }

func (w *World) toTicks(millis int64) int64 {
	return (millis*int64(w.config.Kind.TickRate) + 999) / 1000
}
