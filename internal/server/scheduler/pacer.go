package scheduler

import "time"

// maxCatchUp is how many ticks a late world runs back to back before it gives the rest up.
const maxCatchUp = 3

// phases is how many moments of each period worlds tick at. Those that share one wake the process together and send
// in one burst, which costs much less than one at a time.
const phases = 4

// pacer says when each tick is due.
type pacer struct {
	period time.Duration
	due    time.Time
}

// start has a tick be due now, and the later ones at the nearest phase.
func (p *pacer) start(now time.Time) {
	inSecond := time.Duration(now.Nanosecond())
	p.due = now.Add(inSecond.Round(p.period/phases) - inSecond)
}

// advance is called after each tick. It returns how long to wait for the next, and how much time was given up.
func (p *pacer) advance(now time.Time) (wait, lost time.Duration) {
	p.due = p.due.Add(p.period)
	if earliest := now.Add(-(maxCatchUp - 1) * p.period); p.due.Before(earliest) {
		lost, p.due = earliest.Sub(p.due), earliest
	}
	return max(0, p.due.Sub(now)), lost
}
