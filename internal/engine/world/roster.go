package world

import (
	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/tick"
)

type player struct {
	earlier, later *player // in order of joining

	seat      tick.Seat
	id        string
	account   string // The id of the account that is linked to them, if there is one.
	entity    ecs.ID
	slot      ecs.Slot
	spectator bool
	connected bool
	leaving   bool
	untold    bool          // they came back from a save that was not their last, and have had no client since
	views     []pastView    // as published lately, the latest last
	version   int64         // of their character, as last handed over
	anchor    tick.Place    // the middle of the sectors that are kept awake for them
	gaze      tick.Place    // and for what they watch
	travels   [][]tick.Seat // the parties with which they have been sent off, until the server says no
}

// entityOrNone takes a player who may be nil.
func (p *player) entityOrNone() ecs.ID {
	if p == nil {
		return 0
	}
	return p.entity
}

// roster holds the players who are in a world.
type roster struct {
	first, last *player
	parties     *ecs.Index[ecs.ID] // the queued, by leader; nil until one is looked for
	bySeat      map[tick.Seat]*player
	byID        map[string]*player // A linked account's id is here too.
	byEntity    map[ecs.ID]*player
	departures  []tick.Leave // to be carried out once the tick's events are handled
}

func (r *roster) add(p *player) {
	if r.bySeat == nil {
		r.bySeat, r.byID, r.byEntity = map[tick.Seat]*player{}, map[string]*player{}, map[ecs.ID]*player{}
	}
	p.earlier = r.last
	*r.after(p.earlier), r.last = p, p
	r.bySeat[p.seat], r.byID[p.id], r.byEntity[p.entity] = p, p, p
}

// link lets a player be found by the id of their account too. With "" it does nothing.
func (r *roster) link(p *player, account string) {
	if account != "" {
		p.account, r.byID[account] = account, p
	}
}

func (r *roster) remove(p *player) {
	*r.after(p.earlier) = p.later
	if p.later != nil {
		p.later.earlier = p.earlier
	} else {
		r.last = p.earlier
	}
	delete(r.bySeat, p.seat)
	delete(r.byID, p.id)
	delete(r.byID, p.account)
	delete(r.byEntity, p.entity)
}

// after returns the link to whoever joined after p, or first if p is nil.
func (r *roster) after(p *player) **player {
	if p == nil {
		return &r.first
	}
	return &p.later
}

func (r *roster) len() int { return len(r.bySeat) }

// all yields everyone, in order of joining.
func (r *roster) all(yield func(*player) bool) {
	for p := r.first; p != nil && yield(p); {
		p = p.later
	}
}

// Players returns the players' entities, in order of joining.
func Players[E ~uint64](w *World) []E {
	return entitiesOf[E](w, func(p *player) bool { return !p.spectator })
}

// Spectators returns the spectators' entities, in order of joining.
func Spectators[E ~uint64](w *World) []E {
	return entitiesOf[E](w, func(p *player) bool { return p.spectator })
}

// Everyone returns the entities of the players and the spectators.
func (w *World) Everyone() []ecs.ID { return entitiesOf[ecs.ID](w, func(*player) bool { return true }) }

func entitiesOf[E ~uint64](w *World, wanted func(*player) bool) []E {
	entities := make([]E, 0, w.roster.len())
	for p := range w.roster.all {
		if wanted(p) {
			entities = append(entities, E(p.entity))
		}
	}
	return entities
}

// Connected reports whether a player or a spectator has a client just now.
func (w *World) Connected(e ecs.ID) bool {
	return w.roster.byEntity[e] != nil && w.roster.byEntity[e].connected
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
	w.depart(e, tick.Leave{Cause: tick.Kicked, Text: reason})
}

func (w *World) depart(e ecs.ID, leave tick.Leave) {
	if p := w.roster.byEntity[e]; p != nil && !p.leaving {
		w.table.OnRollback(func() { p.leaving = false })
		p.leaving, leave.Seat = true, p.seat
		w.roster.departures = append(w.roster.departures, leave)
	}
}

// Close makes this tick the last.
func (w *World) Close(reason string) {
	w.idle = false
	if !w.over {
		w.over, w.closing = true, &tick.Leave{Cause: tick.Closed, Text: reason}
	}
}

// parking reports whether this is the last tick before a restart or a move, after which the players will still be here.
func (w *World) parking() bool {
	return w.closing != nil && !w.over && (w.ledger != nil || w.handsOver)
}
