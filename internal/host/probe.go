package host

import "time"

// slowAtMost is the longest that a system or handler may take unreported. In a fast world the limit is half a tick.
const slowAtMost = 50 * time.Millisecond

// origin makes a reading of the clock one call instead of two.
var origin = time.Now()

// probe times game code. The world writes to it and never reads it.
type probe struct {
	name  string
	began time.Duration
}

func (r *Runner) observe(name string) {
	now := time.Since(origin)
	if took := now - r.probe.began; name == "" && took > min(r.period/2, slowAtMost) {
		r.warn("game code is slow", r.probe.name, "name", r.probe.name, "took", took.Round(100*time.Microsecond))
	}
	if name == "" && r.Meter != nil {
		r.Meter.Ran(r.probe.name, now-r.probe.began)
	}
	r.probe = probe{name, now}
}
