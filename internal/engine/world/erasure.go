package world

import (
	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// This file takes an erased player out of the quarantine. An item that is kept with an entity names
// no player, and is deleted with that entity. So only the world's own items need it.

// Erasure is the built-in event "_erasure". As a post, it has a world take a player out of its
// quarantine. Its field name is stored.
type Erasure struct{ Player string }

func (w *World) applyErasure(postID string, erasure *Erasure) {
	for _, t := range w.quarantine.oldestFirst() {
		if itemOf(t).Call.Player == erasure.Player {
			w.eraseItem(t)
		}
	}
	if postID != "" && w.saves != nil {
		w.saves.deletePost(postID, "")
	}
}

// eraseItem drops an erased player's item, unless its event is durable. Such an event may carry what
// is owed to somebody else, so it stays, without the player's id and the failure's text.
func (w *World) eraseItem(t *timer) {
	item := *itemOf(t)
	event := w.timers.find(item.Event)
	if event == nil || !w.game.TypeOf(rules.Event, event.value).Has(rules.Durable) {
		w.removeItem(t)
		return
	}
	item.Call.Player = ""
	item.Reason = tick.ErasedText
	w.deleteTimer(t)
	w.keepForever(t.id, t.entity, &item)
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
