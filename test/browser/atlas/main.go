// Atlas is a game for the browser tests of maps. Its one map has a little of everything that is drawn.
package main

import (
	"embed"
	"log"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/tiled"
)

// Chest is filled in from the properties of an object.
type Chest struct {
	Gold   int32
	Locked bool
}

//go:embed web
var web embed.FS

func yard() (sim.Kind, error) {
	m, err := tiled.Load(web, "web/maps/yard.tmx")
	if err != nil {
		return sim.Kind{}, err
	}
	walls, err := m.Walls()
	if err != nil {
		return sim.Kind{}, err
	}
	places, err := m.Objects("chest")
	if err != nil {
		return sim.Kind{}, err
	}
	chests := make([]Chest, len(places))
	for i, place := range places {
		if err := place.Decode(&chests[i]); err != nil {
			return sim.Kind{}, err
		}
	}
	fill := func(w *sim.World) {
		for i, place := range places {
			w.Spawn(sim.Position(place.Centre()), chests[i])
		}
	}
	return sim.Kind{Name: "yard", Map: walls, SeeAll: true, Handlers: []sim.Handler{sim.OnStart(fill)}}, nil
}

func main() {
	kind, err := yard()
	if err != nil {
		log.Fatal(err)
	}
	types := []sim.Type{motion.Types(), sim.Component[Chest]("chest", sim.Replicated)}
	orrery.Main(sim.Game{Name: "atlas", Types: types, Worlds: []sim.Kind{kind}}, orrery.Options{Web: web})
}
