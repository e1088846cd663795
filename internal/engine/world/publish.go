package world

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/tick"
)

func (w *World) publish() tick.Out {
	moved := &w.grid.Crossed
	if w.config.Kind.SeeAll {
		moved.Clear()
	}
	w.publishViews(moved)
	if !w.exposure.Unchanged() {
		moved.AddAll(w.exposure.Settle())
	}
	for slot := range moved.All() {
		w.markStale(slot)
	}
	moved.Clear()
	w.out.Frame = w.frames.Build(w.tick, w.exposureOf)

	w.publishTickets()
	w.publishLabel()

	out := w.out
	out.Tick, out.Closed, out.CanIdle = w.tick, w.closing != nil, w.quiet()
	out.NextID = max(uint64(w.table.NextID()), uint64(w.timers.lastID)+1)
	w.out = tick.Out{}
	return out
}

// Reuse takes back a frame that nobody reads any more.
func (w *World) Reuse(frame *tick.Frame) { w.frames.Reuse(frame) }

func (w *World) publishViews(moved *ecs.Bitset) {
	if w.viewers.Unchanged() && moved.Empty() && (w.config.Kind.SeeAll || w.columns[watchingColumn].Len() == 0) {
		return
	}
	changed := w.viewers.Settle()
	changed.AddAll(moved)
	for p := range w.watchers {
		if w.placeOf(w.eye(p)) != p.lookingFrom() {
			changed.Add(p.slot)
		}
	}
	for slot := range changed.All() {
		if p := w.playerAt(slot); p != nil {
			w.publishView(p)
		}
	}
}

func (w *World) publishView(p *player) {
	view, groups := w.viewOf(p)
	if groups > maxGroups {
		w.warn("the others do not count", "player %d is in %d groups, and sees through only the first %d by name", p.entity, groups, maxGroups)
	}
	w.out.Views = append(w.out.Views, view)
	for len(p.views) > 1 && p.views[1].since <= w.oldestSeen() {
		p.views = slices.Delete(p.views, 0, 1)
	}
	p.views = append(p.views, pastView{view, w.tick})
}

// quiet reports whether the world stands still or has nobody in it, and has handed over all that it has to.
func (w *World) quiet() bool {
	return (w.roster.len() == 0 || w.paused && w.pausedSince() < w.tick) && !w.pause.stepping &&
		(w.ledger == nil || w.out.Save != nil) && (w.sectors == nil || !w.sectors.busy())
}

// markStale has the frame look again at who sees an entity, and so at who sees its descendants.
func (w *World) markStale(slot ecs.Slot) {
	w.frames.Stale.Add(slot)
	for _, child := range w.children.Slots(w.table.ID(slot)) {
		w.markStale(child)
	}
}
