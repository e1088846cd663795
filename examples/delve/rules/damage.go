package rules

import (
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

const sightOfHits = 400

// Health is on whoever is in the fight.
type Health struct{ HP, Max int }

// Hit is the message that somebody's health changed, for numbers and sparks.
type Hit struct {
	Change int
	At     space.Vec `orrery:"step=1"`
}

// wounded is the harm that somebody has come to in this tick.
type wounded struct {
	Damage int
	By     sim.Entity // the last to hit them
}

// slain is the event of a monster's death.
type slain struct {
	Kind     MonsterKind
	At, Home space.Vec
	By       sim.Entity
}

// fell is the event of a hero's. What comes of it depends on the world.
type fell struct{ Hero sim.Entity }

// fading is on what will not last: a shot, or litter.
type fading struct{ At sim.Time }

var damageTypes = sim.Types(
	sim.Component[Health]("health", sim.Replicated),
	sim.Message[Hit]("hit"),
	sim.Component[wounded]("wounded", sim.Transient),
	sim.Component[fading]("fading"),
	sim.Event[slain]("slain"),
	sim.Event[fell]("fell"),
)

func wound(w *sim.World, victim, by sim.Entity, damage int) {
	_, armour := bonuses(w, victim)
	w.Add(victim, wounded{Damage: sim.Col[wounded](w).Get(victim).Damage + max(1, damage-armour), By: by})
}

// damage is the system that takes wounds from health.
func damage(w *sim.World) {
	wounds := sim.Col[wounded](w)
	for victim := range sim.Join(wounds) {
		changeHealth(w, victim, -wounds.Get(victim).Damage)
		provoke(w, victim, wounds.Get(victim).By)
	}
}

func changeHealth(w *sim.World, e sim.Entity, change int) {
	health := sim.Col[Health](w).Mut(e)
	health.HP = max(0, health.HP+change)
	sim.SendNear(w, e, sightOfHits, Hit{Change: change, At: w.Position(e)})
}

// destruction is the system that takes the dead out of the fight, and what has faded out of the world.
func destruction(w *sim.World) {
	wounds, monsters := sim.Col[wounded](w), sim.Col[Monster](w)
	for victim := range sim.Join(wounds) {
		by := wounds.Get(victim).By
		wounds.Remove(victim)
		switch {
		case sim.Col[Health](w).Get(victim).HP > 0:
		case monsters.Has(victim):
			sim.Emit(w, slain{Kind: monsters.Get(victim).Kind, At: w.Position(victim), Home: sim.Col[mind](w).Get(victim).Home, By: by})
			w.Destroy(victim)
		default:
			sim.Emit(w, fell{victim})
		}
	}
	fade(w)
}

func fade(w *sim.World) {
	fadings := sim.Col[fading](w)
	for e := range sim.Join(fadings) {
		if fadings.Get(e).At <= w.Now() {
			w.Destroy(e)
		}
	}
}
