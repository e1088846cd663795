package world

import (
	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/tick"
)

// This file takes an erased player out of the quarantine. An item that is kept with an entity names
// no player, and is deleted with that entity. So only the world's own items need it.

// Erasure is the built-in event "_erasure". As a post, it has a world drop the quarantined items
// that name a player. Its field name is stored.
type Erasure struct{ Player string }

func (w *World) applyErasure(postID string, erasure *Erasure) {
	for _, t := range w.quarantine.oldestFirst() {
		if itemOf(t).Call.Player == erasure.Player {
			w.removeItem(t)
		}
	}
	if postID != "" && w.saves != nil {
		w.saves.deletePost(postID)
	}
}

// QuarantinedPlayers returns the players whom a saved world's own quarantined items name. The
// entities must include the one that holds the world's resources.
func QuarantinedPlayers(entities []tick.Entity) (players map[string]bool) {
	for _, e := range entities {
		if ecs.ID(e.ID) != ecs.ResourceID {
			continue
		}
		for _, t := range e.Timers {
			item, ok := t.Event.(*Quarantined)
			if !ok || item.Call.Player == "" {
				continue
			}
			if players == nil {
				players = map[string]bool{}
			}
			players[item.Call.Player] = true
		}
	}
	return players
}

// callOf returns the call that failed on an item. If the item is kept with an entity, the call's
// player is whoever holds that entity now.
func (w *World) callOf(t *timer) tick.Call {
	call := itemOf(t).Call
	if t.entity != 0 && call.Entity == 0 {
		call.Player = w.PlayerID(w.Root(t.entity))
	}
	return call
}
