package world

import (
	"maps"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// In a Large world, a sector is asleep, loading or awake. This file decides which sectors are
// wanted, and asks for them to be loaded. sleep.go moves their entities in and out of memory.

const (
	// awakeMargin is how many sectors beyond a player's view are kept awake.
	awakeMargin = 1
	// idleSeconds is how long a sector stays awake once nobody wants it.
	idleSeconds = 5
	// strayDistance puts a sector behind every one that a player wants. It is for a sector that is
	// wanted only because an entity has been put there.
	strayDistance = rules.MaxViewRadius + awakeMargin + 1
)

// sectors follows the sectors of a Large world from asleep to loading to awake, and back.
type sectors struct {
	radius int32      // radius is how many sectors are kept awake in each direction from a player.
	saves  *saveState // saves is the world's.

	// states has every sector that is not asleep.
	states map[tick.Sector]sectorState
	// loads lists the sectors that this tick asks the store for.
	loads []tick.Sector
	// ready holds the sectors that wait to be woken, by their distance from the player who wants them.
	ready [strayDistance + 1][]readySector
	// idle lists the sectors that nobody wants any more, oldest first.
	idle []idleSector

	// A sector that has fallen asleep cannot be loaded again until its last changes are committed.
	// awaitedSave gives the number of that save, and postponed lists the loads that wait for one.
	awaitedSave map[tick.Sector]uint64
	postponed   []tick.Sector

	// quarantined gives the id of the item in quarantine, for each sector on which OnSector has failed.
	quarantined map[tick.Sector]int64
	sleepers    sleepers
	// watchers holds the slots of the players who may have a watchedArea.
	watchers ecs.Bitset
	// slotBuffer is reused for the slots of a sector that wakes or falls asleep.
	slotBuffer []ecs.Slot
}

type sectorState struct {
	wantedBy  int32  // wantedBy counts the players' areas that cover the sector.
	distance  int32  // distance is how far the nearest player was while it loaded.
	idleSince uint64 // idleSince is the tick in which wantedBy last fell to 0.
	awake     bool
	generated bool // generated says that OnSector has succeeded for it at some time.
	opened    bool // opened says that OnSector has been run for it since it woke.
}

// readySector is a sector that has been loaded and waits to be woken. If loaded is false, it is
// already awake, and waits only for OnSector.
type readySector struct {
	tick.SectorContents
	loaded bool
}

type idleSector struct {
	tick.Sector
	since uint64
}

func newSectors(kind *rules.Kind, saves *saveState, snapshot *tick.Snapshot) *sectors {
	return &sectors{
		radius:      int32(kind.ViewRadius + awakeMargin),
		saves:       saves,
		states:      map[tick.Sector]sectorState{},
		awaitedSave: map[tick.Sector]uint64{},
		quarantined: map[tick.Sector]int64{},
		sleepers:    newSleepers(snapshot),
	}
}

func (s *sectors) isAwake(at tick.Sector) bool { return s.states[at].awake }

// isBusy reports whether any sector waits for a tick to wake it, or for a save before it can be loaded.
func (s *sectors) isBusy() bool {
	for _, ready := range s.ready {
		if len(ready) > 0 {
			return true
		}
	}
	return len(s.postponed) > 0
}

// moveArea moves the centre of a square of sectors that is kept awake for a player. The zero Place
// stands for no square.
func (s *sectors) moveArea(centre *tick.Place, to tick.Place, now uint64) {
	if *centre == to {
		return
	}
	s.eachInArea(to, s.want)
	s.eachInArea(*centre, func(at tick.Sector, _ int32) { s.release(at, now) })
	*centre = to
}

// eachInArea visits the sectors around a centre ring by ring, so that the nearest are loaded first.
func (s *sectors) eachInArea(centre tick.Place, visit func(at tick.Sector, distance int32)) {
	if !centre.Placed {
		return
	}
	for ring := range s.radius + 1 {
		for dy := -ring; dy <= ring; dy++ {
			for dx := -ring; dx <= ring; dx++ {
				if max(dx, -dx, dy, -dy) == ring {
					visit(tick.Sector{X: centre.X + dx, Y: centre.Y + dy}, ring)
				}
			}
		}
	}
}

// want counts one more area that covers a sector, and starts to wake it if need be.
func (s *sectors) want(at tick.Sector, distance int32) {
	state, known := s.states[at]
	switch {
	case !known:
		state.distance = distance
		s.load(at)
	case !state.awake:
		state.distance = min(state.distance, distance)
	case !state.opened && state.wantedBy == 0:
		s.ready[distance] = append(s.ready[distance], readySector{SectorContents: tick.SectorContents{Sector: at}})
	}
	state.wantedBy++
	s.states[at] = state
}

// release is the reverse of want.
func (s *sectors) release(at tick.Sector, now uint64) {
	state := s.states[at]
	state.wantedBy--
	s.states[at] = state
	if state.wantedBy == 0 {
		s.markIdle(at, now)
	}
}

// markIdle starts the wait after which a sector falls asleep.
func (s *sectors) markIdle(at tick.Sector, now uint64) {
	state := s.states[at]
	state.idleSince = now
	s.states[at] = state
	s.idle = append(s.idle, idleSector{at, now})
}

// load asks the store for a sector, or first for the save that has its last changes.
func (s *sectors) load(at tick.Sector) {
	if s.awaitedSave[at] != 0 {
		s.postponed = append(s.postponed, at)
		s.saves.urgent = true
	} else {
		s.loads = append(s.loads, at)
	}
}

func (s *sectors) takeLoads() []tick.Sector {
	loads := s.loads
	s.loads = nil
	return loads
}

// saveCommitted goes on with the loads that waited for a save.
func (s *sectors) saveCommitted(number uint64) {
	maps.DeleteFunc(s.awaitedSave, func(_ tick.Sector, awaited uint64) bool { return awaited <= number })
	postponed := s.postponed
	s.postponed = nil
	for _, at := range postponed {
		s.load(at)
	}
}

// addLoaded queues a sector that has come from the store, to be woken.
func (s *sectors) addLoaded(contents tick.SectorContents) {
	state := s.states[contents.Sector]
	state.generated = contents.Generated
	s.states[contents.Sector] = state
	s.ready[state.distance] = append(s.ready[state.distance], readySector{contents, true})
}

// updateSectors asks for the sectors that have become wanted in this tick, and puts idle ones to sleep.
func (w *World) updateSectors() {
	s := w.sectors
	if s == nil || w.isClosing() {
		return
	}
	for slot := range w.grid.Crossed.All() {
		if p := w.roster.byEntity[w.table.ID(slot)]; p != nil {
			s.moveArea(&p.ownArea, w.grid.Place(slot), w.tick)
		}
	}
	w.updateWatchedAreas()
	// An entity that has been put in a sleeping sector is a stray. It is saved with the entities that
	// have no place. Wake its sector briefly, so that the stray can move into that sector's rows.
	for slot := range w.grid.Crossed.All() {
		place := w.grid.Place(slot)
		if _, known := s.states[place.Sector]; place.Placed && !known {
			s.want(place.Sector, strayDistance)
			s.release(place.Sector, w.tick)
		}
	}
	w.sleepSectors()
}

// updateWatchedAreas keeps the sectors awake around what players watch. Their own areas stay awake
// too, because a player must never sleep.
func (w *World) updateWatchedAreas() {
	s := w.sectors
	s.watchers.AddAll(w.columns[watchingColumn].Present())
	for slot := range s.watchers.All() {
		p := w.playerAt(slot)
		switch {
		case p == nil:
			s.watchers.Remove(slot)
		case w.viewpoint(p) == slot:
			s.watchers.Remove(slot)
			s.moveArea(&p.watchedArea, tick.Place{}, w.tick)
		default:
			s.moveArea(&p.watchedArea, w.grid.Place(w.viewpoint(p)), w.tick)
		}
	}
}

// AwakeSectors lists the sectors of a Large world that are awake, in no order.
func (w *World) AwakeSectors() (awake []tick.Sector) {
	if w.sectors == nil {
		return nil
	}
	for at, state := range w.sectors.states {
		if state.awake {
			awake = append(awake, at)
		}
	}
	return awake
}
