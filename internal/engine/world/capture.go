package world

import (
	"cmp"
	"encoding/binary"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// This file takes things out of a world and puts them back. Each pair of functions undoes the other.

// pcgPrefix starts what rand.PCG marshals, before its two words.
const pcgPrefix = "pcg:"

// Header returns the state that is in no entity.
func (w *World) Header() tick.Header {
	random, _ := w.random.MarshalBinary()
	random = random[len(pcgPrefix):]
	h := tick.Header{
		Instance: w.instance, Tick: w.tick, Now: w.Now(), Paused: w.paused, NextEntity: uint64(w.table.NextID()),
		LastTimer: w.timers.lastID, LastPost: w.lastPost, Random: [2]uint64{binary.BigEndian.Uint64(random), binary.BigEndian.Uint64(random[8:])},
	}
	if w.sectors != nil {
		h.SectorSize = w.config.Kind.SectorSize
	}
	h.Persistent = w.config.Kind.Persistent
	h.Retained = w.retained
	return h
}

func (w *World) restore(snapshot *tick.Snapshot) {
	h := snapshot.Header
	w.instance, w.tick, w.paused, w.timers.lastID, w.lastPost = h.Instance, h.Tick, h.Paused, h.LastTimer, h.LastPost
	w.retained = h.Retained
	w.table.Resume(ecs.ID(h.NextEntity))
	w.random.Seed(h.Random[0], h.Random[1])
	*(*Clock)(w.columns[clockColumn].Put(ecs.ResourceSlot)) = Clock{h.Paused, int(h.Tick), int(w.toTicks(h.Now))}
	w.shelveLoaded(w.wakeAll(nil, snapshot.Entities), tick.Place{})
	// An import may have woken what was meant to go.
	w.applyRemovals(snapshot.Entities)
	w.touch(ecs.ResourceSlot) // it may have resources that are new
}

// capture copies what is saved of an entity.
func (w *World) capture(slot ecs.Slot) tick.Entity {
	id, count := w.table.ID(slot), 0
	saved := func(i int) bool {
		return w.columns[i].Present().Has(slot) && w.game.Columns[i].Traits&rules.Transient == 0
	}
	for i := range w.columns {
		if saved(i) {
			count++
		}
	}
	e := tick.Entity{ID: uint64(id), Components: make([]any, 0, count)}
	for i, column := range w.columns {
		if saved(i) {
			e.Components = append(e.Components, column.Copy(slot))
		}
	}
	for _, t := range w.timers.byEntity[timerOwner(id)] {
		if item := itemOf(t); item != nil && !item.Sort.saved() {
			continue
		}
		due := t.due
		if !t.dated {
			due = w.toMillis(due)
		}
		e.Timers = append(e.Timers, tick.Timer{ID: t.id, Dated: t.dated, Due: due, Event: t.value})
	}
	slices.SortFunc(e.Timers, func(a, b tick.Timer) int { return cmp.Compare(a.ID, b.ID) })
	return e
}

// wakeAll gives entities slots under the ids that they have, and adds those to slots.
func (w *World) wakeAll(slots []ecs.Slot, entities []tick.Entity) []ecs.Slot {
	for _, e := range entities {
		id, slot := ecs.ID(e.ID), ecs.ResourceSlot
		if id != ecs.ResourceID {
			slot = w.table.Wake(id)
		}
		for _, component := range e.Components {
			value := reflect.ValueOf(component).Elem()
			if d := w.game.ColumnType(value.Type()); d.Traits&rules.Transient == 0 { // an older build may have saved it
				w.columns[d.Column].Set(slot, value)
			}
		}
		for _, t := range e.Timers {
			if !t.Dated {
				t.Due = w.toTicks(t.Due)
			}
			w.addTimer(&timer{id: t.ID, entity: timerOwner(id), dated: t.Dated, due: t.Due, value: t.Event})
		}
		if w.sectors != nil {
			eachTarget(&e, func(t target) { w.sectors.sleepers.note(t, false) })
		}
		slots = append(slots, slot)
	}
	return slots
}

// timerOwner gives the world's own timers to the entity that holds its resources.
func timerOwner(id ecs.ID) ecs.ID {
	if id == ecs.ResourceID {
		return 0
	}
	return id
}

// Contents returns what a save would hold of everything that is awake, between two ticks.
func (w *World) Contents() (entities []tick.Entity, characters []tick.HeldCharacter) {
	for slot, id := range w.table.IDs() {
		if id != 0 && w.roster.byEntity[w.Root(id)] == nil {
			entities = append(entities, w.capture(ecs.Slot(slot)))
		}
	}
	slices.SortFunc(entities, func(a, b tick.Entity) int { return cmp.Compare(a.ID, b.ID) })
	for p := range w.roster.all {
		if !p.spectator {
			characters = append(characters, w.holding(p))
		}
	}
	return entities, characters
}
