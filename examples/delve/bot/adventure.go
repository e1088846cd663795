package bot

import (
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/examples/delve/rules"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

const (
	blowReach, boltReach = 26, 100
	packLimit            = 12 // past which a bot leaves things lying
	outing               = 20 * time.Second
)

func (b *Brain) inRun() Step {
	if !has[rules.Health](b, b.view.Self()) {
		return Step{} // out of it, one way or the other
	}
	step, busy := b.loot(60)
	if lever := b.untouched(rules.Lever, anywhere); !busy && lever != 0 {
		step = b.goAnd(lever, rules.Use{Target: lever})
	} else if !busy {
		step = b.walkTo(b.untouched(rules.Stairs, anywhere))
	}
	return b.fight(step)
}

// inWilds wanders off, leaves something there, and takes the gates back.
func (b *Brain) inWilds() Step {
	out := b.view.Now().Sub(b.visit.began)
	if out > outing {
		gate := nearest(b, anywhere, func(to rules.Destination) bool { return to.World.Kind == rules.HubKind })
		if gate == 0 {
			gate = b.untouched(rules.Gate, anywhere)
		}
		if gate != 0 {
			return b.fight(b.goAnd(gate, rules.Use{Target: gate}))
		}
	}
	if potion := b.find(rules.Potion); out > outing/2 && b.visit.chores != nil {
		b.visit.chores = nil
		return Step{Command: rules.Drop{Item: potion}}
	}
	step, busy := b.loot(60)
	if !busy || out > outing/2 {
		b.visit.heading += (b.rand.Float64() - 0.5) / 4
		step = Step{Steer: motion.Steering(space.Heading(b.visit.heading))}
	}
	return b.fight(step)
}

// loot goes for what lies within a radius, and reports whether there was anything.
func (b *Brain) loot(radius float64) (Step, bool) {
	if coin := nearest(b, radius, every[rules.Coin]); coin != 0 {
		return b.walkTo(coin), true
	}
	if item := nearest(b, radius, every[rules.Item]); item != 0 && len(b.carried()) < packLimit {
		return b.goAnd(item, rules.PickUp{Item: item}), true
	}
	if chest := b.untouched(rules.Chest, 2*radius); chest != 0 {
		return b.goAnd(chest, rules.Use{Target: chest}), true
	}
	return Step{}, false
}

// fight adds a drink or an attack to a step that has no command, and stands its ground against what is close.
func (b *Brain) fight(step Step) Step {
	health, _ := client.Get[rules.Health](b.view, b.view.Self())
	if potion := b.find(rules.Potion); potion != 0 && health.HP < health.Max/2 {
		step.Command = rules.Use{Target: potion}
	}
	foe := nearest(b, boltReach, every[rules.Monster])
	if foe == 0 || step.Command != nil {
		return step
	}
	if b.distanceTo(foe) <= blowReach {
		step.Steer = motion.Steering{}
	}
	if b.view.Now().Sub(b.visit.attacked) >= rules.Cooldown {
		b.visit.attacked, step.Command = b.view.Now(), b.attack(foe)
	}
	return step
}

func (b *Brain) attack(foe sim.Entity) any {
	angle := b.here.Bearing(b.at(foe))
	if b.distanceTo(foe) > blowReach {
		return rules.Shoot{Angle: angle}
	}
	return rules.Strike{Angle: angle}
}
