package simulation_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/orrery/orrery/sim"
)

// This file has the game's own bugs, which the engine must contain. A deed asks for each, and from then on only the
// world's state and its dice decide, so a replay fails in just the same places.

type (
	// Hex makes a system panic on its entity, until a Cure falls due.
	Hex  struct{}
	Cure struct{}
	// Jinx makes half of a character's joins or leaves fail.
	Jinx struct{ Joins, Leaves bool }
)

// The ways in which a command fails once it has done all its work.
const byError, byPanic, byMistake = "error", "panic", "mistake"

const (
	flawText = "a flaw of the simulated game"
	// stainTag and stainID mark what only code that goes on to fail makes.
	stainTag, stainID = "<item none>", -1
)

// stain does some of everything that a failure must undo. The player may be 0.
func stain(w *sim.World, player sim.Entity) {
	if player != 0 {
		for _, item := range w.Children(player) {
			w.Destroy(item)
		}
	}
	parcel := Parcel{Tag: stainTag}
	w.Spawn(Item{stainTag}, sim.Position(somewhere(w, 1)))
	if w.ID().Kind != "tent" { // It is Unsaved, and so may send no durable post.
		sim.Post(w, worldID("town/a"), parcel)
	}
	sim.Emit(w, Tossed(parcel))
	sim.After(w, 0, 0, Wrapped{Parcel: parcel})
	for _, e := range w.Players() {
		sim.Send(w, e, Receipt{stainID})
	}
}

// botch makes the handler that calls it fail.
func botch(w *sim.World, player sim.Entity, how string) error {
	stain(w, player)
	switch how {
	case byPanic:
		panic(flawText)
	case byMistake:
		sim.Col[Jinx](w).Mut(w.Spawn()).Joins = true
		return nil
	}
	return errors.New(flawText)
}

// risk botches every other call that is at risk. A failed call's draws stay used, so a retry succeeds in the end.
func risk(w *sim.World, player sim.Entity, atRisk bool) {
	if atRisk && w.Rand().IntN(2) == 0 {
		_ = botch(w, player, []string{byPanic, byMistake}[w.Rand().IntN(2)])
	}
}

func hex(w *sim.World, e sim.Entity) {
	w.Add(e, Hex{})
	sim.After(w, e, time.Duration(2+w.Rand().IntN(20))*time.Second/10, Cure{})
}

// wither is the system that panics.
func wither(w *sim.World) {
	hexes := sim.Col[Hex](w)
	for e := range sim.Join(sim.Col[sim.Position](w)) {
		if hexes.Has(e) {
			_ = botch(w, e, byPanic)
		}
	}
}

// flaw has some of the players' deeds run into one bug, for the whole of a storm.
type flaw struct {
	name  string
	spoil func(p *player, deed *Deed)
}

var flaws = []flaw{
	{"failing commands", func(_ *player, deed *Deed) {
		if rand.N(4) == 0 {
			deed.Botch = pick(byError, byPanic, byMistake)
		}
	}},
	{"brittle parcels", func(_ *player, deed *Deed) { deed.Brittle = deed.Item != "" }},
	{"wrong addresses", (*player).misaddress},
	{"hexes", func(_ *player, deed *Deed) { sometimesDo(deed, "hex", "hex a critter") }},
	{"jinxes", func(_ *player, deed *Deed) { sometimesDo(deed, "jinx joins", "jinx leaves") }},
}

// chooseFlaws leaves some seeds with none.
func (s *story) chooseFlaws() {
	for _, f := range flaws {
		if rand.N(5) < 2 {
			s.note("FLAW %s", f.name)
			s.flaws = append(s.flaws, f)
		}
	}
}

func sometimesDo(deed *Deed, verbs ...string) {
	if rand.N(15) == 0 {
		*deed = Deed{Verb: pick(verbs...)}
	}
}

// misaddress sends a parcel to nobody, or to a match that never was, is over, or may be by the time that it arrives.
func (p *player) misaddress(deed *Deed) {
	if rand.N(3) == 0 {
		return
	}
	switch deed.Verb {
	case "give":
		deed.To = "nobody"
	case "send", "relay":
		matches := []string{"ring/match:never"}
		for _, r := range p.runs.all {
			if r.id.Kind == "ring" {
				matches = append(matches, r.id.String())
			}
		}
		deed.To = pick(matches...)
	}
}

// checkStains follows the systems of every tick. Messages and the store are checked where they arrive.
func (s *story) checkStains(r *run) {
	items := sim.Col[Item](r.world)
	isStain := func(e sim.Entity) bool { return items.Get(e).Tag == stainTag }
	if slices.ContainsFunc(slices.Collect(sim.Join(items)), isStain) {
		s.fail("undo", "%s has an item that failed code made, in tick %d", r, r.world.Tick())
	}
}

// returned is told of a parcel that has come back.
func (s *story) returned(w *sim.World, player sim.Entity, why sim.Undelivered) {
	s.note("%s has a parcel back in tick %d: %+v", s.runOf(w), w.Tick(), why)
	switch {
	case why.Player == "nobody":
		s.count("return from nobody")
	case s.strangers[why.Player]:
	case why.World.Kind != "ring":
		s.fail("items", "a parcel came back from an address that exists: %+v", why)
	case player == 0:
		s.count("return to a world")
	case s.runs.latest(why.World) != nil:
		s.count("return from a match that is over")
	}
}
