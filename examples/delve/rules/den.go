package rules

import (
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// A den cannot count its monsters, since some may have been lured into sectors that sleep. So each that is slain leaves
// a vacancy at home, and the wilds never hold more monsters than they began with.

// vacancy stands for a slain monster until its sector next wakes.
type vacancy struct{ Kind MonsterKind }

var denTypes = sim.Component[vacancy]("vacancy")

func vacate(w *sim.World, s slain) {
	if s.Kind != Golem { // there is only the one
		w.Spawn(vacancy{s.Kind}, sim.Position(s.Home), sim.Audience{})
	}
}

func restock(w *sim.World, den space.Vec) {
	vacancies := sim.Col[vacancy](w)
	for _, e := range w.Within(den, plot) {
		if vacancies.Has(e) {
			spawnMonster(w, vacancies.Get(e).Kind, w.Position(e))
			w.Destroy(e)
		}
	}
}
