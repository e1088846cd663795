package scheduler

import (
	"sync/atomic"
	"time"
)

// frozenPeriod is how often a world that may not tick looks at its deadline again.
const frozenPeriod = 100 * time.Millisecond

// Deadline is the time from which worlds begin no tick. Each runner reads it for itself, so it holds
// even if nothing else in the process gets to run. The zero value never passes. Any goroutine may
// use it.
type Deadline struct{ at atomic.Pointer[time.Time] }

// Set moves the deadline. Worlds that it had frozen go on, and do not catch up.
func (d *Deadline) Set(at time.Time) { d.at.Store(&at) }

// passed is false for a nil deadline.
func (d *Deadline) passed(now time.Time) bool {
	if d == nil {
		return false
	}
	at := d.at.Load()
	return at != nil && !now.Before(*at)
}
