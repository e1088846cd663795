package world

import (
	"time"

	"github.com/orrery/orrery/internal/engine/ecs"
)

// Clock is the built-in resource that gives world time. World time stands still in a pause, while
// ticks go on. The Clock changes only when a pause begins or ends, so it costs no bytes to keep
// clients up to date.
type Clock struct {
	Paused  bool
	Since   int // Since is the tick in which the last pause began or ended.
	Elapsed int // Elapsed is the world time at that tick, in ticks.
}

// Ticks returns the world time at a tick, in ticks.
func (c Clock) Ticks(tick uint64) int64 {
	if c.Paused {
		return int64(c.Elapsed)
	}
	return int64(c.Elapsed) + int64(tick) - int64(c.Since)
}

// Millis returns the world time at a tick, in milliseconds.
func (c Clock) Millis(tick uint64, tickRate int) int64 { return c.Ticks(tick) * 1000 / int64(tickRate) }

// Clock returns the world's clock.
func (w *World) Clock() Clock { return *(*Clock)(w.columns[clockColumn].At(ecs.ResourceSlot)) }

func (w *World) setClock(c Clock) { *(*Clock)(w.columns[clockColumn].Put(ecs.ResourceSlot)) = c }

// updateClock stops the clock if there is any reason to, and starts it if there is none.
func (w *World) updateClock() {
	old := w.Clock()
	paused := w.paused || w.isStalled() || w.operatorPause.stopsTick()
	if paused != old.Paused {
		w.setClock(Clock{Paused: paused, Since: int(w.tick), Elapsed: int(old.Ticks(w.tick))})
	}
}

// Tick returns the number of the tick in progress, from 1.
func (w *World) Tick() uint64 { return w.tick }

// Now returns the world time in milliseconds.
func (w *World) Now() int64 { return w.Clock().Millis(w.tick, w.config.Kind.TickRate) }

// Date returns the date that came with this tick's inbox.
func (w *World) Date() time.Time { return time.UnixMilli(w.date).UTC() }

// Paused reports whether the game has paused the world.
func (w *World) Paused() bool { return w.paused }

// SetPaused stops or starts world time, and with it the systems and the timers.
func (w *World) SetPaused(paused bool) {
	w.paused = paused
	w.updateClock()
}

// TicksIn rounds a duration up to whole ticks, and to one at least.
func (w *World) TicksIn(d time.Duration) int64 {
	rate := int64(w.config.Kind.TickRate)
	seconds, rest := int64(d/time.Second), int64(d%time.Second) // d*rate could overflow.
	return max(1, seconds*rate+(rest*rate+int64(time.Second)-1)/int64(time.Second))
}

// toMillis converts world time for a save. Saves hold milliseconds, so that a game can change its tick rate.
func (w *World) toMillis(ticks int64) int64 { return ticks * 1000 / int64(w.config.Kind.TickRate) }

// toTicks is the reverse of toMillis. It rounds up, because toMillis rounds down.
func (w *World) toTicks(millis int64) int64 {
	return (millis*int64(w.config.Kind.TickRate) + 999) / 1000
}
