package frame

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
)

// past holds the exposures that ended in the last few ticks, in the order in which they ended.
type past struct {
	depth   uint64 // How many ticks before the last one can be asked for.
	ended   []period
	dropped int // How many periods have been taken from the front of ended.
}

// period is a span of ticks in which an entity had one exposure. Each period links to the entity's
// previous one.
type period struct {
	Exposure
	since uint64 // Its first tick.
	until uint64 // The tick after its last, once it has ended.
	// One more than the index of the previous period, counting those that were dropped, or 0 if
	// there is none.
	previous int
}

// next returns the period that an entity is in at the tick now, given its last period and its
// current exposure.
func (p *past) next(last period, exposure Exposure, now uint64) period {
	if last.Place == exposure.Place && last.Owner == exposure.Owner &&
		slices.Equal(last.Groups, exposure.Groups) {
		last.Exposure = exposure
		return last
	}
	last.until = now
	p.ended = append(p.ended, last)
	return period{Exposure: exposure, since: now, previous: p.dropped + len(p.ended)}
}

// forget drops the periods that ended too long ago to be asked for.
func (p *past) forget(now uint64) {
	for len(p.ended) > 0 && p.ended[0].until+p.depth <= now {
		p.ended = p.ended[1:]
		p.dropped++
	}
}

// ExposureAt returns who was shown an entity after a recent tick, or false if nobody was.
func (b *Builder) ExposureAt(slot ecs.Slot, at uint64) (Exposure, bool) {
	if int(slot) >= len(b.published) || b.published[slot].id != b.table.ID(slot) {
		return Exposure{}, false
	}
	then := &b.published[slot].period
	for then.since > at {
		if then.previous <= b.past.dropped {
			return Exposure{}, false
		}
		then = &b.past.ended[then.previous-b.past.dropped-1]
	}
	return then.Exposure, true
}
