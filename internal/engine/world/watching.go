package world

import "github.com/orrery/orrery/internal/engine/ecs"

// watchers yields the players and spectators who look from somebody else's place.
func (w *World) watchers(yield func(*player) bool) {
	for slot := range w.columns[watchingColumn].Present().All() {
		if p := w.roster.byEntity[w.table.ID(slot)]; p != nil && !yield(p) {
			return
		}
	}
}

// eye returns the slot whose place is the middle of a player's view.
func (w *World) eye(p *player) ecs.Slot {
	if column := w.columns[watchingColumn]; column.Present().Has(p.slot) {
		if slot, alive := w.table.Slot(w.Root(*(*ecs.ID)(column.At(p.slot)))); alive {
			return slot
		}
	}
	return p.slot
}

// aimSpectators has those who would see nothing watch the player who has been here longest.
func (w *World) aimSpectators() {
	if w.config.Kind.MaxSpectators == 0 {
		return
	}
	first := w.roster.first
	for first != nil && first.spectator {
		first = first.later
	}
	for p := range w.roster.all {
		if p.spectator && first != nil && w.eye(p) == p.slot && !w.columns[positionColumn].Present().Has(p.slot) {
			*(*ecs.ID)(w.columns[watchingColumn].Put(p.slot)) = first.entity
		}
	}
}
