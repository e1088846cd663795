package motion

import (
	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// history records the bodies as they were at the end of each of the last few ticks. A change costs
// one entry in its tick's journal, and nothing is indexed by place until a query needs it.
type history struct {
	world       *world.World
	depth       uint64 // The most ticks that a query can go back.
	first, last uint64 // The range of ticks recorded so far. Both are 0 before the first.

	held     ecs.Bitset // The slots that had a placed body at the end of the last tick.
	latest   []pose     // The latest pose of each slot in held.
	journals []journal  // A ring buffer, indexed by tick.

	stale    ecs.Bitset // The slots whose entry in grid may be out of date.
	gridTick uint64     // The last tick for which grid is up to date.
	grid     grid
	areas    []area // For each slot, all that its body has covered since the oldest tick.
}

// pose is the state of a body from the tick since until its next pose.
type pose struct {
	entity sim.Entity
	shape  space.Body
	since  uint64
	// The index of the pose that this replaced, in the journal of the tick since. It is -1 for a
	// new body.
	before    int32
	teleports uint8
	wall      wallState
}

// journal holds the poses that one tick replaced.
type journal struct {
	tick  uint64
	poses []pose
}

func newHistory(w *world.World) history {
	return history{world: w, depth: w.Kind().RewindTicks()}
}

// record is called at the end of a tick, with the slots that were written to.
func (h *history) record(x *index, written *ecs.Bitset) {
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
			h.put(slot, pose{
				entity:    f.entity,
				shape:     f.shape,
				since:     h.last,
				before:    -1,
				teleports: h.world.Teleports(slot),
				wall:      f.wall,
			})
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
	} else if old.shape == p.shape && old.wall == p.wall && old.teleports == p.teleports {
		return
	} else {
		h.journals = ecs.Grown(h.journals, int(h.depth))
		j := h.journal(p.since)
		if j.tick != p.since {
			j.tick = p.since
			j.poses = j.poses[:0]
		}
		p.before = int32(len(j.poses))
		j.poses = append(j.poses, *old)
	}
	h.latest[slot] = p
	h.stale.Add(slot)
}

func (h *history) journal(at uint64) *journal { return &h.journals[at%uint64(len(h.journals))] }

// oldest returns the first tick that can still be asked for.
func (h *history) oldest() uint64 { return max(h.first, h.last-min(h.last, h.depth)) }

// previous returns the pose that p replaced, or nil if the body was new. p must be later than the
// oldest tick.
func (h *history) previous(p *pose) *pose {
	if p.before < 0 {
		return nil
	}
	return &h.journal(p.since).poses[p.before]
}

// at returns a held slot's pose at a moment between the oldest tick and the last. Between two ticks
// it returns the later pose, as a screen would show it, but with the centre interpolated unless the
// body was teleported.
func (h *history) at(slot ecs.Slot, moment uint64) (pose, bool) {
	later := (moment + rules.RewindUnits - 1) / rules.RewindUnits
	p := &h.latest[slot]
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

// search fills an empty slice with the held slots that may have been in an area since the oldest
// tick, in no order.
func (h *history) search(dst []ecs.Slot, a area) []ecs.Slot {
	if h.gridTick != h.last {
		h.gridTick = h.last
		h.updateGrid()
	}
	found := dst
	for _, slot := range h.grid.appendNear(dst, a.confined()) {
		if h.areas[slot].overlaps(a) {
			found = append(found, slot)
		}
	}
	return found
}

// updateGrid brings the grid up to date. A slot stays stale for as long as its area can still
// shrink.
func (h *history) updateGrid() {
	oldest := h.oldest()
	for slot := range h.stale.All() {
		if !h.held.Has(slot) {
			h.grid.remove(slot)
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
		h.grid.put(slot, a.confined())
	}
}
