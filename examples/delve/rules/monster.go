package rules

import (
	"time"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

const (
	monsterSight = 135
	clawRadius   = 8
	knockSpeed   = 120
	knockTime    = 100 * time.Millisecond
	persistence  = 4 * time.Second // for which a monster looks for one that it has lost
)

// Monster is something that attacks heroes.
type Monster struct{ Kind MonsterKind }

// mind is what a monster is up to.
type mind struct {
	Home, Lead space.Vec // Lead is where it last knew a hero to be
	Forgets    sim.Time  // when it gives that up
	Busy       sim.Time  // until when it is winding up or reeling
	Ready      sim.Time  // when it may wind up again
	Aim        sim.Optional[float64]
}

var monsterTypes = sim.Types(
	sim.Enum[MonsterKind](monsterNames()...),
	sim.Component[Monster]("monster", sim.Replicated),
	sim.Component[mind]("mind"),
)

func spawnMonster(w *sim.World, kind MonsterKind, spot space.Vec) sim.Entity {
	return w.Spawn(Monster{kind}, mind{Home: spot}, fullHealth(w, kind), sim.Position(spot), motion.Round(bestiary[kind].radius))
}

// monsterAI is the system in which monsters chase and attack. It writes only what changes, so that a monster at rest
// costs nothing to move, send or save.
func monsterAI(w *sim.World) {
	minds := sim.Col[mind](w)
	for e := range sim.Join(minds) {
		if !due(w, e) || w.Now() < minds.Get(e).Busy {
			continue
		}
		m, s := minds.Get(e), &bestiary[sim.Col[Monster](w).Get(e).Kind]
		setVelocity(w, e, m.think(w, e, s).Scale(s.speed))
		if m != minds.Get(e) {
			minds.Set(e, m)
		}
	}
}

// think returns the way to go.
func (m *mind) think(w *sim.World, e sim.Entity, s *species) space.Vec {
	if angle, woundUp := m.Aim.Get(); woundUp {
		begin(w, e, attack{order{Move: s.move, Angle: angle}, deepened(w, s.damage, damagePerLevel)})
		m.Aim, m.Ready = sim.Optional[float64]{}, w.Now().Add(s.rest)
		return space.Vec{}
	}
	here := w.Position(e)
	prey := nearest[Hero](w, here, monsterSight)
	if prey == 0 {
		if w.Now() < m.Forgets {
			return approach(here, m.Lead, 8)
		}
		return approach(here, m.Home, 8)
	}
	m.Lead, m.Forgets = w.Position(prey), w.Now().Add(persistence)
	if here.Distance(m.Lead) <= s.reach && w.Now() >= m.Ready {
		angle := here.Bearing(m.Lead)
		m.Aim, m.Busy = sim.Some(angle), w.Now().Add(s.windUp)
		w.Add(e, Pose{Move: WindUp, Angle: angle, At: w.Now()})
		return space.Vec{}
	}
	// Bodies do not block each other, so each aims a little to its own side, and a pack spreads out.
	return approach(here, m.Lead.Add(space.Heading(float64(e)).Scale(9)), s.reach/2)
}

// approach returns the direction to a point, or zero once it is near enough.
func approach(from, to space.Vec, enough float64) space.Vec {
	if from.Distance(to) <= enough {
		return space.Vec{}
	}
	return to.Sub(from).Unit()
}

func setVelocity(w *sim.World, e sim.Entity, v space.Vec) {
	if velocities := sim.Col[motion.Velocity](w); velocities.Get(e) != motion.Velocity(v) {
		velocities.Set(e, motion.Velocity(v))
	}
}

// provoke sends a monster after whoever hurt it, even from beyond its sight.
func provoke(w *sim.World, e, by sim.Entity) {
	if minds := sim.Col[mind](w); minds.Has(e) && w.Alive(by) {
		m := minds.Mut(e)
		m.Lead, m.Forgets = w.Position(by), w.Now().Add(persistence)
	}
}

// stagger knocks a monster back, unless it is too heavy.
func stagger(w *sim.World, e sim.Entity, angle float64) {
	if minds := sim.Col[mind](w); minds.Has(e) && sim.Col[Monster](w).Get(e).Kind != Golem {
		m := minds.Mut(e)
		m.Busy = max(m.Busy, w.Now().Add(knockTime))
		setVelocity(w, e, space.Heading(angle).Scale(knockSpeed))
	}
}
