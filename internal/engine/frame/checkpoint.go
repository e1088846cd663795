package frame

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/tick"
)

// Of all that a builder remembers, only who was shown what can change a later tick. So that is all
// that a checkpoint has. The first frame of a restored builder holds everything, as a new one's does.

// Checkpoint returns the histories of the entities whose exposure has changed within the rewind window.
func (b *Builder) Checkpoint(now uint64) (histories []tick.ExposureHistory) {
	for slot := range b.published {
		latest := &b.published[slot]
		if latest.id == 0 || !b.past.isRecent(latest.since, now) {
			continue
		}
		if periods := b.past.leadingTo(&latest.period, now); len(periods) > 0 {
			histories = append(histories, tick.ExposureHistory{Slot: uint32(slot), Periods: periods})
		}
	}
	return histories
}

// isRecent reports whether a later tick can ask about the time before the tick since.
func (p *past) isRecent(since, now uint64) bool { return since+p.depth > now }

// leadingTo returns an entity's periods within the rewind window, oldest first. They start with the
// first in which anyone was shown it.
func (p *past) leadingTo(latest *period, now uint64) (periods []tick.ExposurePeriod) {
	for at := latest; ; at = &p.ended[at.previous-p.dropped-1] {
		kept := tick.ExposurePeriod{PastView: tick.PastView{Place: at.Place, Groups: at.Groups}, Owner: at.Owner}
		if p.isRecent(at.since, now) {
			kept.Since = at.since
		}
		periods = append(periods, kept)
		if kept.Since == 0 || at.previous <= p.dropped {
			break
		}
	}
	slices.Reverse(periods)
	for len(periods) > 0 && len(periods[0].Groups) == 0 && periods[0].Owner == 0 {
		periods = periods[1:]
	}
	return periods
}

// Restore gives a new builder the histories that Checkpoint returned. Its table must have been restored.
func (b *Builder) Restore(histories []tick.ExposureHistory, now uint64, exposureOf func(ecs.Slot) Exposure) {
	b.Reuse(b.Build(now, exposureOf)) // This finds the exposures that have not changed lately.
	for slot := range b.published {
		b.published[slot].since = 0
		if b.published[slot].id != 0 {
			b.Stale.Add(ecs.Slot(slot))
		}
	}
	for _, history := range histories {
		slot := ecs.Slot(history.Slot)
		b.published = ecs.Grown(b.published, int(slot))
		b.published[slot] = publication{id: b.table.ID(slot), period: b.past.restore(history.Periods)}
		b.Stale.Add(slot)
	}
	b.restored = true
}

// restore is the reverse of leadingTo.
func (p *past) restore(periods []tick.ExposurePeriod) (latest period) {
	for i, kept := range periods {
		exposure := Exposure{Place: kept.Place, Groups: kept.Groups, Owner: kept.Owner}
		if i == 0 {
			latest = period{Exposure: exposure, since: kept.Since}
		} else {
			latest = p.next(latest, exposure, kept.Since)
		}
	}
	return latest
}

// dropWithdrawals is for the first frame after Restore, whose reader has no records to withdraw.
func dropWithdrawals(f *tick.Frame) {
	f.Changes = slices.DeleteFunc(f.Changes, func(change tick.Change) bool { return change.Withdraws() })
}

// Reseat renumbers the owners in what a restored builder remembers. An owner that the map lacks is
// forgotten. It must be called before the first frame.
func (b *Builder) Reseat(newSeats map[tick.Seat]tick.Seat) {
	for i := range b.published {
		b.published[i].Owner = newSeats[b.published[i].Owner]
	}
	for i := range b.past.ended {
		b.past.ended[i].Owner = newSeats[b.past.ended[i].Owner]
	}
}

// ForgetFreedSlots lets the slots that were freed since Restore be used again before the first frame.
// Otherwise a new entity's track would start from the values of the slot's last entity.
func (b *Builder) ForgetFreedSlots() {
	for i := range b.shadows {
		s := &b.shadows[i]
		for _, slot := range slices.Collect(s.held.All()) {
			if b.table.ID(slot) == 0 && slot != ecs.ResourceSlot {
				s.end(slot)
				s.moving.Remove(slot)
				b.note(i, int(slot/ecs.PageSize), outcome{toggled: 1 << (slot % ecs.PageSize)})
			}
		}
	}
}
