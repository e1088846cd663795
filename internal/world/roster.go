package world

import (
	"slices"

	"github.com/orrery/orrery/internal/ecs"
	"github.com/orrery/orrery/internal/tick"
)

type player struct {
	seat    tick.Seat
	id      string
	entity  ecs.ID
	slot    ecs.Slot
	kicked  bool
	version int64      // of their character, as last handed over
	anchor  tick.Place // the middle of the sectors that are kept awake for them
}

// roster holds the players who are in a world.
type roster struct {
	all      []*player // in order of joining
	bySeat   map[tick.Seat]*player
	byID     map[string]*player
	byEntity map[ecs.ID]*player
	kicks    []tick.Leave // to be carried out once the tick's events are handled
}

func (r *roster) add(p *player) {
	if r.bySeat == nil {
		r.bySeat, r.byID, r.byEntity = map[tick.Seat]*player{}, map[string]*player{}, map[ecs.ID]*player{}
	}
	r.all = append(r.all, p)
	r.bySeat[p.seat], r.byID[p.id], r.byEntity[p.entity] = p, p, p
}

func (r *roster) remove(p *player) {
	r.all = slices.DeleteFunc(r.all, func(other *player) bool { return other == p })
	delete(r.bySeat, p.seat)
	delete(r.byID, p.id)
	delete(r.byEntity, p.entity)
}

// Players returns the players' entities, in order of joining.
func Players[E ~uint64](w *World) []E {
	entities := make([]E, len(w.roster.all))
	for i, p := range w.roster.all {
		entities[i] = E(p.entity)
	}
	return entities
}

// PlayerID returns the id of the player whose entity e is, or "".
func (w *World) PlayerID(e ecs.ID) string {
	if p := w.roster.byEntity[e]; p != nil {
		return p.id
	}
	return ""
}

// PlayerEntity returns a player's entity, or 0 if they are not in this world.
func (w *World) PlayerEntity(id string) ecs.ID {
	if p := w.roster.byID[id]; p != nil {
		return p.entity
	}
	return 0
}

// Kick has a player leave at the end of the tick.
func (w *World) Kick(e ecs.ID, reason string) {
	if p := w.roster.byEntity[e]; p != nil && !p.kicked {
		p.kicked = true
		w.roster.kicks = append(w.roster.kicks, tick.Leave{Seat: p.seat, Cause: tick.Kicked, Text: reason})
	}
}

// Close makes this tick the last.
func (w *World) Close(reason string) {
	if w.over = true; w.closing == nil {
		w.closing = &tick.Leave{Cause: tick.Closed, Text: reason}
	}
}
