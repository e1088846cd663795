package main

import (
	"fmt"

	"github.com/orrery/orrery/sim"
)

// A ship is a tree. A simulator holds decks, officers and teams; a deck holds rooms; a room holds systems; and a room
// or a system holds its faults.
type (
	// Simulator is one ship.
	Simulator struct{ Name string }
	// Deck is a floor of a ship.
	Deck struct{ Name string }
	// Room is a part of a deck.
	Room struct{ Name string }
	// System is a machine that can be damaged.
	System struct{ Name string }
)

// Fault is work for one role: damage to a system, or intruders or casualties in a room. It is gone at severity 0.
type Fault struct {
	Role     Role
	Room     sim.Entity
	Severity float64 `orrery:"step=1"`
}

var faultsIn = sim.IndexBy(func(f Fault) Fault { return Fault{Role: f.Role, Room: f.Room} })

// plan has the decks, their rooms, and each room's name followed by its systems.
var plan = [][][]string{
	{{"Bridge", "Helm", "Sensors"}, {"Ready room"}, {"Signals", "Comms"}},
	{{"Sickbay"}, {"Quarters"}, {"Hydroponics", "Life support"}},
	{{"Armoury", "Torpedoes"}, {"Brig"}, {"Shield bay", "Shields"}},
	{{"Engine room", "Reactor", "Main drive"}, {"Cargo hold"}, {"Hangar", "Tractor beam"}},
}

var crew = [...][]string{
	Damage:   {"Spanner", "Rivet", "Flux", "Gasket", "Solder", "Torque"},
	Security: {"Bastion", "Picket", "Warden", "Latch", "Sentry", "Flint"},
	Medical:  {"Suture", "Tonic", "Pulse", "Splint", "Balm", "Remedy"},
}

func build(w *sim.World, name string) {
	ship := w.Spawn(Simulator{name})
	w.Add(ship, seenBy("lobby", aboard(ship)))
	for i, rooms := range plan {
		deck := w.SpawnIn(ship, Deck{fmt.Sprint("Deck ", i+1)}, seenBy(aboard(ship)))
		for _, names := range rooms {
			room := w.SpawnIn(deck, Room{names[0]}, sim.Public{})
			for _, name := range names[1:] {
				w.SpawnIn(room, System{name}, sim.Public{})
			}
		}
	}
	for role, names := range crew {
		station := Station{ship, Role(role)}
		for _, name := range names {
			w.SpawnIn(ship, Officer{Name: name, Station: station}, seenBy(station.group()))
		}
	}
}
