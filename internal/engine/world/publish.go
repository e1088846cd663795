package world

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/frame"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// publishWatches collects the changes to the built-in columns that the server must be told about.
type publishWatches struct {
	exposure *ecs.Watch // exposure watches the columns that decide who sees an entity.
	viewers  *ecs.Watch // viewers watches the columns that decide what a player sees.
	tickets  *ecs.Watch
	label    *ecs.Watch
}

func newPublishWatches(columns []*ecs.Column) publishWatches {
	watching := columns[watchingColumn]
	return publishWatches{
		exposure: ecs.NewLateWatch(columns[parentColumn], columns[audienceColumn], columns[publicColumn], watching),
		viewers:  ecs.NewLateWatch(columns[viewerColumn], watching),
		tickets:  ecs.NewLateWatch(columns[queuedColumn]),
		label:    ecs.NewLateWatch(columns[listingColumn]),
	}
}

// frameSources lists the columns that go into frames, in the manifest's order.
func (w *World) frameSources() (sources []frame.Source) {
	for _, t := range w.game.Columns {
		if !t.Visible() {
			continue
		}
		source := frame.Source{Column: w.columns[t.Column], Leaves: t.Leaves, OwnerOnly: t.Has(rules.OwnerOnly)}
		// The exact position has a narrow range on purpose, and beyond that clients do without it.
		if t.Column != exactColumn {
			source.Unsendable = func(slot ecs.Slot) { w.reportUnsendable(t, slot) }
		}
		sources = append(sources, source)
	}
	return sources
}

// publish completes the tick's output, and hands it over.
func (w *World) publish() tick.Out {
	crossed := &w.grid.Crossed // These slots have moved to another sector.
	if w.config.Kind.SeeAll {
		crossed.Clear()
	}
	w.followNestedAudiences()
	w.publishViews(crossed)
	w.publishFrame(crossed)
	w.publishTickets()
	w.publishLabel()
	if w.sectors != nil {
		w.out.Loads = w.sectors.takeLoads()
	}

	out := w.out
	out.Tick = w.tick
	out.Closed = w.isClosing()
	out.CanIdle = w.canIdle()
	out.NextID = max(uint64(w.table.NextID()), uint64(w.timers.lastID)+1)
	w.out = tick.Out{}
	w.wokenChildren = nil
	return out
}

// publishFrame builds the frame, and clears crossed.
func (w *World) publishFrame(crossed *ecs.Bitset) {
	if !w.changes.exposure.Unchanged() {
		for slot := range w.changes.exposure.Settle().All() {
			w.markExposureStale(slot)
		}
	}
	for slot := range crossed.All() {
		w.markPlaceStale(slot)
	}
	crossed.Clear()
	w.out.Frame = w.frames.Build(w.tick, w.exposureOf)
}

// markExposureStale makes the next frame work out again who sees an entity and its descendants.
func (w *World) markExposureStale(slot ecs.Slot) {
	w.frames.Stale.Add(slot)
	for _, child := range w.children.Slots(w.table.ID(slot)) {
		w.markExposureStale(child)
	}
}

// markPlaceStale is markExposureStale for an entity whose root has only moved to another sector. It
// leaves out the children that must be private, so an inventory is not published again.
func (w *World) markPlaceStale(slot ecs.Slot) {
	w.frames.Stale.Add(slot)
	public, audiences := w.columns[publicColumn].Present(), w.columns[audienceColumn].Present()
	for _, child := range w.children.Slots(w.table.ID(slot)) {
		if public.Has(child) || audiences.Has(child) {
			w.markPlaceStale(child)
		}
	}
}

// Reuse takes back a frame that nobody reads any more.
func (w *World) Reuse(frame *tick.Frame) { w.frames.Reuse(frame) }

// publishViews publishes the view of each player whose place or groups may have changed.
func (w *World) publishViews(crossed *ecs.Bitset) {
	watchersMayMove := !w.config.Kind.SeeAll && w.columns[watchingColumn].Len() > 0
	if w.changes.viewers.Unchanged() && crossed.Empty() && !watchersMayMove {
		return
	}
	changed := w.changes.viewers.Settle()
	changed.AddAll(crossed)
	for p := range w.watchers {
		if w.placeOf(w.viewpoint(p)) != p.publishedPlace() {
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
		w.warn("the others do not count",
			"player %d is in %d groups, and sees through only the first %d by name", p.entity, groups, maxGroups)
	}
	if w.nestedAudiences {
		view = withPersonalGroup(view)
	}
	w.out.Views = append(w.out.Views, view)
	for len(p.views) > 1 && p.views[1].since <= w.oldestSeenTick() {
		p.views = slices.Delete(p.views, 0, 1)
	}
	p.views = append(p.views, pastView{view, w.tick})
}

// canIdle reports whether the world needs no more ticks until something is sent to it.
func (w *World) canIdle() bool { return w.isAtRest() && (w.saves == nil || w.out.Save != nil) }

// isAtRest reports whether the world could go idle once it has saved.
func (w *World) isAtRest() bool {
	pausedEarlier := w.paused && uint64(w.Clock().Since) < w.tick
	nothingToRun := (w.roster.len() == 0 || pausedEarlier) && !w.operatorPause.stepping
	return nothingToRun && (w.sectors == nil || !w.sectors.isBusy())
}
