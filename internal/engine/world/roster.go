package world

import (
	"errors"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/tick"
)

// player is a world's record of one player or spectator.
type player struct {
	prev, next *player // These link the roster in order of joining.

	seat      tick.Seat
	id        string
	account   string // account is the id of the account that is linked to the player, or "".
	entity    ecs.ID
	slot      ecs.Slot
	spectator bool
	connected bool
	leaving   bool

	// clientMayBeAhead says that the player was restored from a save that may not have been their
	// latest state, and that no client has connected since, which would have been told so.
	clientMayBeAhead bool
	// views holds the views that were published within the rewind window, with the latest last.
	views []pastView
	// version is the version of the character in the last save that had it.
	version int64
	// split is nil unless that save left the character in pieces.
	split *splitCharacter
	// In a Large world, these are the centres of the two squares of sectors that are kept awake for
	// the player: around their own entity, and around the one that they watch.
	ownArea, watchedArea tick.Place
	// pendingTravels lists the party of each travel of theirs that the server has not yet answered.
	pendingTravels [][]tick.Seat
}

// entityOrNone returns the player's entity, or 0 if p is nil.
func (p *player) entityOrNone() ecs.ID {
	if p == nil {
		return 0
	}
	return p.entity
}

// roster holds the players and spectators who are in a world.
type roster struct {
	first, last *player
	// queuedByLeader finds the members of a queued party. It is nil until it is needed.
	queuedByLeader *ecs.Index[ecs.ID]

	bySeat   map[tick.Seat]*player
	byID     map[string]*player // byID also has the ids of linked accounts.
	byEntity map[ecs.ID]*player

	// departures holds the leaves that wait for the tick's events to be handled.
	departures []tick.Leave
}

func (r *roster) add(p *player) {
	if r.bySeat == nil {
		r.bySeat = map[tick.Seat]*player{}
		r.byID = map[string]*player{}
		r.byEntity = map[ecs.ID]*player{}
	}
	p.prev = r.last
	if p.prev != nil {
		p.prev.next = p
	} else {
		r.first = p
	}
	r.last = p
	r.bySeat[p.seat] = p
	r.byID[p.id] = p
	r.byEntity[p.entity] = p
}

// linkAccount lets a player be found by the id of their account too. It does nothing for "".
func (r *roster) linkAccount(p *player, account string) {
	if account != "" {
		p.account = account
		r.byID[account] = p
	}
}

func (r *roster) remove(p *player) {
	if p.prev != nil {
		p.prev.next = p.next
	} else {
		r.first = p.next
	}
	if p.next != nil {
		p.next.prev = p.prev
	} else {
		r.last = p.prev
	}
	delete(r.bySeat, p.seat)
	delete(r.byID, p.id)
	delete(r.byID, p.account)
	delete(r.byEntity, p.entity)
}

func (r *roster) len() int { return len(r.bySeat) }

// has reports whether an entity is that of a player or a spectator.
func (r *roster) has(e ecs.ID) bool { return r.byEntity[e] != nil }

// all yields the players and spectators, in order of joining.
func (r *roster) all(yield func(*player) bool) {
	for p := r.first; p != nil; p = p.next {
		if !yield(p) {
			return
		}
	}
}

// party checks that entities are players who can travel or queue, and returns each of them once.
// Its errors are fit to show to the players.
func (r *roster) party(entities []ecs.ID) ([]*player, error) {
	var party []*player
	for _, e := range entities {
		p := r.byEntity[e]
		if p == nil || p.spectator || p.leaving {
			return nil, errors.New("one of the party is no longer here")
		}
		if !slices.Contains(party, p) {
			party = append(party, p)
		}
	}
	if len(party) == 0 {
		return nil, errors.New("the party is empty")
	}
	return party, nil
}

// Players returns the players' entities, in order of joining. A system is not given those on whom it
// has failed: see trials.go.
func Players[E ~uint64](w *World) []E {
	w.askedForPlayers = true
	list := &w.running.players
	if list.trial != nil {
		entities := make([]E, len(list.trial))
		for i, e := range list.trial {
			entities[i] = E(e)
		}
		return entities
	}
	return entitiesOf[E](&w.roster, func(p *player) bool {
		return !p.spectator && !slices.Contains(list.omitted, p.entity)
	})
}

// AllPlayers is Players for the engine's own use, and leaves nobody out.
func AllPlayers[E ~uint64](w *World) []E {
	return entitiesOf[E](&w.roster, func(p *player) bool { return !p.spectator })
}

// Spectators returns the spectators' entities, in order of joining.
func Spectators[E ~uint64](w *World) []E {
	return entitiesOf[E](&w.roster, func(p *player) bool { return p.spectator })
}

// Everyone returns the entities of the players and the spectators, in order of joining.
func (w *World) Everyone() []ecs.ID {
	return entitiesOf[ecs.ID](&w.roster, func(*player) bool { return true })
}

func entitiesOf[E ~uint64](r *roster, wanted func(*player) bool) []E {
	entities := make([]E, 0, r.len())
	for p := range r.all {
		if wanted(p) {
			entities = append(entities, E(p.entity))
		}
	}
	return entities
}

// Connected reports whether a player or a spectator has a client just now.
func (w *World) Connected(e ecs.ID) bool {
	p := w.roster.byEntity[e]
	return p != nil && p.connected
}

// PlayerID returns the id of the player whose entity e is, or "".
func (w *World) PlayerID(e ecs.ID) string {
	if p := w.roster.byEntity[e]; p != nil {
		return p.id
	}
	return ""
}

// PlayerEntity returns a player's entity, or 0 if they are not in this world.
func (w *World) PlayerEntity(id string) ecs.ID { return w.roster.byID[id].entityOrNone() }

// HasPlayers reports whether any player or spectator is here.
func (w *World) HasPlayers() bool { return w.roster.len() > 0 }

// PlayerIDs lists the ids of the players and spectators, in order of joining.
func (w *World) PlayerIDs() (ids []string) {
	for p := range w.roster.all {
		ids = append(ids, p.id)
	}
	return ids
}
