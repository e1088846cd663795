package world

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// holding copies a player's tree.
func (w *World) holding(p *player) tick.HeldCharacter {
	character := tick.Character{Instance: w.instance, Now: w.Now(), Version: p.version, Entities: []tick.Entity{w.capture(p.slot)}}
	for i := 0; i < len(character.Entities); i++ {
		for _, child := range w.Children(ecs.ID(character.Entities[i].ID)) {
			slot, _ := w.table.Slot(child)
			character.Entities = append(character.Entities, w.capture(slot))
		}
	}
	return tick.HeldCharacter{Seat: p.seat, Player: p.id, Character: character}
}

// embody brings a character in. One that was last in this very world has in effect been asleep, and keeps its ids, so
// references to and from it hold again.
func (w *World) embody(character *tick.Character) (ecs.ID, ecs.Slot) {
	entities := character.Entities
	if character.Instance != w.instance || slices.ContainsFunc(entities, w.isTaken) {
		entities = w.naturalise(character)
	} else {
		w.noteReturn(entities)
	}
	return ecs.ID(entities[0].ID), w.wakeAll(nil, entities)[0]
}

// isTaken guards against an import that was edited by hand.
func (w *World) isTaken(e tick.Entity) bool {
	id := ecs.ID(e.ID)
	return id <= ecs.ResourceID || id >= w.table.NextID() || w.table.Awake(id) ||
		slices.ContainsFunc(e.Timers, func(t tick.Timer) bool { return t.ID > w.timers.lastID || w.timers.byID[t.ID] != nil })
}

// naturalise gives a character from elsewhere this world's ids and time. What referred to things outside it becomes 0.
func (w *World) naturalise(character *tick.Character) []tick.Entity {
	ids, timerIDs, later := map[int64]int64{}, map[int64]int64{}, w.Now()-character.Now
	for _, e := range character.Entities {
		ids[int64(e.ID)] = int64(w.table.NextID())
		w.table.Resume(w.table.NextID() + 1)
		for _, t := range e.Timers {
			if t.ID < 0 {
				timerIDs[t.ID] = w.newQuarantineID()
				continue
			}
			w.timers.lastID++
			timerIDs[t.ID] = w.timers.lastID
		}
	}
	change := func(of *schema.Type, n int64) int64 {
		switch {
		case of.Kind == schema.Entity:
			return ids[n]
		case of.IsTimer:
			return timerIDs[n]
		}
		return cmp.Or(n+later, -1) // 0 would mean that it was never set
	}
	var entities []tick.Entity
	for _, old := range character.Entities {
		e := tick.Entity{ID: uint64(ids[int64(old.ID)])}
		for _, component := range old.Components {
			e.Components = append(e.Components, w.game.Rewrite(rules.Component, component, change))
		}
		for _, t := range old.Timers {
			t.ID, t.Event = timerIDs[t.ID], w.game.Rewrite(rules.Event, t.Event, change)
			if !t.Dated {
				t.Due += later
			}
			e.Timers = append(e.Timers, t)
		}
		entities = append(entities, e)
	}
	return entities
}
