package world

import (
	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/prefetch"
)

// Prefetch brings what the next tick is likely to touch into the processor's cache. It changes
// nothing but that tick's speed.
func (w *World) Prefetch() {
	if w.hot.Renew() {
		w.listHotMemory(&w.hot)
	}
	w.hot.Load()
}

// listHotMemory lists what almost every tick reads, even in a world where little happens.
func (w *World) listHotMemory(l *prefetch.List) {
	prefetch.Add(l, w)
	prefetch.Add(l, w.rand)
	prefetch.Add(l, w.random)
	prefetch.AddSlice(l, w.columns)
	w.table.List(l)
	for _, column := range [...]int{parentColumn, audienceColumn, publicColumn, watchingColumn} {
		w.columns[column].List(l)
	}
	for _, watch := range [...]*ecs.Watch{w.changes.exposure, w.changes.viewers, w.changes.tickets, w.changes.label} {
		watch.List(l)
	}
	w.grid.List(l)
	w.children.List(l)
	prefetch.AddSlice(l, w.indexes)
	for _, index := range w.indexes {
		l.Ask(index.Index)
	}
	w.frames.List(l)
	prefetch.Add(l, w.roster.first)
	prefetch.Add(l, w.roster.last)
	prefetch.Add(l, w.saves)
}
