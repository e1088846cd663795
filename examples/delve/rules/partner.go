package rules

import (
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

const (
	heel         = 30  // how near the partner keeps when there is nothing to fight
	leash        = 100 // how far it strays for a fight
	partnerSight = 110
)

// Partner is the bot that goes in with one who queued alone. It gives the same orders as a player, but leaves the
// gold to them.
type Partner struct{ Leader sim.Entity }

var partnerTypes = sim.Component[Partner]("partner", sim.Replicated)

func spawnPartner(w *sim.World, leader sim.Entity) {
	colour := (sim.Col[Hero](w).Get(leader).Colour + 4) % uint8(len(colours))
	partner := w.Spawn(Partner{leader}, Hero{colour}, Name{"Squire (bot)"})
	arrive(w, partner, w.Position(leader).Add(space.Vec{X: -20, Y: 8}))
	w.Add(partner, Delver{})
	for _, kind := range []ItemKind{Helm, Cloak, Dagger} {
		wear(w, give(w, partner, kind))
	}
	speak(w, partner, "Lead on. I have your back.")
}

// partnerInput is the system that stands in for the missing player's keys.
func (l *Level) partnerInput(w *sim.World) {
	partners := sim.Col[Partner](w)
	for e := range sim.Join(partners, sim.Col[Health](w)) {
		if !due(w, e) {
			continue
		}
		here, leader := w.Position(e), w.Position(partners.Get(e).Leader)
		goal, enough := leader, float64(heel)
		if foe := nearest[Monster](w, here, partnerSight); foe != 0 {
			fight(w, e, w.Position(foe))
			bold := sim.Col[Health](w).Get(e).HP > heroHP/3 && sim.Col[Monster](w).Get(foe).Kind != Golem
			if bold && leader.Distance(w.Position(foe)) < leash {
				goal, enough = w.Position(foe), blowOffset+blowRadius
			}
		}
		var way space.Vec
		if here.Distance(goal) > enough {
			way = l.Paths.Towards(here, goal, HeroRadius)
		}
		w.Add(e, motion.Steering(way))
	}
}

// fight attacks at half a player's rate, so that the partner helps and does not steal the show.
func fight(w *sim.World, partner sim.Entity, foe space.Vec) {
	if w.Now() < sim.Col[recovering](w).Get(partner).Until.Add(Cooldown) {
		return
	}
	o := order{Move: Bolt, Angle: w.Position(partner).Bearing(foe)}
	if w.Position(partner).Distance(foe) <= blowOffset+blowRadius {
		o.Move = Blow
	}
	_ = giveOrder(w, partner, o) // it is rested, and on its feet
}
