package scheduler

import (
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
)

// slowAtMost is the longest that a system or handler may take unreported. In a fast world the limit is half a tick.
const slowAtMost = 50 * time.Millisecond

// origin makes a reading of the clock one call instead of two.
var origin = time.Now()

// probe times game code. The world writes to it and never reads it.
type probe struct {
	name  string
	began time.Duration
}

// observe ends the timing of one piece of code, if one is running, and starts that of the next.
func (r *Runner) observe(next string, call *tick.Call) {
	r.call.Store(call)
	now := time.Since(origin)
	if name, took := r.probe.name, now-r.probe.began; name != "" {
		if took > min(r.pace.period/2, slowAtMost) {
			r.warn("game code is slow", name, "name", name, "took", took.Round(100*time.Microsecond))
		}
		if r.Meter != nil {
			r.Meter.Ran(name, took)
		}
	}
	r.probe = probe{next, now}
}
