package world

import (
	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/warm"
)

// List adds what the next ticks are likely to touch. It is called between two, and changes nothing that they can see.
func (w *World) List(l *warm.List) {
	warm.Add(l, w)
	warm.Add(l, w.rand)
	warm.Add(l, w.random)
	warm.AddSlice(l, w.columns)
	w.table.List(l)
	for _, column := range [...]int{parentColumn, audienceColumn, publicColumn, watchingColumn} {
		w.columns[column].List(l)
	}
	for _, watch := range [...]*ecs.Watch{w.exposure, w.viewers, w.tickets, w.label} {
		watch.List(l)
	}
	w.grid.List(l)
	w.children.List(l)
	warm.AddSlice(l, w.indexes)
	for _, index := range w.indexes {
		l.Ask(index.Index)
	}
	w.frames.List(l)
	warm.Add(l, w.roster.first)
	warm.Add(l, w.roster.last)
	warm.Add(l, w.ledger)
}
