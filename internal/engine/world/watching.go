package world

import "github.com/orrery/orrery/internal/engine/ecs"

// watchers yields the players and spectators who have a Watching component.
func (w *World) watchers(yield func(*player) bool) {
	for slot := range w.columns[watchingColumn].Present().All() {
		p := w.roster.byEntity[w.table.ID(slot)]
		if p != nil && !yield(p) {
			return
		}
	}
}

// viewpoint returns the slot at the centre of a player's view. That is the root of the entity that
// they watch, if it is alive, and otherwise their own.
func (w *World) viewpoint(p *player) ecs.Slot {
	watching := w.columns[watchingColumn]
	if watching.Present().Has(p.slot) {
		watched := *(*ecs.ID)(watching.At(p.slot))
		if slot, alive := w.table.Slot(w.Root(watched)); alive {
			return slot
		}
	}
	return p.slot
}

// aimSpectators makes each spectator who has no position and nothing to watch follow the player who
// has been here longest.
func (w *World) aimSpectators() {
	if w.config.Kind.MaxSpectators == 0 {
		return
	}
	firstPlayer := w.roster.first
	for firstPlayer != nil && firstPlayer.spectator {
		firstPlayer = firstPlayer.next
	}
	if firstPlayer == nil {
		return
	}
	for p := range w.roster.all {
		if p.spectator && w.viewpoint(p) == p.slot && !w.Positions().Present().Has(p.slot) {
			*(*ecs.ID)(w.columns[watchingColumn].Put(p.slot)) = firstPlayer.entity
		}
	}
}
