package world

import (
	"maps"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

const (
	// ahead is how many sectors beyond a player's view are kept awake.
	ahead = 1
	// idleSeconds is how long a sector stays awake with nobody near.
	idleSeconds = 5
	// farthest is the rank of a sector that is wanted only because something was put there.
	farthest = rules.MaxViewRadius + ahead + 1
)

// sectors follows the sectors of a Large world from asleep, to loading, to awake and back.
type sectors struct {
	known map[tick.Sector]sectorState // all but those asleep
	ready [farthest + 1][]readySector // by distance from the player who wanted them
	idle  []idleSector                // oldest first

	// A sector that has fallen asleep cannot be loaded again before the store has caught up with it.
	unsettled map[tick.Sector]uint64 // the save after which it can
	postponed []tick.Sector

	failed   map[tick.Sector]int64 // the item in quarantine, for those on which OnSector has failed
	sleepers sleepers
	gazing   ecs.Bitset // the players who may have a gaze
	woken    []ecs.Slot
}

type sectorState struct {
	near      int32 // players
	rank      int32
	idleSince uint64
	awake     bool
	made      bool // OnSector has run for it, ever
	open      bool // and since it woke
}

// readySector is one to wake with the contents that were loaded, or else just to open.
type readySector struct {
	tick.SectorContents
	loaded bool
}

type idleSector struct {
	tick.Sector
	since uint64
}

func newSectors(snapshot *tick.Snapshot) *sectors {
	return &sectors{
		known: map[tick.Sector]sectorState{}, unsettled: map[tick.Sector]uint64{}, failed: map[tick.Sector]int64{},
		sleepers: newSleepers(snapshot),
	}
}

func (s *sectors) awake(at tick.Sector) bool { return s.known[at].awake }

// tendSectors asks for the sectors that have come to be wanted in this tick, and puts idle ones to sleep.
func (w *World) tendSectors() {
	if w.sectors == nil || w.closing != nil {
		return
	}
	for slot := range w.grid.Crossed.All() {
		if p := w.roster.byEntity[w.table.ID(slot)]; p != nil {
			w.anchor(&p.anchor, w.grid.Place(slot))
		}
	}
	w.followGazes()
	// A stray is saved with what has no place, until its sector is awake and can take it.
	for slot := range w.grid.Crossed.All() {
		place := w.grid.Place(slot)
		if _, known := w.sectors.known[place.Sector]; place.Placed && !known {
			w.approach(place.Sector, farthest)
			w.abandon(place.Sector)
		}
	}
	w.sleepSectors()
}

// followGazes keeps awake what players watch. Their own places stay awake too, since a player must never sleep.
func (w *World) followGazes() {
	gazing := &w.sectors.gazing
	gazing.AddAll(w.columns[watchingColumn].Present())
	for slot := range gazing.All() {
		if p := w.playerAt(slot); p != nil && w.eye(p) != slot {
			w.anchor(&p.gaze, w.grid.Place(w.eye(p)))
		} else {
			gazing.Remove(slot)
			if p != nil {
				w.anchor(&p.gaze, tick.Place{})
			}
		}
	}
}

// anchor moves a square of sectors that is kept awake for a player. The new ones are asked for nearest first.
func (w *World) anchor(anchor *tick.Place, to tick.Place) {
	if w.sectors == nil || *anchor == to {
		return
	}
	w.around(to, w.approach)
	w.around(*anchor, func(at tick.Sector, _ int32) { w.abandon(at) })
	*anchor = to
}

func (w *World) around(centre tick.Place, visit func(at tick.Sector, distance int32)) {
	for ring := int32(0); centre.Placed && ring <= int32(w.config.Kind.ViewRadius+ahead); ring++ {
		for dy := -ring; dy <= ring; dy++ {
			for dx := -ring; dx <= ring; dx++ {
				if max(dx, -dx, dy, -dy) == ring {
					visit(tick.Sector{X: centre.X + dx, Y: centre.Y + dy}, ring)
				}
			}
		}
	}
}

func (w *World) approach(at tick.Sector, distance int32) {
	s := w.sectors
	state, known := s.known[at]
	switch {
	case !known:
		state.rank = distance
		w.load(at)
	case !state.awake:
		state.rank = min(state.rank, distance)
	case !state.open && state.near == 0:
		s.ready[distance] = append(s.ready[distance], readySector{SectorContents: tick.SectorContents{Sector: at}})
	}
	state.near++
	s.known[at] = state
}

func (w *World) abandon(at tick.Sector) {
	s := w.sectors
	state := s.known[at]
	state.near--
	if state.near == 0 {
		state.idleSince = w.tick
		s.idle = append(s.idle, idleSector{at, w.tick})
	}
	s.known[at] = state
}

func (w *World) load(at tick.Sector) {
	if s := w.sectors; s.unsettled[at] != 0 {
		s.postponed, w.ledger.urgent = append(s.postponed, at), true
	} else {
		w.out.Loads = append(w.out.Loads, at)
	}
}

func (w *World) sectorsSaved(number uint64) {
	if s := w.sectors; s != nil {
		maps.DeleteFunc(s.unsettled, func(_ tick.Sector, after uint64) bool { return after <= number })
		postponed := s.postponed
		s.postponed = nil
		for _, at := range postponed {
			w.load(at)
		}
	}
}

// busy reports whether sectors wait for a tick to wake them, or for a save before they can be loaded.
func (s *sectors) busy() bool {
	for _, ready := range s.ready {
		if len(ready) > 0 {
			return true
		}
	}
	return len(s.postponed) > 0
}

// AwakeSectors lists the sectors of a Large world that are awake, in no order.
func (w *World) AwakeSectors() (awake []tick.Sector) {
	if w.sectors == nil {
		return nil
	}
	for at, state := range w.sectors.known {
		if state.awake {
			awake = append(awake, at)
		}
	}
	return awake
}
