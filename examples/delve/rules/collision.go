package rules

import (
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// collision is the system that finds what this tick's blows and shots hit.
func collision(w *sim.World) {
	attacks := sim.Col[attack](w)
	for attacker := range sim.Join(attacks) {
		if a := attacks.Get(attacker); a.Order.Move == Blow {
			landBlow(w, attacker, a)
		}
	}
	landShots(w)
}

// landBlow judges a blow against the monsters where the player saw them, not where they have got to since.
func landBlow(w *sim.World, attacker sim.Entity, a attack) {
	byHero, radius := sim.Col[Hero](w).Has(attacker), float64(clawRadius)
	if byHero {
		radius = blowRadius
	}
	from, past := w.Position(attacker), motion.Ago(w, a.Order.Lag)
	for _, victim := range past.Overlapping(from.Add(space.Heading(a.Order.Angle).Scale(blowOffset)), radius) {
		if there, _ := past.Position(victim); isFoe(w, byHero, victim) && motion.LineOfSight(w, from, there) {
			wound(w, victim, attacker, a.Damage)
			stagger(w, victim, a.Order.Angle)
		}
	}
}

// isFoe reports whether e is in the fight, on the other side from heroes or from monsters.
func isFoe(w *sim.World, ofHeroes bool, e sim.Entity) bool {
	return sim.Col[Health](w).Has(e) && sim.Col[Hero](w).Has(e) != ofHeroes
}

// landShots judges each shot against the past that its player sees, for the whole of its flight.
func landShots(w *sim.World) {
	flights, shots := sim.Col[flight](w), sim.Col[Shot](w)
	for shot := range sim.Join(flights) {
		f, now := flights.Get(shot), w.Position(shot)
		if !motion.LineOfSight(w, f.Last, now) {
			w.Destroy(shot)
			continue
		}
		flights.Mut(shot).Last = now
		for _, victim := range motion.Ago(w, f.Lag).Overlapping(now, shotRadius) {
			if isFoe(w, shots.Get(shot).Friendly, victim) {
				wound(w, victim, f.Shooter, f.Damage)
				w.Destroy(shot)
				break
			}
		}
	}
}
