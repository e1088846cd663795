package sim

import (
	"math"
	"time"

	"github.com/orrery/orrery/internal/engine/ecs"
)

// Time is a moment of world time, in milliseconds since the world began. It follows the ticks, not a clock, and
// stands still in a pause.
type Time int64

// Add returns the time d later.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// Sub returns the duration from earlier to t. A client may send any Time, so the result is capped
// at the 292 years that a Duration can hold.
func (t Time) Sub(earlier Time) time.Duration {
	const longest = Time(math.MaxInt64 / time.Millisecond)
	return time.Duration(min(max(t-earlier, -longest), longest)) * time.Millisecond
}

// Now returns the world time of this tick.
func (w *World) Now() Time { return Time(w.core().Now()) }

// Date returns the real date at which this tick began, to the millisecond, in UTC.
func (w *World) Date() time.Time { return w.core().Date() }

// Tick returns the number of this tick, from 1. Ticks go on in a pause.
func (w *World) Tick() uint64 { return w.core().Tick() }

// TickRate returns the ticks in a second.
func (w *World) TickRate() int { return w.core().Kind().TickRate }

// Delta returns the length of a tick in seconds.
func (w *World) Delta() float64 { return 1 / float64(w.TickRate()) }

// SetPaused stops or starts world time, the systems and the timers. During a pause, players can
// still join and leave, and their commands are still handled.
func (w *World) SetPaused(paused bool) { w.core().SetPaused(paused) }

// Paused reports whether the world is paused.
func (w *World) Paused() bool { return w.core().Paused() }

// Timer names a pending timer. It can be kept in a component. 0 is no timer.
type Timer int

// After sets a timer, which runs [OnTimer] with the event after d of world time. The delay is
// rounded up to whole ticks, and is at least one. The timer is cancelled if e is destroyed. With 0
// for e, it belongs to the world.
func After[T any](w *World, e Entity, d time.Duration, event T) Timer {
	return Timer(w.core().After(ecs.ID(e), d, &event))
}

// At is like [After], but for a real date. The timer fires in the first later tick that begins at
// or after that date.
func At[T any](w *World, e Entity, date time.Time, event T) Timer {
	return Timer(w.core().At(ecs.ID(e), date, &event))
}

// Cancel stops a timer, and reports whether it was pending and awake. A timer that is asleep is
// stopped when it wakes. A timer that has left with a character cannot be reached, and the call is
// reported as a mistake.
func (w *World) Cancel(timer Timer) bool { return w.core().Cancel(int64(timer)) }
