package rules

import (
	"errors"
	"math"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

// FixtureKind is a sort of thing that stays where it is.
type FixtureKind uint8

// The fixtures. A map's object makes the one that its class names.
const (
	Door FixtureKind = iota
	Portcullis
	Chest
	Lever
	Stairs
	Gate
	Noticeboard
	Torch
	Fire
	Lamp
	Oak
	Pine
	Rock
)

var fixtureNames = []string{
	"door", "portcullis", "chest", "lever", "stairs", "gate", "noticeboard", "torch", "fire", "lamp", "oak", "pine", "rock",
}

// Fixture is a thing that cannot be carried.
type Fixture struct {
	Kind FixtureKind
	Open bool // for a lever: pulled
}

var fixtureTypes = sim.Types(sim.Enum[FixtureKind](fixtureNames...), sim.Component[Fixture]("fixture", sim.Replicated))

var fixturesByKind = sim.IndexBy(func(f Fixture) FixtureKind { return f.Kind })

func operate(w *sim.World, player, e sim.Entity) error {
	switch fixture := sim.Col[Fixture](w).Get(e); {
	case fixture.Kind == Door && fixture.Open && blocked(w, e):
		return errors.New("somebody is in the doorway")
	case fixture.Kind == Door:
		setOpen(w, e, !fixture.Open)
	case fixture.Kind == Gate:
		return passGate(w, player, e)
	case fixture.Open:
		return errors.New("that has been done")
	case fixture.Kind == Chest:
		setOpen(w, e, true)
		spillChest(w, w.Position(e))
	case fixture.Kind == Lever:
		setOpen(w, e, true)
		unlockWayOut(w)
	case fixture.Kind == Portcullis:
		return errors.New("it will not lift: there must be a lever somewhere")
	default:
		return errors.New("nothing happens")
	}
	return nil
}

// blocked reports whether a door would shut on a hero or a monster, whom nothing could then see or hit.
func blocked(w *sim.World, door sim.Entity) bool {
	at, leaf := w.Position(door), sim.Col[motion.Body](w).Get(door)
	for e := range sim.Join(sim.Col[Health](w)) {
		offset := w.Position(e).Sub(at)
		radius := sim.Col[motion.Body](w).Get(e).Radius - 1 // not one who only leans on it
		if math.Abs(offset.X)-radius < leaf.Width/2 && math.Abs(offset.Y)-radius < leaf.Height/2 {
			return true
		}
	}
	return false
}

func setOpen(w *sim.World, e sim.Entity, open bool) {
	sim.Col[Fixture](w).Mut(e).Open = open
	if walls := sim.Col[motion.Wall](w); walls.Has(e) {
		walls.Mut(e).Off = open
	}
}

// pushDoor opens a door that a hero walks into. Monsters have no such knack.
func pushDoor(w *sim.World, hit motion.WallHit) {
	fixtures := sim.Col[Fixture](w)
	if fixtures.Has(hit.Wall) && fixtures.Get(hit.Wall).Kind == Door && sim.Col[Hero](w).Has(hit.Entity) {
		setOpen(w, hit.Wall, true)
	}
}
