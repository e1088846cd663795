package world

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// captureCharacter copies a player's entity and all of its descendants, breadth first.
func (w *World) captureCharacter(p *player) tick.HeldCharacter {
	entities := []tick.Entity{w.capture(p.slot)}
	for i := 0; i < len(entities); i++ {
		for _, child := range w.Children(ecs.ID(entities[i].ID)) {
			slot, _ := w.table.Slot(child)
			entities = append(entities, w.capture(slot))
		}
	}
	return w.heldCharacter(p, entities)
}

func (w *World) heldCharacter(p *player, entities []tick.Entity) tick.HeldCharacter {
	character := tick.Character{Instance: w.instance, Now: w.Now(), Version: p.version, Entities: entities}
	return tick.HeldCharacter{Seat: p.seat, Player: p.id, Character: character}
}

// wakeCharacter brings a character into the world, and returns its root. A character that was last
// in this very world keeps its ids, so references to it and from it work again.
func (w *World) wakeCharacter(character *tick.Character) (ecs.ID, ecs.Slot) {
	entities := character.Entities
	if character.Instance != w.instance || slices.ContainsFunc(entities, w.hasUnusableID) {
		entities = w.renumber(character)
	} else {
		entities = w.game.ReplaceProvisionalIDs(entities, w.allocateID)
		w.noteReturn(entities)
	}
	slots := w.wakeAll(nil, entities)
	return ecs.ID(entities[0].ID), slots[0]
}

// hasUnusableID reports whether an entity or one of its timers has an id that is in use, or that
// this world never gave out. That can happen after an import that was edited by hand.
func (w *World) hasUnusableID(e tick.Entity) bool {
	if e.ID >= tick.FirstProvisionalID {
		return false // Such an id can be replaced without changing the others.
	}
	id := ecs.ID(e.ID)
	if id <= ecs.ResourceID || id >= w.table.NextID() || w.table.Awake(id) {
		return true
	}
	return slices.ContainsFunc(e.Timers, func(t tick.Timer) bool {
		return t.ID > w.timers.lastID || w.timers.byID[t.ID] != nil
	})
}

// renumber returns a copy of a character's entities with this world's ids and time. References to
// anything outside the character become 0.
func (w *World) renumber(character *tick.Character) []tick.Entity {
	entityIDs, timerIDs := w.allocateIDs(character.Entities)
	timeShift := w.Now() - character.Now
	translate := func(of *schema.Type, n int64) int64 {
		switch {
		case of.Kind == schema.Entity:
			return entityIDs[n]
		case of.IsTimer:
			return timerIDs[n]
		}
		return shiftTime(n, timeShift)
	}
	var entities []tick.Entity
	for _, old := range character.Entities {
		e := tick.Entity{ID: uint64(entityIDs[int64(old.ID)])}
		for _, component := range old.Components {
			e.Components = append(e.Components, w.game.Rewrite(rules.Component, component, translate))
		}
		for _, t := range old.Timers {
			t.ID = timerIDs[t.ID]
			t.Event = w.game.Rewrite(rules.Event, t.Event, translate)
			if !t.Dated {
				t.Due += timeShift
			}
			e.Timers = append(e.Timers, t)
		}
		entities = append(entities, e)
	}
	return entities
}

// allocateIDs takes a new id for each entity and each of its timers. The maps go from old id to new.
func (w *World) allocateIDs(entities []tick.Entity) (entityIDs, timerIDs map[int64]int64) {
	entityIDs = map[int64]int64{}
	timerIDs = map[int64]int64{}
	for _, e := range entities {
		entityIDs[int64(e.ID)] = int64(w.allocateID())
		for _, t := range e.Timers {
			if t.ID < 0 {
				timerIDs[t.ID] = w.timers.newEngineID(w.tick)
			} else {
				timerIDs[t.ID] = w.timers.newID()
			}
		}
	}
	return entityIDs, timerIDs
}

// allocateID takes the id for an entity that is about to be woken.
func (w *World) allocateID() uint64 {
	id := w.table.NextID()
	w.table.Resume(id + 1)
	return uint64(id)
}
