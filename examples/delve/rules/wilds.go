package rules

import (
	"math"
	"slices"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

const (
	sectorSize = 128
	wildsSize  = 256 * sectorSize // six minutes' walk
)

// The two maps of the wilds.
var (
	Greenwood = sim.WorldID{Kind: WildsKind, Key: "greenwood"}
	Frostmere = sim.WorldID{Kind: WildsKind, Key: "frostmere"}
)

// Each has a camp, where travellers arrive, and far from it a ruin.
var (
	camp = space.Vec{X: wildsSize / 2, Y: wildsSize / 2}
	ruin = space.Vec{X: wildsSize - 2000, Y: 2000}
)

// wilds is Large: a sector is made when somebody first comes near, and sleeps in the store when nobody is.
func wilds() sim.Kind {
	edge, err := space.NewMap(space.Polyline(
		space.Vec{}, space.Vec{X: wildsSize}, space.Vec{X: wildsSize, Y: wildsSize}, space.Vec{Y: wildsSize}, space.Vec{},
	))
	if err != nil {
		panic(err)
	}
	return sim.Kind{
		Name: WildsKind, TickRate: 30, Persistent: true, Large: true, SectorSize: sectorSize, Map: edge,
		Systems: []sim.System{playerInput, monsterAI, motion.Steer, motion.Move, collision, damage, destruction, spawning},
		Handlers: slices.Concat(everywhere, inDanger, []sim.Handler{
			sim.OnStart(raiseGates),
			sim.OnStart(raiseRuin),
			sim.OnSector(grow),
			sim.OnJoin(func(w *sim.World, player sim.Entity) { arrive(w, player, camp) }),
			sim.OnEvent(vacate),
			sim.OnEvent(wakeAtCamp),
		}),
	}
}

func raiseGates(w *sim.World) {
	other, name := Frostmere, "To Frostmere"
	if w.ID() == Frostmere {
		other, name = Greenwood, "To Greenwood"
	}
	w.Spawn(Fixture{Kind: Fire}, sim.Position(camp.Add(space.Vec{Y: 26})))
	spawnGate(w, "To town", camp.Add(space.Vec{X: -72, Y: -20}), Destination{World: sim.WorldID{Kind: HubKind}})
	spawnGate(w, "To the far ruin", camp.Add(space.Vec{Y: -56}), Destination{Spot: ruin})
	spawnGate(w, name, camp.Add(space.Vec{X: 72, Y: -20}), Destination{World: other})
	spawnGate(w, "To camp", ruin.Add(space.Vec{Y: -40}), Destination{Spot: camp})
}

// raiseRuin makes a ring of stones, with treasure in it for whoever gets there first.
func raiseRuin(w *sim.World) {
	for stone := range 12 {
		spot := ruin.Add(space.Heading(float64(stone) * math.Pi / 6).Scale(90))
		w.Spawn(Fixture{Kind: Rock}, sim.Position(spot), motion.Round(5), motion.Wall{})
	}
	for _, x := range []float64{-50, 50} {
		w.Spawn(Fixture{Kind: Chest}, sim.Position(ruin.Add(space.Vec{X: x})))
	}
	spawnMonster(w, Golem, ruin.Add(space.Vec{Y: monsterSight + 20}))
}

func wakeAtCamp(w *sim.World, f fell) {
	arrive(w, f.Hero, camp)
	sim.Send(w, f.Hero, Notice{"You wake by the campfire."})
}
