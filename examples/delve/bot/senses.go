package bot

import (
	"math"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/examples/delve/rules"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

var anywhere = math.Inf(1)

func has[T any](b *Brain, e sim.Entity) bool {
	_, ok := client.Get[T](b.view, e)
	return ok
}

func (b *Brain) at(e sim.Entity) space.Vec {
	position, _ := client.Get[sim.Position](b.view, e)
	return position.Vec()
}

func (b *Brain) distanceTo(e sim.Entity) float64 { return b.here.Distance(b.at(e)) }

// nearest returns the nearest thing on the ground within a radius whose component T is wanted, or 0.
func nearest[T any](b *Brain, radius float64, wanted func(T) bool) (found sim.Entity) {
	for e, component := range client.All[T](b.view) {
		if wanted(component) && has[sim.Position](b, e) && b.distanceTo(e) < radius {
			found, radius = e, b.distanceTo(e)
		}
	}
	return found
}

func every[T any](T) bool { return true }

func (b *Brain) untouched(kind rules.FixtureKind, radius float64) sim.Entity {
	return nearest(b, radius, func(f rules.Fixture) bool { return f == rules.Fixture{Kind: kind} })
}

// carried lists the items that the bot has, but does not wear or keep in a bag.
func (b *Brain) carried() (items []sim.Entity) {
	for e := range client.All[rules.Item](b.view) {
		if b.view.Parent(e) == b.view.Self() && !has[rules.Worn](b, e) {
			items = append(items, e)
		}
	}
	return items
}

// find returns one of the items that the bot carries, or 0.
func (b *Brain) find(kinds ...rules.ItemKind) sim.Entity {
	for _, e := range b.carried() {
		for _, kind := range kinds {
			if item, _ := client.Get[rules.Item](b.view, e); item.Kind == kind {
				return e
			}
		}
	}
	return 0
}

// walkTo takes the map's paths, or in the wilds a straight line, which slides past the trees.
func (b *Brain) walkTo(e sim.Entity) Step {
	way := b.at(e).Sub(b.here).Unit()
	switch b.view.World().Kind {
	case rules.HubKind:
		way = b.maps.Hub.Paths.Towards(b.here, b.at(e), rules.HeroRadius)
	case rules.RunKind:
		way = b.maps.Dungeon.Paths.Towards(b.here, b.at(e), rules.HeroRadius)
	}
	return Step{Steer: motion.Steering(way)}
}

// goAnd walks up to something, and there gives a command.
func (b *Brain) goAnd(e sim.Entity, command any) Step {
	if b.distanceTo(e) > rules.Reach/2 {
		return b.walkTo(e)
	}
	return Step{Command: command}
}
