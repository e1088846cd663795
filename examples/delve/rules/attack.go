package rules

import (
	"errors"
	"time"

	"github.com/orrery/orrery/sim"
)

const (
	// Cooldown is the time from one of a hero's attacks to the next. web/controls/combat.ts keeps to it too.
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
