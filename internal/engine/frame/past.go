package frame

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
)

// past holds the exposures that entities had in the last few ticks and no longer have, in the order in which they ended.
type past struct {
	depth   uint64 // How many ticks before the last one can be asked for.
	ended   []period
	dropped int // How many periods have been taken from the front of ended.
}

// period is a time in which an entity had one exposure. Each points to the entity's one before.
type period struct {
	Exposure
	since    uint64 // Its first tick.
	until    uint64 // The tick after its last, once it has ended.
	previous int    // One more than the place of the period before, counting those that were dropped. It is 0 if there is none.
}

// next returns the period that an entity is in, given the one that it was in and its exposure as of the tick now.
func (p *past) next(last period, exposure Exposure, now uint64) period {
	if last.Place == exposure.Place && last.Owner == exposure.Owner && slices.Equal(last.Groups, exposure.Groups) {
		last.Exposure = exposure
		return last
	}
	last.until = now
	p.ended = append(p.ended, last)
	return period{Exposure: exposure, since: now, previous: p.dropped + len(p.ended)}
}

func (p *past) forget(now uint64) {
	for len(p.ended) > 0 && p.ended[0].until+p.depth <= now {
		p.ended = p.ended[1:]
		p.dropped++
	}
}

// ExposureAt returns who was shown an entity after a recent tick, or false if nobody was.
func (b *Builder) ExposureAt(slot ecs.Slot, at uint64) (Exposure, bool) {
	if int(slot) >= len(b.shown) || b.shown[slot].id != b.table.ID(slot) {
		return Exposure{}, false
	}
	then := &b.shown[slot].period
	for then.since > at {
		if then.previous <= b.past.dropped {
			return Exposure{}, false
		}
		then = &b.past.ended[then.previous-b.past.dropped-1]
	}
	return then.Exposure, true
}
