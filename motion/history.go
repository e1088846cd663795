package motion

import (
	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// history is what the bodies were at the ends of the last few ticks. A change costs one entry in its tick's journal,
// and nothing is filed by place until a query asks.
type history struct {
	world       *world.World
	depth       uint64 // the most ticks that a query goes back
	first, last uint64 // the ticks noted so far; 0 before any

	held     ecs.Bitset // the slots that were placed at the end of the last tick
	latest   []pose     // by slot, for those held
	journals []journal  // a ring, by tick

	stale ecs.Bitset // the slots whose area in reach may be out of date
	filed uint64     // the last tick as of which reach is right
	reach grid
	areas []area // by slot: all that the body has covered since the oldest tick
}

// pose is what a body was from one tick until its next pose.
type pose struct {
	entity    sim.Entity
	shape     space.Body
	since     uint64
	before    int32 // the pose that it replaced, in the journal of the tick since, or -1 if the body was new
	teleports uint8
	door      door
}

// journal holds the poses that one tick replaced.
type journal struct {
	tick  uint64
	poses []pose
}

func newHistory(w *world.World) history {
	return history{world: w, depth: w.Kind().RewindTicks()}
}

// note ends a tick in which some slots were written to.
func (h *history) note(x *index, written *ecs.Bitset) {
	if h.depth == 0 {
		return
	}
	h.last = h.world.Tick()
	if h.first == 0 {
		h.first = h.last
	}
	for slot := range written.Common(&h.held) {
		if !x.body.has(slot) {
			h.drop(slot)
		}
	}
	for slot := range written.Common(x.body.Present()) {
		if f := x.read(slot); f.placed {
			h.put(slot, pose{entity: f.entity, shape: f.shape, since: h.last, before: -1, teleports: h.world.Teleports(slot), door: f.door})
		} else if h.held.Has(slot) {
			h.drop(slot)
		}
	}
}

func (h *history) drop(slot ecs.Slot) {
	h.held.Remove(slot)
	h.stale.Add(slot)
}

func (h *history) put(slot ecs.Slot, p pose) {
	h.latest = ecs.Grown(h.latest, int(slot))
	if old := &h.latest[slot]; !h.held.Has(slot) || old.entity != p.entity {
		h.held.Add(slot)
	} else if old.shape == p.shape && old.door == p.door && old.teleports == p.teleports {
		return
	} else {
		h.journals = ecs.Grown(h.journals, int(h.depth))
		j := h.journal(p.since)
		if j.tick != p.since {
			j.tick, j.poses = p.since, j.poses[:0]
		}
		p.before, j.poses = int32(len(j.poses)), append(j.poses, *old)
	}
	h.latest[slot] = p
	h.stale.Add(slot)
}

func (h *history) journal(at uint64) *journal { return &h.journals[at%uint64(len(h.journals))] }

// oldest returns the first tick that can still be asked for.
func (h *history) oldest() uint64 { return max(h.first, h.last-min(h.last, h.depth)) }

// previous takes a pose that is later than the oldest tick, and returns nil if the body was new.
func (h *history) previous(p *pose) *pose {
	if p.before < 0 {
		return nil
	}
	return &h.journal(p.since).poses[p.before]
}

// at returns a held slot's pose at a moment between the oldest tick and the last. Between two ticks it is that of the
// later, as on a screen, with the centre on its way from the earlier unless it was teleported.
func (h *history) at(slot ecs.Slot, moment uint64) (pose, bool) {
	later, p := (moment+rules.RewindUnits-1)/rules.RewindUnits, &h.latest[slot]
	for p.since > later {
		p = h.previous(p)
		if p == nil {
			return pose{}, false
		}
	}
	then := *p
	if part := moment % rules.RewindUnits; part != 0 && p.since == later {
		if old := h.previous(p); old != nil && old.teleports == p.teleports {
			from := old.shape.Centre
			then.shape.Centre = from.Add(p.shape.Centre.Sub(from).Scale(float64(part) / rules.RewindUnits))
		}
	}
	return then, true
}

// search fills an empty slice with the held slots that may have been in an area since the oldest tick, in no order.
func (h *history) search(dst []ecs.Slot, a area) []ecs.Slot {
	if h.filed != h.last {
		h.filed = h.last
		h.refile()
	}
	found := dst
	for _, slot := range h.reach.appendNear(dst, a.confined()) {
		if h.areas[slot].overlaps(a) {
			found = append(found, slot)
		}
	}
	return found
}

// refile keeps a slot stale for as long as its area can still shrink.
func (h *history) refile() {
	oldest := h.oldest()
	for slot := range h.stale.All() {
		if !h.held.Has(slot) {
			h.reach.remove(slot)
			h.stale.Remove(slot)
			continue
		}
		p := &h.latest[slot]
		if p.since <= oldest {
			h.stale.Remove(slot)
		}
		a := areaOf(p.shape)
		for p.since > oldest && p.before >= 0 {
			old := h.previous(p)
			a = a.union(areaOf(old.shape))
			if old.shape.Half != p.shape.Half || old.shape.Radius != p.shape.Radius {
				a = a.union(areaAlong(p.shape, old.shape.Centre))
			}
			p = old
		}
		h.areas = ecs.Grown(h.areas, int(slot))
		h.areas[slot] = a
		h.reach.put(slot, a.confined())
	}
}
