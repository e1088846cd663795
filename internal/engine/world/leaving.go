package world

import (
	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// Kick makes a player leave at the end of the tick.
func (w *World) Kick(e ecs.ID, reason string) {
	w.queueLeave(e, tick.Leave{Cause: tick.Kicked, Text: reason})
}

// queueLeave makes a player leave once the tick's events have been handled. It does nothing if the
// entity is not a player, or is already leaving.
func (w *World) queueLeave(e ecs.ID, leave tick.Leave) {
	p := w.roster.byEntity[e]
	if p == nil || p.leaving {
		return
	}
	w.table.OnRollback(func() { p.leaving = false })
	p.leaving = true
	leave.Seat = p.seat
	w.roster.departures = append(w.roster.departures, leave)
}

// leave runs OnLeave, puts the character in the next save, and takes it out of the world.
func (w *World) leave(leave tick.Leave) {
	p := w.roster.bySeat[leave.Seat]
	if p == nil {
		return
	}
	p.leaving = true
	if !p.spectator {
		w.runEach(w.handlers(rules.OnLeave, nil), subject{player: p.id}, p.entity, leave.Cause)
	}
	w.Dequeue(p.entity)
	w.clearStay(p)
	state := w.resumeState(p)
	state.Present = false
	state.Settled = !p.clientMayBeAhead
	if leave.Match != nil {
		state.Match = *leave.Match
	}
	w.saveLeaver(p, leave.To)
	w.releaseAreas(p)
	w.removePlayer(p)
	w.Destroy(p.entity)
	w.out.Left = append(w.out.Left, leave)
}

// releaseAreas lets the sectors that were kept awake for a player fall asleep.
func (w *World) releaseAreas(p *player) {
	if w.sectors != nil {
		w.sectors.moveArea(&p.ownArea, tick.Place{}, w.tick)
		w.sectors.moveArea(&p.watchedArea, tick.Place{}, w.tick)
	}
}

func (w *World) removePlayer(p *player) {
	w.roster.remove(p)
	w.grid.SetPlayer(p.slot, false)
}

// clearStay removes the components that hold only for one stay in one world.
func (w *World) clearStay(p *player) {
	for _, column := range [...]int{watchingColumn, queuedColumn, matchedColumn} {
		w.columns[column].Remove(p.slot)
	}
}
