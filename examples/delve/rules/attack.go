package rules

import (
	"errors"
	"time"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

const (
	// Cooldown is the time from one of a hero's attacks to the next. web/combat.ts keeps to it too.
	Cooldown = 350 * time.Millisecond
	// jitter is how early an attack may come, since the network bunches them. It does not raise the rate.
	jitter = 150 * time.Millisecond

	blowOffset, blowRadius = 11, 14 // a hero's blow is a disc in front of them
	blowDamage, boltDamage = 14, 9
)

// Strike is the command for a melee blow.
type Strike struct {
	Angle float64 `orrery:"min=-4,max=4"`
}

// Shoot is the command for a bolt.
type Shoot struct {
	Angle float64 `orrery:"min=-4,max=4"`
}

// Move is a part of a fight.
type Move uint8

// A monster gives warning with a WindUp. A Volley is a ring of shots.
const (
	WindUp Move = iota
	Blow
	Bolt
	Volley
)

// Pose is somebody's latest move, for clients to animate.
type Pose struct {
	Move  Move
	Angle float64 `orrery:"step=0.01"`
	At    sim.Time
}

// order is an attack that a hero wants to make. playerInput takes it up in the same tick.
type order struct {
	Move   Move
	Angle  float64
	Lag    time.Duration // how old the scene was that the player aimed at
	Origin sim.Origin    // ties a shot to the one that their client has already drawn
}

// attack is an order that is being carried out, by a hero or a monster. It lasts until the tick's spawning.
type attack struct {
	Order  order
	Damage int
}

// recovering is on a hero who has attacked.
type recovering struct{ Until sim.Time }

var attackTypes = sim.Types(
	sim.Enum[Move]("windUp", "blow", "bolt", "volley"),
	sim.Command[Strike]("strike"),
	sim.Command[Shoot]("shoot"),
	sim.Component[Pose]("pose", sim.Replicated, sim.Transient),
	sim.Component[order]("order", sim.Transient),
	sim.Component[attack]("attack", sim.Transient),
	sim.Component[recovering]("recovering", sim.Transient),
)

func strike(w *sim.World, player sim.Entity, s Strike) error {
	return giveOrder(w, player, order{Move: Blow, Angle: s.Angle, Lag: w.Lag()})
}

func shoot(w *sim.World, player sim.Entity, s Shoot) error {
	return giveOrder(w, player, order{Move: Bolt, Angle: s.Angle, Lag: w.Lag(), Origin: w.Origin()})
}

func giveOrder(w *sim.World, hero sim.Entity, o order) error {
	ready := sim.Col[recovering](w).Get(hero).Until
	switch err := able(w, hero); {
	case err != nil:
		return err
	case ready.Sub(w.Now()) > jitter:
		return errors.New("not so fast")
	}
	w.Add(hero, o, recovering{Until: max(ready, w.Now()).Add(Cooldown)})
	return nil
}

// playerInput is the system that turns heroes' orders into attacks, as hard as their gear makes them.
func playerInput(w *sim.World) {
	orders := sim.Col[order](w)
	for hero := range sim.Join(orders) {
		o := orders.Get(hero)
		power, _ := bonuses(w, hero)
		damage := blowDamage + power
		if o.Move == Bolt {
			damage = boltDamage + power/2
		}
		begin(w, hero, attack{o, damage})
		orders.Remove(hero)
	}
}

func begin(w *sim.World, attacker sim.Entity, a attack) {
	w.Add(attacker, a, Pose{Move: a.Order.Move, Angle: a.Order.Angle, At: w.Now()})
}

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
	from, past := at(w, attacker), motion.Ago(w, a.Order.Lag)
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

// nearestFoe returns the nearest that somebody can see within a radius, or 0.
func nearestFoe(w *sim.World, e sim.Entity, radius float64) (nearest sim.Entity) {
	from, isHero := at(w, e), sim.Col[Hero](w).Has(e)
	for _, other := range w.Within(from, radius) {
		if d := distance(from, at(w, other)); d <= radius && isFoe(w, isHero, other) && motion.LineOfSight(w, from, at(w, other)) {
			nearest, radius = other, d
		}
	}
	return nearest
}
