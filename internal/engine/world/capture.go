package world

import (
	"cmp"
	"encoding/binary"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// This file copies state out of a world, and puts it back.

// Header returns the part of the state that is in no entity.
func (w *World) Header() tick.Header {
	h := tick.Header{
		Instance:   w.instance,
		Tick:       w.tick,
		Now:        w.Now(),
		Paused:     w.paused,
		NextEntity: uint64(w.table.NextID()),
		LastTimer:  w.timers.lastID,
		LastPost:   w.lastPost,
		Random:     stateOf(w.random),
		Persistent: w.config.Kind.Persistent,
		Retained:   w.retained,
	}
	if w.sectors != nil {
		h.SectorSize = w.config.Kind.SectorSize
	}
	return h
}

// stateOf returns the two words with which Seed puts a generator back in its present state.
func stateOf(random *rand.PCG) [2]uint64 {
	encoded, _ := random.MarshalBinary() // It never fails.
	words := encoded[len("pcg:"):]
	return [2]uint64{binary.BigEndian.Uint64(words), binary.BigEndian.Uint64(words[8:])}
}

func (w *World) restoreHeader(h tick.Header) {
	w.instance = h.Instance
	w.tick = h.Tick
	w.paused = h.Paused
	w.timers.lastID = h.LastTimer
	w.lastPost = h.LastPost
	w.retained = h.Retained
	w.table.Resume(ecs.ID(h.NextEntity))
	w.random.Seed(h.Random[0], h.Random[1])
}

func (w *World) restore(snapshot *tick.Snapshot) {
	h := snapshot.Header
	w.restoreHeader(h)
	w.setClock(Clock{Paused: h.Paused, Since: int(h.Tick), Elapsed: int(w.toTicks(h.Now))})
	w.readAbsentNote(snapshot)
	slots := w.wakeAll(nil, snapshot.Entities)
	if w.saves != nil {
		w.saves.dirty.addLoaded(w.table, slots, tick.Place{})
	}
	w.applyRemovals(snapshot.Entities) // An import may have moved a sleeping entity into the snapshot.
	w.markDirty(ecs.ResourceSlot)      // This build of the game may have added resources.
}

// capture copies the saved components and the timers of an entity.
func (w *World) capture(slot ecs.Slot) tick.Entity {
	isSaved := func(column int) bool {
		return w.columns[column].Present().Has(slot) && !w.game.Columns[column].Has(rules.Transient)
	}
	count := 0
	for i := range w.columns {
		if isSaved(i) {
			count++
		}
	}
	id := w.table.ID(slot)
	e := tick.Entity{ID: uint64(id), Components: make([]any, 0, count), Timers: w.captureTimers(id)}
	for i, column := range w.columns {
		if isSaved(i) {
			e.Components = append(e.Components, column.Copy(slot))
		}
	}
	return e
}

func (w *World) captureTimers(e ecs.ID) (timers []tick.Timer) {
	for _, t := range w.timers.byEntity[timerOwner(e)] {
		if item := itemOf(t); item != nil && !item.Sort.isSaved() {
			continue
		}
		timers = append(timers, w.captureTimer(t))
	}
	slices.SortFunc(timers, func(a, b tick.Timer) int { return cmp.Compare(a.ID, b.ID) })
	return timers
}

func (w *World) captureTimer(t *timer) tick.Timer {
	due := t.due
	if !t.dated {
		due = w.toMillis(due)
	}
	return tick.Timer{ID: t.id, Dated: t.dated, Due: due, Event: t.value}
}

// wakeAll puts captured entities into the world, under the ids that they have. It appends their slots to slots.
func (w *World) wakeAll(slots []ecs.Slot, entities []tick.Entity) []ecs.Slot {
	for i := range entities {
		slots = append(slots, w.wake(&entities[i]))
	}
	w.noteWokenChildren(slots[len(slots)-len(entities):])
	if w.sectors != nil {
		eachTarget(entities, func(t target) { w.sectors.sleepers.setAsleep(t, false) })
	}
	return slots
}

// wake is the reverse of capture.
func (w *World) wake(e *tick.Entity) ecs.Slot {
	id := ecs.ID(e.ID)
	slot := ecs.ResourceSlot
	if id != ecs.ResourceID {
		slot = w.table.Wake(id)
	}
	for _, component := range e.Components {
		value := reflect.ValueOf(component).Elem()
		t := w.game.ColumnType(value.Type())
		if !t.Has(rules.Transient) { // An older build may have saved what is now Transient.
			w.columns[t.Column].Set(slot, value)
		}
	}
	w.wakeTimers(e)
	return slot
}

func (w *World) wakeTimers(e *tick.Entity) {
	owner := timerOwner(ecs.ID(e.ID))
	for _, t := range e.Timers {
		if _, isNote := t.Event.(*absentNote); isNote {
			continue
		}
		if !t.Dated {
			t.Due = w.toTicks(t.Due)
		}
		w.addTimer(&timer{id: t.ID, entity: owner, dated: t.Dated, due: t.Due, value: t.Event})
	}
}

// timerOwner returns the owner of the timers that are saved with an entity. The world's own timers,
// whose owner is 0, are saved with the entity that holds the resources.
func timerOwner(id ecs.ID) ecs.ID {
	if id == ecs.ResourceID {
		return 0
	}
	return id
}

// Contents returns what a save would hold of everything that is awake. Call it between two ticks.
func (w *World) Contents() (entities []tick.Entity, characters []tick.HeldCharacter) {
	for slot, id := range w.table.IDs() {
		if id != 0 && !w.roster.has(w.Root(id)) {
			entities = append(entities, w.capture(ecs.Slot(slot)))
		}
	}
	sortByID(entities)
	for p := range w.roster.all {
		if !p.spectator {
			characters = append(characters, w.captureCharacter(p))
		}
	}
	return entities, characters
}

func sortByID(entities []tick.Entity) {
	slices.SortFunc(entities, func(a, b tick.Entity) int { return cmp.Compare(a.ID, b.ID) })
}
