package scheduler

import "time"

// maxCatchUp is how many ticks a late world runs back to back before it gives the rest up.
const maxCatchUp = 3

// pacer says when each tick is due. It counts ticks from an origin, so that rounding does not add up.
type pacer struct {
	rate   time.Duration // Ticks in a second.
	origin time.Time
	ticks  time.Duration // How many ticks have been due since the origin.
	due    time.Time
}

func (p *pacer) period() time.Duration { return time.Second / p.rate }

// restart has the next tick be due at a time.
func (p *pacer) restart(due time.Time) {
	p.origin = due
	p.due = due
	p.ticks = 0
}

// advance follows each tick. It returns how long to wait for the next, and how much time was given up.
func (p *pacer) advance(now time.Time) (wait, lost time.Duration) {
	p.ticks++
	if p.ticks == p.rate { // This keeps the product below from overflowing.
		p.restart(p.origin.Add(time.Second))
	}
	p.due = p.origin.Add(p.ticks * time.Second / p.rate)
	earliest := now.Add(-(maxCatchUp - 1) * p.period())
	if p.due.Before(earliest) {
		lost = earliest.Sub(p.due)
		p.restart(earliest)
	}
	return max(0, p.due.Sub(now)), lost
}
