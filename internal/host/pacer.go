package host

import "time"

// maxCatchUp is how many ticks a late world runs back to back before it gives the rest up.
const maxCatchUp = 3

// pacer says when each tick is due.
type pacer struct {
	period time.Duration
	due    time.Time
}

// advance is called after each tick. It returns how long to wait for the next, and how much time was given up.
func (p *pacer) advance(now time.Time) (wait, lost time.Duration) {
	p.due = p.due.Add(p.period)
	if earliest := now.Add(-(maxCatchUp - 1) * p.period); p.due.Before(earliest) {
		lost, p.due = earliest.Sub(p.due), earliest
	}
	return max(0, p.due.Sub(now)), lost
}
