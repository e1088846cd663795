package rules

import (
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// Destination is where a gate leads: to another world, or if it names none, to a spot in this one.
type Destination struct {
	World sim.WorldID
	Spot  space.Vec
}

var gateTypes = sim.Component[Destination]("destination", sim.Replicated)

func spawnGate(w *sim.World, name string, spot space.Vec, to Destination) {
	w.Spawn(Fixture{Kind: Gate}, Name{name}, sim.Position(spot), to)
}

func passGate(w *sim.World, player, gate sim.Entity) error {
	to := sim.Col[Destination](w).Get(gate)
	if to.World.Kind != "" {
		return w.Travel(to.World, player)
	}
	w.Teleport(player, to.Spot)
	return nil
}

func explainFailedTravel(w *sim.World, party []sim.Entity, reason error) {
	for _, player := range party {
		sim.Send(w, player, Notice{"The gate stays shut: " + reason.Error()})
	}
}
