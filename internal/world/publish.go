package world

import (
	"github.com/orrery/orrery/internal/ecs"
	"github.com/orrery/orrery/internal/tick"
)

func (w *World) publish() tick.Out {
	moved := &w.grid.Crossed
	if w.config.Kind.SeeAll {
		moved.Clear()
	}
	w.publishViews(moved)
	moved.AddAll(w.exposure.Settle())
	for slot := range moved.All() {
		w.markStale(slot)
	}
	moved.Clear()
	w.out.Frame = w.frames.Build(w.tick, w.exposureOf)

	out := w.out
	out.Tick, out.Closed = w.tick, w.closing != nil
	w.out = tick.Out{}
	return out
}

// Reuse takes back a frame that nobody reads any more.
func (w *World) Reuse(frame *tick.Frame) { w.frames.Reuse(frame) }

func (w *World) publishViews(moved *ecs.Bitset) {
	changed := w.viewers.Settle()
	changed.AddAll(moved)
	for slot := range changed.All() {
		if p := w.roster.byEntity[w.table.ID(slot)]; p != nil {
			w.out.Views = append(w.out.Views, w.viewOf(p))
		}
	}
}

// markStale has the frame look again at who sees an entity, and so at who sees its descendants.
func (w *World) markStale(slot ecs.Slot) {
	w.frames.Stale.Add(slot)
	for _, child := range w.children.Slots(w.table.ID(slot)) {
		w.markStale(child)
	}
}
