package scheduler

import (
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
)

// slowCode is the longest that a system or handler may take without a warning. In a fast world the
// limit is half a tick.
const slowCode = 50 * time.Millisecond

// processStart lets the monotonic clock be read alone, which is half the cost of time.Now.
var processStart = time.Now()

// stopwatch times the system or handler that is running.
type stopwatch struct {
	name  string // It is empty outside game code.
	began time.Duration
}

// timeCode ends the timing of the code that was running, if any was, and starts that of the next.
// The world calls it around all game code, and learns nothing from it.
func (r *Runner) timeCode(next string, call *tick.Call) {
	r.call.Store(call)
	now := time.Since(processStart)
	if name := r.stopwatch.name; name != "" {
		took := now - r.stopwatch.began
		if took > slowCode || 2*took*r.pacer.rate > time.Second {
			r.warn("game code is slow", name, "name", name, "took", took.Round(100*time.Microsecond))
		}
		if r.Meter != nil {
			r.Meter.Ran(name, took)
		}
	}
	r.stopwatch = stopwatch{next, now}
}
