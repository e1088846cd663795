package world

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// This file fits a checkpoint to a new run of its world, after a move to another node or a replay of
// its journal. The checkpoint was taken after the old run's last tick and last save. That run's seats,
// save numbers and loads mean nothing here.

// CanMove reports whether the world has had its last tick, and can go on from its checkpoint.
func (w *World) CanMove() bool { return w.isSuspending() }

// CheckArrival returns an error unless a world that has moved can go on from a checkpoint. The
// snapshot is what it would start from otherwise. That has the last word, so both must be of one tick.
func CheckArrival(kind *rules.Kind, c *tick.Checkpoint, snapshot *tick.Snapshot) error {
	if snapshot == nil || snapshot.Header != c.Header {
		return errors.New("the checkpoint is not of the world's last save")
	}
	return CheckCheckpoint(kind, c)
}

// arrive follows the restoring of a world that has moved.
func (w *World) arrive(c *tick.Checkpoint) {
	w.awaitsSeats = true
	if s := w.saves; s != nil {
		s.next = tick.Save{Number: 1}
		s.last = sentSave{}
		s.lookedAt = moment{}
		w.markDirty(ecs.ResourceSlot) // This build of the game may have added resources.
		w.saveFormerTransients(c.Transient)
	}
	if w.sectors != nil {
		w.sectors.loadAgain()
		w.openSectorsAgain()
	}
}

// saveFormerTransients has the next save write every entity, if a type that the old node's build did
// not save is now saved. The checkpoint has brought values of it that are not in the store.
func (w *World) saveFormerTransients(former []string) {
	present := w.transientNames()
	if !slices.ContainsFunc(former, func(name string) bool { return !slices.Contains(present, name) }) {
		return
	}
	for slot, id := range w.table.IDs() {
		if id != 0 {
			w.markDirty(ecs.Slot(slot))
		}
	}
}

// openSectorsAgain has OnSector run for the awake sectors on which it has failed or never run, as it
// would after a restart. This node's build may have mended it, or added it.
func (w *World) openSectorsAgain() {
	if w.handlers(rules.OnSector, nil) == nil {
		return
	}
	s := w.sectors
	for _, at := range slices.SortedFunc(maps.Keys(s.states), compareSectors) {
		state := s.states[at]
		item := w.quarantine.items[s.quarantined[at]]
		if !state.opened || state.generated && item == nil {
			continue
		}
		if item != nil {
			w.removeItem(item)
		}
		delete(s.quarantined, at)
		state.opened = false
		s.states[at] = state
		if state.wantedBy > 0 {
			ready := readySector{SectorContents: tick.SectorContents{Sector: at}}
			s.ready[state.distance] = append(s.ready[state.distance], ready)
		}
	}
}

// loadAgain asks for the sectors that were still on their way from the store, nearest first.
func (s *sectors) loadAgain() {
	clear(s.awaitedSave)
	s.postponed = nil
	loaded := map[tick.Sector]bool{}
	for _, ready := range slices.Concat(s.ready[:]...) {
		if ready.loaded {
			loaded[ready.Sector] = true
		}
	}
	for at, state := range s.states {
		if !state.awake && !loaded[at] {
			s.loads = append(s.loads, at)
		}
	}
	slices.SortFunc(s.loads, func(a, b tick.Sector) int {
		return cmp.Or(cmp.Compare(s.states[a].distance, s.states[b].distance), compareSectors(a, b))
	})
}

// reseatPlayers runs in the first tick after a move, before any game code. It gives each player
// the seat with which they join again, and leaves only the other joins in the inbox.
//
// Whoever does not join in this tick is taken out, as if the world had been restored from its save.
// If they come later, they bring their character with them.
func (w *World) reseatPlayers(in *tick.In) {
	w.awaitsSeats = false
	var others []tick.Join
	returning := map[*player]tick.Join{}
	for _, join := range in.Joins {
		if p := w.roster.byID[join.Player]; p != nil && w.isSameCharacter(p, join) {
			returning[p] = join
		} else {
			others = append(others, join)
		}
	}
	players := slices.Collect(w.roster.all)
	w.roster = roster{}
	newSeats := map[tick.Seat]tick.Seat{}
	for _, p := range players {
		if join, ok := returning[p]; ok {
			newSeats[p.seat] = join.Seat
			w.reseat(p, join)
		} else {
			w.takeOut(p)
		}
	}
	w.table.Sweep() // This frees the ids of those who were taken out, so that they can have them again.
	w.frames.Reseat(newSeats)
	w.frames.ForgetFreedSlots()
	in.Joins = others
	in.TransferFailures = slices.Concat(w.failLostTravels(newSeats), in.TransferFailures)
}

// failLostTravels returns a failure for each travel that the old run had asked for, and never heard
// of again. Only a crash leaves any. It gives the travels their parties' new seats.
func (w *World) failLostTravels(newSeats map[tick.Seat]tick.Seat) (failures []tick.TransferFailure) {
	for p := range w.roster.all {
		for i, party := range p.pendingTravels {
			var seats []tick.Seat
			for _, seat := range party {
				if newSeat, returned := newSeats[seat]; returned {
					seats = append(seats, newSeat)
				}
			}
			p.pendingTravels[i] = seats
			if seats[0] == p.seat { // One failure is for the whole party.
				failures = append(failures, tick.TransferFailure{Seats: seats, Reason: "the server was restarted"})
			}
		}
	}
	return failures
}

// isSameCharacter reports whether a join brings the character that the world already has. The store
// has the last word, so one that has since been written, or changed by a migration, is not the same.
func (w *World) isSameCharacter(p *player, join tick.Join) bool {
	if p.spectator || p.id != join.Player || !w.isResuming(join) {
		return false
	}
	if w.saves != nil && join.Character.Version != p.version {
		return false
	}
	own := w.captureCharacter(p).Character.Entities
	return slices.EqualFunc(own, join.Character.Entities, func(a, b tick.Entity) bool {
		return a.ID == b.ID && slices.Equal(w.savedValues(a), w.savedValues(b))
	})
}

// savedValues returns a text for each saved component and timer of an entity, in sorted order.
// Equal texts mean equal values.
func (w *World) savedValues(e tick.Entity) (texts []string) {
	add := func(prefix string, t *rules.Type, pointer any) {
		text := t.Schema.AppendExact([]byte(prefix+t.Name+" "), reflect.ValueOf(pointer).UnsafePointer())
		texts = append(texts, string(text))
	}
	for _, component := range e.Components {
		if t := w.game.ColumnType(reflect.TypeOf(component).Elem()); !t.Has(rules.Transient) {
			add("", t, component)
		}
	}
	for _, t := range e.Timers {
		add(fmt.Sprintln(t.ID, t.Dated, t.Due), w.game.TypeOf(rules.Event, t.Event), t.Event)
	}
	slices.Sort(texts)
	return texts
}

// reseat is addPlayer for a player whose entity is already here. Their inputs are released, since
// their client may never arrive to let go of them.
func (w *World) reseat(p *player, join tick.Join) {
	p.prev = nil
	p.next = nil
	p.seat = join.Seat
	p.account = ""
	p.split = nil
	p.connected = false
	for i := range p.views {
		p.views[i].Seat = p.seat
	}
	w.roster.add(p)
	w.roster.linkAccount(p, join.Account)
	w.releaseInputs(p)
	w.beginStay(p, join) // This changes the character, so the next save files it under its new seat.
	w.out.Entered = append(w.out.Entered, tick.SeatEntity{Seat: p.seat, Entity: uint64(p.entity)})
}

// takeOut removes the entity of a player who is no longer in the roster. It runs no handler and
// saves nothing.
func (w *World) takeOut(p *player) {
	w.releaseAreas(p)
	w.grid.SetPlayer(p.slot, false)
	w.predicting.Remove(p.slot)
	w.Destroy(p.entity)
}
